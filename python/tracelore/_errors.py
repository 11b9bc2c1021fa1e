"""Exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(ValueError):
    """An argument, a formula or a log that tracelore cannot work with."""

    __module__ = "tracelore"


class InputError(Error):
    """A log that cannot be read. `line` counts from 1; in a table it is the number of the row."""

    __module__ = "tracelore"

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


class ModelError(Error):
    """A file that is not a model, or a damaged one."""

    __module__ = "tracelore"


class Note(UserWarning):
    """What the command line prints as a note: rows were skipped, a name is not in the log."""

    __module__ = "tracelore"


def warn(notes: Iterable[str]) -> None:
    """Issues notes in the name of the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, Note, stacklevel=level)
