"""How often `rank` and `learn` recover the formula behind sampled traces, and how fast they are.

    python bench/rank.py [targets] [walk] [invariants] [unseen] [noise] [sets] [speed] [bolt]

With no arguments, all of them. BOLT names the `ltl-rs` program of SynthesisLab/Bolt, which takes 11 GB here.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import ROOT, TRACELORE, from_environment, measure, table, tracelore

SEEDS = range(1, 6)
SCRATCH = tempfile.TemporaryDirectory()
TRACES = Path(SCRATCH.name, "sample.trace")
# Specification patterns of Dwyer et al. 1998 and their common kin.
PATTERNS = [
    "G({0} -> !{1})", "G({0} -> {1})", "G({0} -> X {1})", "G({0} -> F {1})", "G({0} -> G!{1})", "G({0} -> G {1})",
    "!{1} W {0}", "G({0} -> ({1} | {2}))", "G({0} -> ({1} U {2}))", "G({0} -> (!{1} W {2}))", "G(({0} & {1}) -> X {2})",
]  # fmt: skip


def targets() -> list[tuple[str, str]]:
    rows = [line.split("\t") for line in (ROOT / "bench/rank-targets.tsv").read_text().splitlines()[1:]]
    return [(formula, props) for benchmark, formula, props in rows if benchmark != "universal"]


def sample(
    formula: str, props: str, traces: int, seed: int, semantics: str = "lasso", sampler: str = "uniform"
) -> None:
    options = {
        "props": props,
        "traces": traces,
        "length": 10,
        "seed": seed,
        "semantics": semantics,
        "sampler": sampler,
    }
    TRACES.write_text(
        tracelore("ltl", "sample", formula, *(f"--{key}={value}" for key, value in options.items()))
    )


def run(command: str, semantics: str, *options: str) -> Any:
    return json.loads(tracelore(command, TRACES, "--json", "--semantics", semantics, *options))


def equivalent(first: str, second: str, semantics: str = "lasso") -> bool:
    return bool(
        json.loads(tracelore("ltl", "compare", first, second, "--semantics", semantics, "--json"))[
            "equivalent"
        ]
    )


def first_is(
    formula: str, props: str, traces: int, seed: int, semantics: str = "lasso", sampler: str = "uniform"
) -> bool:
    sample(formula, props, traces, seed, semantics, sampler)
    best = run("rank", semantics, "--top=1")["formulas"]
    found = bool(best) and equivalent(best[0]["formula"], formula, semantics)
    if not found and "VERBOSE" in os.environ:
        print(
            f"  {formula}, seed {seed}: {best and (best[0]['formula'], round(best[0]['bits'], 1))}",
            file=sys.stderr,
        )
    return found


def recovery(sampler: str) -> None:
    print(f"\nSeeds of {len(SEEDS)} in which the target is first, {sampler} lassos")
    wins = {
        f: [sum(first_is(f, p, n, seed, sampler=sampler) for seed in SEEDS) for n in (50, 1000)]
        for f, p in targets()
    }
    means = [sum(column) / len(SEEDS) for column in zip(*wins.values(), strict=True)]
    rows = [[f"`{formula}`".replace("|", "\\|"), *counts] for formula, counts in wins.items()]
    table(["Target", "50 lassos", "1,000 lassos"], [*rows, [f"Mean, of {len(wins)}", *means]])


def invariants() -> None:
    six = targets()[:6]
    wins = sum(first_is(formula, props, 50, seed, "existential") for formula, props in six for seed in SEEDS)
    print(f"\nInvariants first from 50 prefixes of 10 steps: {wins / len(SEEDS)} of {len(six)}")


def unseen() -> None:
    """Random formulas of size 4 to 9 that at least 1 in 20 uniform lassos break, so that 50 lassos can show them."""
    chosen: list[str] = []
    for formula in tracelore(
        "ltl", "random", "--props=a,b,c", "--count=2000", "--max-size=9", "--seed=77"
    ).splitlines():
        count = json.loads(
            tracelore("ltl", "count", formula, "--props=a,b,c", "--semantics=lasso", "--length=10", "--json")
        )
        share = int(count["count"]) / (10 * 8**10)
        size = len(re.findall(r"<->|->|[^\s()]", formula))
        if size >= 4 and 0 < share <= 0.95 and not any(equivalent(formula, other) for other in chosen):
            chosen.append(formula)
        if len(chosen) == 50:
            break
    print(f"\nRandom targets first, of {len(chosen)}")
    rows = (
        [s, *(sum(first_is(f, "a,b,c", n, 1, sampler=s) for f in chosen) for n in (50, 1000))]
        for s in ("uniform", "walk")
    )
    table(["Sampler", "50 lassos", "1,000 lassos"], rows)


def noise() -> None:
    def quiet(semantics: str, command: str, key: str) -> int:
        runs = 0
        for seed in range(40):
            sample("1", "a,b,c"[: 3 + 2 * (seed % 2)], (5, 10, 50, 200)[seed // 2 % 4], seed, semantics)
            runs += all(row["bits"] <= 0 for row in run(command, semantics)[key])
        return runs

    print("\nRuns of 40 on uniformly random traces in which nothing gets positive bits")
    kinds = ("lasso", "complete", "existential")
    table(
        ["Semantics", "rank", "learn"],
        ([s, quiet(s, "rank", "formulas"), quiet(s, "learn", "rules")] for s in kinds),
    )


def conjunctions(count: int) -> Iterator[str]:
    """Four patterns whose propositions cover all eight; the spare places repeat some."""
    rng = random.Random(5)
    for _ in range(count):
        names = rng.sample("abcdefgh", 8)
        pairs = [names[place : place + 2] for place in range(0, 8, 2)]
        filled = (
            rng.choice(PATTERNS).format(*pair, rng.choice([n for n in names if n not in pair]))
            for pair in pairs
        )
        yield " & ".join(f"({pattern})" for pattern in filled)


def sets() -> None:
    def recovered(formula: str, seed: int, semantics: str) -> bool:
        sample(formula, "a,b,c,d,e,f,g,h", 100, seed, semantics)
        rules = " & ".join(f"({rule['formula']})" for rule in run("learn", semantics)["rules"]) or "1"
        found = equivalent(rules, formula, semantics)
        if not found and "VERBOSE" in os.environ:
            print(f"  {semantics} {seed}: {formula}\n    got {rules}", file=sys.stderr)
        return found

    print("\nConjunctions of 4 patterns over 8 propositions that `learn` returns from 100 traces")
    wins = {
        s: [recovered(f, seed, s) for seed, f in enumerate(conjunctions(40))]
        for s in ("lasso", "complete", "existential")
    }
    table(
        ["Semantics", "Of the first 10", "Of 40"],
        ([s, sum(each[:10]), sum(each)] for s, each in wins.items()),
    )


def speed() -> None:
    def row(formula: str, props: str) -> list[object]:
        sample(formula, props, 50, 1)
        search, cost = run("rank", "lasso")["search"], measure([TRACELORE, "rank", TRACES])
        return [
            f"`{formula}`".replace("|", "\\|"),
            search["complete_to_size"],
            f"{search['candidates']:,}",
            cost,
        ]

    print("\nA default `rank` on 50 lassos")
    cases = [
        ("G(a -> F b)", "a,b"),
        ("G a", "a,b"),
        ("G(a -> (b | c))", "a,b,c"),
        ("G(a -> (b | c | d))", "a,b,c,d"),
    ]
    table(["Target", "Complete to size", "Candidates", "Cost"], (row(*case) for case in cases))


def bolt() -> None:
    """Random labels, so that neither program finds a formula and stops early."""
    program = from_environment("BOLT", "Bolt's ltl-rs program")
    if program is None:
        return
    rng = random.Random(1)
    lines = [";".join(",".join(rng.choices("01", k=3)) for _ in range(10)) for _ in range(50)]
    TRACES.write_text("\n".join([*lines[:25], "---", *lines[25:], "---", "All Operators", "---", "a,b,c\n"]))
    command = [program, str(TRACES), "10", "10", "enum", "1", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={"RUST_LOG": "debug"}) as child:
        assert child.stderr is not None
        candidates = 0
        # Its Boolean phase starts after this line, and is not counted.
        for line in child.stderr:
            candidates += sum(map(int, re.findall(r"(?:Got|Ltl cache has size) (\d+)", line)))
            if "Ltl cache has size" in line:
                break
        child.kill()
        usage = os.wait4(child.pid, 0)[2]
    ours = run("rank", "complete", "--max-size=10")["search"]["candidates"]
    cost = measure([TRACELORE, "rank", TRACES, "--max-size=10"])
    rows = [
        ("Bolt", candidates, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024),
        ("tracelore", ours, cost.cpu, cost.megabytes),
    ]
    print("\nEnumeration to size 10, 50 traces of 10 steps, 3 propositions")
    cells = (
        [name, f"{count:,}", f"{cpu:.2f} s", f"{count / cpu / 1e6:.1f} million", f"{mb:.0f} MB"]
        for name, count, cpu, mb in rows
    )
    table(["Program", "Candidates", "CPU", "Per CPU second", "Memory"], cells)


PARTS: dict[str, Callable[[], None]] = {
    "targets": lambda: recovery("uniform"),
    "walk": lambda: recovery("walk"),
    **{part.__name__: part for part in (invariants, unseen, noise, sets, speed, bolt)},
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
