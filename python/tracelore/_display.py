"""Rows as a table for people, in a notebook."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native

# Too long for a cell, or said by another column.
_HIDDEN = {"histogram", "example", "counterexample", "binding", "message", "trigger", "at_end"}
_SHARES = {"probability", "confidence", "within"}


def table(names: Sequence[str], rows: Sequence[Mapping[str, Any]], dated: bool) -> str:
    """HTML, without the columns that are empty."""
    # A finding quotes its rule in words, and needs the room.
    hidden = _HIDDEN | {"formula", "kind"} if "seen" in names else _HIDDEN
    shown = [name for name in names if name not in hidden and any(_text(name, row, dated) for row in rows)]
    lines = [_line("th", shown), *(_line("td", (_text(name, row, dated) for name in shown)) for row in rows)]
    # The classes keep a notebook from typesetting what stands between dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>'


def _line(tag: str, texts: Iterable[str]) -> str:
    cells = (f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in texts)
    return f"<tr>{''.join(cells)}</tr>"


def _text(name: str, row: Mapping[str, Any], dated: bool) -> str:
    def bounds(pair: Iterable[float]) -> str:
        return " to ".join(_native.delay(delay, dated) for delay in pair)

    match name, row.get(name):
        case "event", None:
            return "(the end)"
        case _, None:
            return ""
        case "delay", pair:
            return bounds(pair)
        case "bounds", pairs:
            return ", then ".join(map(bounds, pairs))
        case "events", events:
            return " → ".join(events)
        case "holds", counts:
            return ", ".join(f"{key} {count:,}" for key, count in counts.items())
        case _, share if name in _SHARES:
            return f"{share:.1%}"
        case _, float(number):
            return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
        case _, value:
            return str(value)
