"""Learning a model, and using it."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._arguments import Duration, count, seconds
from ._errors import warn
from ._input import Data, Path, ReadOptions, read
from ._results import Findings, Predictions, Rows, parsed
from ._rows import Pattern, Rule

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SHOWN_RULES = 20


def learn(
    data: Data,
    *,
    tolerance: float = 0.1,
    false_alarms: float | None = None,
    faulty: float | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Model:
    """Learns a short, ranked set of rules from traces of a system that is behaving well.

    Args:
        data: Files, a table, or a list of traces.
        tolerance: The share of the traces that trigger a listed rule that may break it.
        false_alarms: The most normal traces that `Model.check` may flag. By default it is 0.001,
            or 0.0001 of a stream's events.
        faulty: Where good and failed runs are mixed, the most traces that may have failed, as a share.
            The most unusual are set aside, and `Model.check` flags them.
        threads: By default one per core. The result does not depend on it.
        **options: How to read the data; see `ReadOptions`. The model remembers them.
    """
    return Model(_native.Model.learn(read(data, options, threads), tolerance, false_alarms, faulty, None))


class Model:
    """All that was learned from a log. `learn` and `Model.load` make one.

    It never changes, so threads can share it. New logs are read as its own was, as far as that fits.
    """

    __module__ = "tracelore"

    def __init__(self, native: _native.Model) -> None:
        if not isinstance(native, _native.Model):
            raise TypeError("a model comes from tracelore.learn(log) or Model.load(path)")
        self._native = native

    @classmethod
    def load(cls, path: Path) -> Model:
        """Reads a file that `save` or `tracelore learn -o` wrote."""
        return cls(_native.Model.load(path))

    def save(self, path: Path) -> None:
        """Writes the model's file. If that fails, a file already there is left as it was."""
        self._native.save(path)

    @classmethod
    def from_json(cls, text: str) -> Model:
        """Reads the text of a model's file."""
        return cls(_native.Model(text))

    def to_json(self) -> str:
        """The text of the model's file."""
        return self._native.to_json()

    def summary(self) -> dict[str, Any]:
        """What `tracelore learn --json` prints."""
        summary: dict[str, Any] = json.loads(self._native.summary())
        return summary

    @property
    def rules(self) -> Rows[Rule]:
        """The listed rules, best first."""
        return Rows(self.summary()["rules"], Rule, self._native.dated)

    @property
    def patterns(self) -> Rows[Pattern]:
        """The strongest timed patterns."""
        return Rows(self.summary()["patterns"], Pattern, self._native.dated)

    @property
    def semantics(self) -> str:
        """What its traces stand for."""
        return str(self.summary()["semantics"])

    @property
    def false_alarm_rate(self) -> float:
        """The share of normal traces, or of a stream's events, that `check` is expected to flag."""
        return float(self.summary()["false_alarm_rate"])

    def check(
        self,
        data: Data,
        *,
        listed: bool = False,
        all: bool = False,
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> Findings:
        """Finds and explains violations.

        Args:
            data: Files, a table, or a list of traces.
            listed: Check exactly the listed rules, exceptions and all, not the calibrated checks.
            all: List every violation, also where several have one cause.
        """
        return Findings([self._native.check(read(data, options, threads, self._native), listed, all)])

    def predict(
        self,
        data: Data,
        *,
        each: bool = False,
        within: Duration | None = None,
        top: int | None = None,
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> Predictions:
        """Says what comes next in each trace, and when.

        Args:
            data: Files, a table, or a list of traces.
            each: Predict after every event, not only after the last of each trace.
            within: Also give each event's probability of coming next within this time.
            top: How many events to give each time; by default all.
        """
        log = read(data, options, threads, self._native)
        rows, notes = self._native.predict(log, each, seconds(within), count("top", top))
        warn(notes)
        return Predictions(parsed(rows), self._native.dated)

    def report(
        self,
        path: Path,
        data: Data | None = None,
        *,
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> None:
        """Writes one offline HTML page of the model and, given a log, of what `check` finds in it."""
        self._native.report(path, None if data is None else read(data, options, threads, self._native))

    def export(self, to: Literal["ltl", "decl", "sva", "hoa", "dot", "trie-dot", "rules-dot"]) -> str:
        """The rules or automata as text for other tools."""
        text, left_out = self._native.export(to)
        warn(left_out)
        return text

    def __eq__(self, other: object) -> bool:
        return self.to_json() == other.to_json() if isinstance(other, Model) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        return f"<tracelore.Model: {self._native.headline()}>"

    def __str__(self) -> str:
        rules = self.rules
        lines = [
            self._native.headline(),
            *(f"{rule['id']:<4} {rule['text']}" for rule in rules[:_SHOWN_RULES]),
        ]
        if len(rules) > _SHOWN_RULES:
            lines.append(f"... and {len(rules) - _SHOWN_RULES} more in .rules")
        return "\n".join(map(_native.printable, lines))

    def _repr_html_(self) -> str:
        return self._native.fragment()
