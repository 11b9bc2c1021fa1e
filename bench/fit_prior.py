"""Fits the grammar prior of `rank` on published specification patterns and prints it as Rust.

    python bench/fit_prior.py > crates/tracelore-rank/src/prior/fitted.rs

Needs Spot's `genltl` and `ltlfilt` on PATH. The collections are those of Dwyer et al. 1998, Etessami and Holzmann 2000,
Somenzi and Bloem 2000, Holeček et al. 2004 and Pelánek 2007. Every formula that equals a benchmark target, up to the
names and signs of its propositions, is left out.
"""

import itertools
import math
import re
import subprocess
from collections import Counter
from collections.abc import Iterator

from harness import ROOT

COLLECTIONS = ["--dac-patterns", "--eh-patterns", "--sb-patterns", "--hkrss-patterns", "--p-patterns"]
# The order of `Symbol` in term.rs, in Spot's prefix notation; `p` is any proposition.
SYMBOLS = ["p", "!", "X", "F", "G", "&", "|", "i", "e", "U", "W"]
PLACES = [
    "root",
    *SYMBOLS[1:5],
    *(f"{side} of {symbol}" for symbol in SYMBOLS[5:] for side in ("left", "right")),
]
# How many observations the frequencies of all places count for in each single place.
SMOOTHING = 8.0
# The share of an even choice, so that no operator costs over 2 bits more than it would without a prior.
EVEN = 0.25


def spot(*command: str, lines: list[str] | None = None) -> list[str]:
    text = None if lines is None else "\n".join(lines)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.stdout.splitlines()


def renamings(target: str) -> Iterator[str]:
    names = sorted(set(re.findall("[a-d]", target)))
    for order in itertools.permutations(range(len(names))):
        for signs in itertools.product(("", "!"), repeat=len(names)):
            yield target.translate(
                {ord(n): f"({s}p{i})" for n, s, i in zip(names, signs, order, strict=True)}
            )


def corpus() -> list[str]:
    formulas = spot("ltlfilt", "--relabel=pnn", "--unique", lines=spot("genltl", *COLLECTIONS))
    rows = (ROOT / "bench/rank-targets.tsv").read_text().splitlines()[1:]
    for row in rows:
        for target in renamings(row.split("\t")[1]):
            formulas = spot("ltlfilt", "-v", f"--equivalent-to={target}", lines=formulas)
    return spot("ltlfilt", "--unabbreviate=RM^", "--lbt", lines=formulas)


def walk(tokens: Iterator[str], place: str) -> Iterator[tuple[str, str]]:
    token = next(tokens)
    symbol = token if token in SYMBOLS else "p"
    yield place, symbol
    if symbol in PLACES:
        yield from walk(tokens, symbol)
    elif symbol != "p":
        yield from walk(tokens, f"left of {symbol}")
        yield from walk(tokens, f"right of {symbol}")


def main() -> None:
    formulas = corpus()
    counts: Counter[tuple[str, str]] = Counter()
    for formula in formulas:
        # A pair counts once per formula, or the few huge formulas would decide everything.
        counts.update(set(walk(iter(formula.split()), "root")))
    # Spot sorts the operands of these, so their sides say nothing.
    for parent, symbol in itertools.product("&|e", SYMBOLS):
        left, right = (f"left of {parent}", symbol), (f"right of {parent}", symbol)
        counts[left] = counts[right] = counts[left] + counts[right]
    overall = {symbol: 1 + sum(counts[place, symbol] for place in PLACES) for symbol in SYMBOLS}
    print(f"//! Written by `bench/fit_prior.py` from {len(formulas)} published patterns.\n")
    print("/// The bits of each symbol (columns) in each place (rows).\n#[rustfmt::skip]")
    print('#[allow(clippy::approx_constant, reason = "the numbers are fitted")]')
    print(f"pub const BITS: [[f32; {len(SYMBOLS)}]; {len(PLACES)}] = [")
    print("    //  name    !     X     F     G     &     |    ->   <->     U     W")
    for place in PLACES:
        weights = [counts[place, s] + SMOOTHING * overall[s] / sum(overall.values()) for s in SYMBOLS]
        shares = [(1 - EVEN) * weight / sum(weights) + EVEN / len(SYMBOLS) for weight in weights]
        bits = ", ".join(f"{-math.log2(share):5.2f}" for share in shares)
        print(f"    [{bits}], // {place.replace('of i', 'of ->').replace('of e', 'of <->')}")
    print("];")


if __name__ == "__main__":
    main()
