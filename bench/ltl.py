"""Translation beside Spot's ltl2tgba, and the thesis's experiments.

    python bench/ltl.py [translate] [experiment] [evaluation]

SPOT_BIN names the folder of Spot's tools.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import TRACELORE, from_environment, measure, table, tracelore

FORMULAS = "5000"
COLLECTIONS = ["dac", "eh", "hkrss", "lily", "p", "sb", "sejk"]
SEEDS = range(5)
# The thesis's tool on one experiment. It needs .NET and cannot read our traces, so it is not run here.
THESIS_TOOL_SECONDS = 130


def output(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def states(command: Sequence[str | Path]) -> int:
    return sum(int(count) for count in re.findall(r"^States: (\d+)", output(command), re.MULTILINE))


def translate(folder: Path) -> None:
    spot = from_environment("SPOT_BIN", "the folder of Spot's tools")
    size = ["--min-size", "15", "--max-size", "15"]
    inputs = {
        "ltl random, size 15": tracelore("ltl", "random", "--props", "a,b,c", "--count", FORMULAS, *size)
    }
    if spot:
        inputs["randltl, tree size 15"] = output(
            [Path(spot, "randltl"), "-n", FORMULAS, "--tree-size=15", "a", "b", "c"]
        )
        inputs["genltl's patterns"] = output(
            [Path(spot, "genltl"), *(f"--{name}-patterns" for name in COLLECTIONS)]
        )

    def rows() -> Iterator[list[object]]:
        for name, formulas in inputs.items():
            file = folder / "formulas.ltl"
            file.write_text(formulas)
            ours: list[str | Path] = [TRACELORE, "ltl", "translate", "--file", file]
            cpu, total = measure(ours).cpu, states(ours)
            row: list[object] = [name, formulas.count("\n"), f"{cpu:.3f} s", total]
            if spot:
                theirs: list[str | Path] = [Path(spot, "ltl2tgba"), "-P", "-D", "-F", file]
                their_cpu, their_total = measure(theirs).cpu, states(theirs)
                row += [
                    f"{their_cpu:.3f} s",
                    their_total,
                    f"{cpu / their_cpu:.2f}",
                    f"{total / their_total:.2f}",
                ]
            yield row

    peer = ["ltl2tgba -P -D", "Its states", "CPU ratio", "State ratio"] if spot else []
    table(["Formulas", "Count", "CPU", "States", *peer], rows())


def experiment(folder: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for target in ["G(a -> F b)", "G(a -> (b | c | d))"]:
            file = folder / "sample.trace"
            file.write_text(
                tracelore("ltl", "sample", target, "--sampler", "walk", "--traces", "50", "--length", "10")
            )
            for bound in [5, 10]:
                function = ["--simplicity", "linear", "--specificity", f"bounded-density:{bound}"]
                cost = measure(
                    [TRACELORE, "rank", file, "--candidates", f"random:{FORMULAS}", "--top", "5", *function]
                )
                name = target.replace("|", "\\|")
                yield [f"`{name}`", bound, cost, f"1/{THESIS_TOOL_SECONDS / cost.cpu:.0f}"]

    table(["Target", "Bound", "Cost", f"Share of {THESIS_TOOL_SECONDS} s"], rows())


def evaluation(_: Path) -> None:
    runs = [
        json.loads(tracelore("ltl", "thesis", "--json", "--seed", str(seed)))["experiments"] for seed in SEEDS
    ]

    def found(ranks: list[object]) -> tuple[int, int]:
        places = [int(str(rank)) for rank in ranks if str(rank).isdigit()]
        return places.count(1), len(places)

    def rows() -> Iterator[list[object]]:
        for name in [*dict.fromkeys(row["table"] for row in runs[0]), "All"]:
            chosen = [[row for row in run if name in (row["table"], "All")] for run in runs]
            cells: list[object] = [name, len(chosen[0])]
            for column in ["thesis", "with_target", "without_target"]:
                counts = zip(*(found([row[column] for row in run]) for run in chosen), strict=True)
                cells.append(" / ".join(f"{statistics.mean(count):.3g}" for count in counts))
            yield cells

    print(f"Targets ranked first / in the top five; ours are the mean of {len(SEEDS)} seeds.\n")
    table(["Table", "Targets", "Thesis, target added", "Ours, target added", "Ours, not added"], rows())


def main() -> None:
    parts: list[Callable[[Path], None]] = [translate, experiment, evaluation]
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part(Path(folder))
                print()


if __name__ == "__main__":
    main()
