"""Exceptions and warnings."""

import re
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

# An option and its value; what stands between backticks is the user's own text.
_OPTION = re.compile(
    r"`[^`]*`|(?<!\S)--([a-z][a-z-]+)(?: ('[^']*'|(?:none|dmy|mdy|ymd|number|windows-1252)\b))?"
)


def _as_keywords(message: str) -> str:
    """Spells the command line's options as Python's keywords: `--time none` is `time='none'`."""

    def keyword(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name, value = match[1].replace("-", "_"), (match[2] or "").strip("'")
        if name == "skip_bad_rows":
            return f"{name}=True"
        return f"{name}={value!r}" if value else f"{name}="

    return _OPTION.sub(keyword, message)


class Error(ValueError):
    """An argument, a formula or a log that tracelore cannot work with."""

    __module__ = "tracelore"


class InputError(Error):
    """A log that cannot be read. `line` counts from 1; in a table it is the number of the row."""

    __module__ = "tracelore"

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(_as_keywords(message))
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
        warnings.warn(_as_keywords(note), Note, stacklevel=level)
