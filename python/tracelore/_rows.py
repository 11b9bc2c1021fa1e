"""The rows of results. They are dictionaries with the keys of the command line's JSON.

Durations are in seconds, or in the log's own unit if it has no dates. Positions and lines count from 1.
"""

from typing import Any, TypedDict


class _RuleExtras(TypedDict, total=False):
    delay_modes: list[list[float]]
    deadline: dict[str, float]
    template: str
    binding: list[list[str]]
    histogram: list[list[float]]
    example: dict[str, Any]


class Rule(_RuleExtras):
    """A learned rule. `formula` is untimed, and `None` where LTL cannot state the rule."""

    id: str
    formula: str | None
    text: str
    bits: float
    triggers: int
    violations: int
    delay: list[float] | None


class _FindingExtras(TypedDict, total=False):
    also: list[str]
    age: float


class Finding(_FindingExtras):
    """Something wrong with a trace. `rule` is an id in the model, or the user's formula."""

    case: str
    position: int
    file: str
    line: int
    time: str | None
    kind: str
    rule: str
    message: str
    text: str
    formula: str | None
    expected: str
    seen: str
    evidence: str | None
    at_end: bool
    trigger: dict[str, Any] | None


class _NextExtras(TypedDict, total=False):
    within: float | None


class Next(_NextExtras):
    """One thing that may come next. The event `None` is the end of the trace."""

    event: str | None
    probability: float
    delay: list[float] | None


class Prediction(TypedDict):
    """What may follow one step, likeliest first."""

    file: str
    case: str
    position: int
    next: list[Next]


class _ThesisScore(TypedDict, total=False):
    score: float | None
    simplicity: float | None
    specificity: float | None


class Ranked(_ThesisScore):
    """A formula that every trace satisfies, and the bits that it saves."""

    formula: str
    text: str
    bits: float


class _PatternExtras(TypedDict, total=False):
    between_modes: list[list[float] | None]


class Pattern(_PatternExtras):
    """A dominant sequence of events, with one pair of bounds for each gap."""

    events: list[str]
    bounds: list[list[float]]
    count: int
    probability: float
    support: float
    confidence: float


class Behaviour(Pattern):
    """A pattern that matches a template."""

    template: str
    binding: dict[str, str]
    delay: list[float] | None
    holds: dict[str, int] | None


class _InstanceExtras(TypedDict, total=False):
    open: dict[str, float]


class Instance(_InstanceExtras):
    """A template with an event for each variable."""

    binding: dict[str, str]
    formula: str
    text: str
    support: int
    violations: int
    confidence: float
    counterexample: dict[str, Any] | None
