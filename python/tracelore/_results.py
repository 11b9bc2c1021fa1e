"""Results: lists of dictionaries that turn into data frames and show themselves in a notebook."""

import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ._errors import warn
from ._rows import Behaviour, Finding, Next, Pattern, Prediction, Ranked

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = TypeVar("Row", bound=Mapping[str, Any])

_SHOWN_ROWS = 20
# Too long to read in a cell.
_HIDDEN = {"histogram", "example", "binding", "message", "trigger"}


class Rows(list[Row]):
    """A list of dictionaries. As a data frame it has its usual columns even when it is empty."""

    def __init__(self, rows: Iterable[Row], kind: Any) -> None:
        super().__init__(rows)
        self._names = [name for name in kind.__annotations__ if name in kind.__required_keys__]

    def _flat(self) -> Iterable[Mapping[str, Any]]:
        return self

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns by name. A key that a row lacks is `None`."""
        rows = list(self._flat())
        names = dict.fromkeys([*self._names, *(name for row in rows for name in row)])
        return {name: [row.get(name) for row in rows] for name in names}

    def to_pandas(self) -> "pandas.DataFrame":
        """A pandas data frame."""
        import pandas

        return pandas.DataFrame(self.to_dict())

    def to_polars(self) -> "polars.DataFrame":
        """A polars data frame."""
        import polars

        # Through JSON, because polars infers the type of a nested column from its first value.
        columns = json.dumps([self.to_dict()]).encode()
        return polars.read_json(columns).explode(polars.all()).head(sum(1 for _ in self._flat()))

    def to_arrow(self) -> "pyarrow.Table":
        """A pyarrow table."""
        import pyarrow

        return pyarrow.table(self.to_dict())

    def _repr_html_(self) -> str:
        rows = list(self._flat())
        names = [name for name in self._names if name not in _HIDDEN]
        lines = [_cells("th", names), *(_cells("td", map(row.get, names)) for row in rows[:_SHOWN_ROWS])]
        # The classes keep a notebook from typesetting what stands between dollar signs.
        table = f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>'
        return f"{table}<p>{min(len(rows), _SHOWN_ROWS)} of {len(rows):,} shown</p>"


def _cells(tag: str, values: Iterable[object]) -> str:
    shown = (
        "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
        for value in values
    )
    return (
        "<tr>"
        + "".join(f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in shown)
        + "</tr>"
    )


class Findings(Rows[Finding]):
    """What a check found, the most telling first. It is empty, and so false, if all is well."""

    traces: int
    """The traces that were checked."""
    flagged_traces: int
    """Those with a finding."""
    events: int
    """The steps that were checked."""
    open: Rows[Finding]
    """What was still owed when a stream ended. These are not violations."""

    def __init__(self, results: Iterable[str]) -> None:
        parts = [json.loads(result) for result in results]
        weighted = [pair for part in parts for pair in zip(part["weights"], part["findings"], strict=True)]
        if len(parts) > 1:
            weighted.sort(key=lambda pair: (-pair[0], pair[1]["file"], pair[1]["line"]))
        super().__init__((finding for _, finding in weighted), Finding)
        self.open = Rows((owed for part in parts for owed in part["open"]), Finding)
        self.traces, self.flagged_traces, self.events = (
            sum(part[total] for part in parts) for total in ("traces", "flagged_traces", "events")
        )
        warn(dict.fromkeys(note for part in parts for note in part["notes"]))


class Predictions(Rows[Prediction]):
    """One prediction for each step. As a data frame it has a row for each thing that may come next."""

    def __init__(self, rows: Iterable[Prediction]) -> None:
        super().__init__(rows, Next)
        self._names = ["file", "case", "position", *self._names]

    def _flat(self) -> Iterator[Mapping[str, Any]]:
        for row in self:
            step = {"file": row["file"], "case": row["case"], "position": row["position"]}
            yield from ({**step, **outcome} for outcome in row["next"])


class Ranking(Rows[Ranked]):
    """Formulas that hold, best first."""

    background: str
    """What savings are counted against: `"uniform"` or `"fitted"`."""
    search: dict[str, Any] | None
    """How far the search went, if there was one."""
    close_call: dict[str, Any] | None
    """A trace that would decide between the first two, if the evidence hardly does."""

    def __init__(self, result: Mapping[str, Any]) -> None:
        super().__init__(result["formulas"], Ranked)
        self.background, self.search, self.close_call = (
            result["background"],
            result["search"],
            result["close_call"],
        )
        warn(result["notes"])


class Patterns(Rows[Pattern]):
    """The sequences of events that dominate a log, strongest first."""

    behaviours: Rows[Behaviour]
    """Those that match a template."""

    def __init__(self, patterns: Sequence[Pattern], behaviours: Sequence[Behaviour]) -> None:
        super().__init__(patterns, Pattern)
        self.behaviours = Rows(behaviours, Behaviour)
