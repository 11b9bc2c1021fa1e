"""Checking arguments, with errors that name them."""

import operator
from collections.abc import Iterable
from datetime import timedelta
from typing import TypeAlias

from . import _native
from ._errors import Error

Duration: TypeAlias = float | str | timedelta
"""Seconds, or the log's own unit if it has no dates; text such as `"200ms"`; or a `timedelta`."""


def seconds(duration: Duration | None) -> float | None:
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    return None if duration is None else _native.duration(str(duration))


def share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise Error(f"{name} must be a share from 0 to 1, not {value}")
    return float(value)


def count(name: str, value: int | None, least: int = 1, most: int = 2**32 - 1) -> int | None:
    if value is not None and not least <= operator.index(value) <= most:
        raise Error(f"{name} must be from {least} to {most:,}, not {value}")
    return None if value is None else int(value)


def texts(value: str | Iterable[str]) -> list[str]:
    """One text stands for a list of one."""
    return (
        [str(item) for item in value]
        if isinstance(value, Iterable) and not isinstance(value, str)
        else [str(value)]
    )
