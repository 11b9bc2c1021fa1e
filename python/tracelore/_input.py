"""What can be given as a log, and the options for reading it."""

import difflib
import importlib.util
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeGuard

from . import _native
from ._arguments import Duration, count, seconds, texts
from ._errors import InputError, warn

Path: TypeAlias = str | os.PathLike[str]


class ArrowTable(Protocol):
    """A pandas or polars data frame, a pyarrow table, a DuckDB relation, and the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = (
    Path
    | ArrowTable
    | Mapping[str, Iterable[object]]
    | Iterable[Path]
    | Iterable[Mapping[str, object]]
    | Iterable[Iterable[str | int | set[str] | frozenset[str]]]
)
"""Files, a table (also as a dictionary of columns or a list of records), or a list of traces."""


class ReadOptions(TypedDict, total=False):
    """The input options of the command line, as keywords. The usual column names need none."""

    format: str | None
    """The format of files, such as `"csv"` or `"lines"`."""
    case: str | None
    """The column of case ids, a regular expression in a raw log, or `"none"` for one stream."""
    event: str | Sequence[str] | None
    """The column of event names, or several to join."""
    time: str | None
    """The column of times, or `"none"`."""
    time_format: str | None
    """`"dmy"`, `"mdy"`, `"ymd"`, a unit (`"s"`, `"ms"`, `"us"`, `"ns"`, `"number"`), or a layout."""
    encoding: str | None
    """The text encoding of files."""
    sheet: str | None
    """The sheet of a workbook."""
    pattern: str | None
    """For a raw log, a regular expression with the groups `event` or `message`, `case` and `time`."""
    skip_bad_rows: bool
    """Count the rows that cannot be read, instead of stopping at the first."""
    semantics: Literal["complete", "existential", "universal", "lasso"] | None
    """What a trace stands for."""
    keep: str | Sequence[str] | None
    """Keep only the events that match these globs."""
    drop: str | Sequence[str] | None
    """Drop the events that match these globs."""
    lifecycle: str | Sequence[str] | None
    """Keep only these lifecycle transitions."""
    split_gap: Duration | None
    """Start a new trace after a longer silence."""
    split_at: str | Sequence[str] | None
    """Start a new trace at each event that matches these globs."""
    clock: str | None
    """The signal at whose rising edges a waveform is sampled."""
    signals: str | Sequence[str] | None
    """Globs that choose the signals of a waveform."""
    reset: str | None
    """Skip the clock edges at which this signal is high."""


_LAYOUT = {"case", "event", "time", "time_format", "encoding", "sheet", "pattern"}
_LISTS = {"event", "keep", "drop", "lifecycle", "split_at", "signals"}
# More than the reader looks at to choose columns.
_HEAD_ROWS = 1000


def read(
    data: Data, options: ReadOptions, threads: int | None, model: _native.Model | None = None
) -> _native.Log:
    """Reads a log, as far as it fits in the way that a model's log was read."""
    reading = encode(options, model)
    try:
        log = source(data, reading).read(reading, count("threads", threads, most=4096) or 0)
    except InputError as error:
        if hint := _how_it_was_loaded(data, error):
            error.args = (f"{error}. {hint}",)
        raise
    warn(log.notes)
    return log


def _how_it_was_loaded(data: Any, error: InputError) -> str | None:
    """The usual ways in which a file is harmed on its way into a data frame."""
    is_pandas = is_instance(data, "pandas", "DataFrame")
    if not is_pandas and not is_instance(data, "polars", "DataFrame"):
        return None
    names = [str(name) for name in data.columns]
    if is_pandas and "` has no value" in str(error):
        return (
            "If the file has text such as NA or null there, pandas took it for missing: "
            "load it with keep_default_na=False, or pass its path"
        )
    if error.line is not None:
        return None
    if len(names) == 1 and any(mark in names[0] for mark in ";\t|"):
        return "The file was loaded with the wrong separator: pass its path instead"
    if 2 * sum(name.startswith(("Unnamed: ", "__UNNAMED__")) for name in names) >= len(names) > 0:
        return "A title was loaded as the header: pass the file's path instead"
    return None


