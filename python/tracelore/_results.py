"""Results: lists of dictionaries that turn into data frames and show themselves in a notebook."""

import gc
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from ._display import table
from ._errors import warn
from ._rows import Behaviour, Finding, Next, Pattern, Prediction, Ranked

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = TypeVar("Row", bound=Mapping[str, Any])

_SHOWN_ROWS = 20
_SHOWN_OUTCOMES = 3


def parsed(text: str) -> Any:
    """The value of some JSON. It has no cycles, and searching its rows for them takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return json.loads(text)
    finally:
        if was_enabled:
            gc.enable()


class Rows(list[Row]):
    """A list of dictionaries. As a data frame it has its usual columns even when it is empty."""

    def __init__(self, rows: Iterable[Row], kind: Any, dated: bool = False) -> None:
        super().__init__(rows)
        self._dated = dated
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

    def _shown(self) -> list[Mapping[str, Any]]:
        return list(self[:_SHOWN_ROWS])

    def _caption(self) -> str:
        rows = f"{len(self):,} row{'' if len(self) == 1 else 's'}"
        return f"{rows}; the first {_SHOWN_ROWS} are shown" if len(self) > _SHOWN_ROWS else rows

    def _repr_html_(self) -> str:
        return f"<p>{self._caption()}</p>{table(self._names, self._shown(), self._dated)}"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """A notebook stores this beside the HTML, so it is no longer than that."""
        printer.pretty(self[:_SHOWN_ROWS])
        printer.text(f"\n{self._caption()}")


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
        parts = [parsed(result) for result in results]
        weighted = [pair for part in parts for pair in zip(part["weights"], part["findings"], strict=True)]
        if len(parts) > 1:
            weighted.sort(key=lambda pair: (-pair[0], pair[1]["file"], pair[1]["line"]))
        super().__init__((finding for _, finding in weighted), Finding)
        self.open = Rows((owed for part in parts for owed in part["open"]), Finding)
        self.traces, self.flagged_traces, self.events = (
            sum(part[total] for part in parts) for total in ("traces", "flagged_traces", "events")
        )
        warn(dict.fromkeys(note for part in parts for note in part["notes"]))

    def _caption(self) -> str:
        flagged = f"{self.flagged_traces:,} of {self.traces:,} traces flagged"
        return f"{flagged}: {super()._caption()}" if self else flagged


class Predictions(Rows[Prediction]):
    """One prediction for each step. As a data frame it has a row for each thing that may come next."""

    def __init__(self, rows: Iterable[Prediction], dated: bool) -> None:
        super().__init__(rows, Next, dated)
        self._names = ["file", "case", "position", *self._names]
        if self and any("within" in outcome for outcome in self[0]["next"]):
            self._names.append("within")

    def _flat(self) -> Iterator[Mapping[str, Any]]:
        return (outcome for row in self for outcome in _outcomes(row))

    def _shown(self) -> list[Mapping[str, Any]]:
        likely = (islice(_outcomes(row), _SHOWN_OUTCOMES) for row in self[:_SHOWN_ROWS])
        return [outcome for outcomes in likely for outcome in outcomes if outcome["probability"] >= 0.01]


def _outcomes(row: Prediction) -> Iterator[Mapping[str, Any]]:
    step = {"file": row["file"], "case": row["case"], "position": row["position"]}
    return ({**step, **outcome} for outcome in row["next"])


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

    def __init__(self, patterns: Sequence[Pattern], behaviours: Sequence[Behaviour], dated: bool) -> None:
        super().__init__(patterns, Pattern, dated)
        self.behaviours = Rows(behaviours, Behaviour, dated)
