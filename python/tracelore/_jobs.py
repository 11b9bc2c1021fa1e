"""The jobs that need no model. Each also takes `threads` and the options of `ReadOptions`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._arguments import Duration, count, seconds, share, texts
from ._errors import Error, warn
from ._input import Data, ReadOptions, read
from ._results import Findings, Patterns, Ranking, Rows, parsed
from ._rows import Instance

if TYPE_CHECKING:
    from typing_extensions import Unpack


def inspect(data: Data, *, threads: int | None = None, **options: Unpack[ReadOptions]) -> dict[str, Any]:
    """Says how the data is understood: the columns chosen, counts, the time span and ties."""
    summary: dict[str, Any] = json.loads(read(data, options, threads).inspect())
    return summary


def check(
    data: Data,
    rules: str | Iterable[str],
    *,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Findings:
    """Finds and explains violations of your own rules.

    Args:
        data: Files, a table, or a list of traces.
        rules: Formulas, which may have a deadline: `"G(request -> F[0,200ms] reply)"`.
    """
    if not (formulas := texts(rules)):
        raise Error("there are no rules to check")
    return Findings([_native.check(read(data, options, threads), formulas)])


def mine(
    data: Data,
    template: str,
    *,
    constants: str | Iterable[str] = (),
    min_confidence: float = 1.0,
    keep_vacuous: bool = False,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Rows[Instance]:
    """Finds every instance of a template.

    Args:
        data: Files, a table, or a list of traces.
        template: A library name such as `"response"`, or a formula whose names are variables unless
            they are quoted or in the log.
        constants: Names in the template that stand for themselves.
        min_confidence: The least share of the traces that trigger an instance that must satisfy it.
        keep_vacuous: Also report instances that nothing triggers.
    """
    min_confidence = share("min_confidence", min_confidence)
    log = read(data, options, threads)
    instances, notes = _native.mine(log, template, texts(constants), min_confidence, keep_vacuous)
    warn(notes)
    return Rows(parsed(instances), Instance)


def patterns(
    data: Data,
    *,
    depth: int | None = None,
    threshold: float | None = None,
    bounds: str | None = None,
    all: bool = False,
    min_count: int | None = None,
    min_support: float = 0.0,
    min_confidence: float = 0.0,
    template: str | Iterable[str] = (),
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Patterns:
    """Lists the sequences of events that dominate a log, with bounds on their delays.

    The defaults are those of `tracelore patterns`.

    Args:
        data: Files, a table, or a list of traces.
        depth: The most events in a pattern.
        threshold: The least probability of each step after the first.
        bounds: How delays give bounds: `"sigma:K"`, `"quantiles:LOW,HIGH"`, `"min-max"` or `"modes"`.
        all: List every dominant pattern and every match, instead of a short selection.
        min_count: The least number of windows in a pattern.
        min_support: The least share of all windows of its length that have a pattern's events.
        min_confidence: How often, at least, a pattern's last event follows the others.
        template: The templates for `Patterns.behaviours`: names, regular expressions or formulas.
    """
    given = {
        "depth": count("depth", depth),
        "threshold": None if threshold is None else share("threshold", threshold),
        "bounds": bounds,
        "all": bool(all),
        "min_count": count("min_count", min_count, least=0),
        "min_support": share("min_support", min_support),
        "min_confidence": share("min_confidence", min_confidence),
        "templates": texts(template),
    }
    log = read(data, options, threads)
    return Patterns(**parsed(_native.patterns(log, json.dumps(given))), dated=log.dated)


def rank(
    data: Data,
    *,
    top: int = 10,
    max_size: int | None = None,
    time_limit: Duration | None = None,
    candidates: str | Iterable[str] | int | None = None,
    seed: int = 0,
    background: Literal["uniform", "fitted"] | None = None,
    simplicity: str | None = None,
    specificity: str | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Ranking:
    """Finds the single LTL formulas that describe the traces best.

    Args:
        data: Files, a table, or a list of traces.
        top: How many formulas to list.
        max_size: Search every formula of up to so many operators and names. By default the search
            goes as far as a fixed amount of work does.
        time_limit: Search ever larger formulas for this long.
        candidates: Instead of searching, rank these formulas, or so many random ones.
        seed: The seed of random candidates.
        background: What savings are counted against; by default whichever describes the traces better.
        simplicity: Order by the score of Göbl's thesis, with this function, such as `"linear"`.
        specificity: Order by that score, with this function, such as `"density"`.
    """
    if candidates is not None and time_limit is not None:
        raise Error("time_limit is for a search, and with candidates there is none")
    given = {
        "top": count("top", top),
        "max_size": count("max_size", max_size),
        "time_limit": seconds(time_limit),
        "formulas": None if candidates is None or isinstance(candidates, int) else texts(candidates),
        "random": count("candidates", candidates) if isinstance(candidates, int) else None,
        "seed": count("seed", seed, least=0, most=2**64 - 1),
        "background": background,
        "simplicity": simplicity,
        "specificity": specificity,
    }
    return Ranking(json.loads(_native.rank(read(data, options, threads), json.dumps(given))))