def encode(options: ReadOptions, model: _native.Model | None) -> str:
    """The options in the form that the native module takes."""
    for name in options.keys() - ReadOptions.__annotations__.keys():
        hint = "".join(
            f"; did you mean {known!r}?"
            for known in difflib.get_close_matches(name, ReadOptions.__annotations__, 1)
        )
        raise TypeError(f"unexpected keyword argument {name!r}{hint}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    format, semantics = given.pop("format", None), given.pop("semantics", None)
    given |= {name: texts(given[name]) for name in _LISTS & given.keys()}
    given["skip_bad_rows"] = bool(options.get("skip_bad_rows"))
    given["split_gap"] = seconds(options.get("split_gap"))
    # The columns of a data frame may be numbers.
    given["layout"] = {
        name: given.pop(name) if name in _LISTS else str(given.pop(name)) for name in _LAYOUT & given.keys()
    }
    return _native.reading(json.dumps(given), format, semantics, model)


def is_path(data: object) -> TypeGuard[Path]:
    return isinstance(data, str | os.PathLike)


def is_instance(data: object, module: str, name: str) -> bool:
    """Asks without importing a library that the user may not have."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def source(data: Any, reading: str) -> _native.Source:
    if is_path(data):
        return _native.Source.files([data])
    if is_instance(data, "dask.dataframe", "DataFrame"):
        raise TypeError("a Dask data frame goes to tracelore.dask.learn or tracelore.dask.check")
    if is_instance(data, "pandas", "DataFrame"):
        return _of_pandas(data, reading)
    if is_instance(data, "polars", "DataFrame") or is_instance(data, "polars", "LazyFrame"):
        return _of_polars(data.lazy())
    if is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        data = data.to_list()
    if hasattr(data, "__arrow_c_stream__"):
        return _native.Source.arrow(data)
    if isinstance(data, Mapping):
        return _of_columns(data)
    if not isinstance(data, Iterable) or isinstance(data, bytes) or hasattr(data, "read"):
        raise TypeError(
            f"a log is a path, a list of paths, a table or a list of traces, not {type(data).__name__}"
        )
    items = list(data)
    if not items:
        raise InputError("there are no events to read")
    if all(map(is_path, items)):
        return _native.Source.files(items)
    if all(isinstance(item, Mapping) for item in items):
        names = dict.fromkeys(name for record in items for name in record)
        return _of_columns({name: [record.get(name) for record in items] for name in names})
    return _native.Source.traces(items)


def _of_columns(table: Mapping[Any, Any]) -> _native.Source:
    if any(hasattr(values, "columns") for values in table.values()):
        raise TypeError(f"this dictionary holds whole tables; choose one of {list(table)}")
    if any(isinstance(values, str) or not isinstance(values, Iterable) for values in table.values()):
        raise TypeError("a dictionary is a table, with a list of values for each column")
    columns = [list(values) for values in table.values()]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns have different lengths")
    return _native.Source.columns(list(map(str, table)), columns)


def _of_polars(frame: Any) -> _native.Source:
    """Lists and objects are no fields of a row, and polars exports its null type in a way that Arrow refuses."""
    import polars

    types = frame.collect_schema()
    unread = [name for name, kind in types.items() if kind.is_nested() or kind == polars.Object]
    return _native.Source.arrow(
        frame.drop(polars.selectors.by_name(unread)).cast({polars.Null: polars.String}).collect()
    )


def _of_pandas(frame: Any, reading: str) -> _native.Source:
    """Converts only the columns that are read: the others may be large, or hold anything."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    header = [str(name) for name in [*levels, *frame.columns]]
    series = [frame.index.get_level_values(name).to_series() for name in levels]
    series += [values for _, values in frame.items()]
    columns = [_column(values.iloc[:_HEAD_ROWS]) for values in series]
    for place in _native.Source.columns(header, columns).chosen(reading):
        columns[place] = _column(series[place])
    return _native.Source.columns(header, columns)


def _column(series: Any) -> object:
    """An Arrow table of one column if pyarrow is there and can make one, or else a list."""
    if importlib.util.find_spec("pyarrow"):
        import pyarrow

        try:
            return pyarrow.table({"values": pyarrow.array(series, from_pandas=True)})
        except (pyarrow.ArrowException, TypeError, OverflowError):
            pass
    values = series.astype(str) if series.dtype.kind == "M" else series
    return values.astype(object).where(series.notna(), None).tolist()
