"""`learn` beside MINERful and pm4py, how it grows, and `mine` beside Texada.

MINERFUL is its class path, PEERS_PYTHON a Python that has pm4py and rustxes, and TEXADA its binary.
"""

import gzip
import json
import re
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import logs
from harness import TRACELORE, from_environment, measure, shared, table, tracelore

PM4PY = """
import sys, pm4py
pm4py.discover_declare(pm4py.read_xes(sys.argv[1], variant="rustxes"))
"""

# Texada's X steps onto an end marker, so after y it needs weak next here.
TEMPLATES = {
    "response": ("G(x -> XF y)", "G(x -> XF y)"),
    "alternating": (
        "(!y W x) & G((x -> X(!x U y)) & (y -> !X!(!y W x)))",
        "(!y W x) & G((x -> X(!x U y)) & (y -> X(!y W x)))",
    ),
    "three variables": ("G(x -> XF(y & XF z))", "G(x -> XF(y & XF z))"),
}


def peers(folder: Path) -> None:
    log = shared("data/process/bpi2012.xes.gz")
    commands: dict[str, list[str | Path]] = {}
    if classes := from_environment("MINERFUL", "MINERful's class path"):
        commands["MINERful"] = [
            "java",
            "-cp",
            classes,
            "minerful.MinerFulMinerStarter",
            "-iLF",
            log,
            "-oCSV",
            folder / "rules.csv",
        ]
    if python := from_environment("PEERS_PYTHON", "a Python with pm4py and rustxes"):
        commands["pm4py"] = [python, "-c", PM4PY, log]
    ours = measure([TRACELORE, "learn", log, "-o", folder / "model.json"], runs=5)
    costs = {"tracelore": ours} | {name: measure(command, runs=1) for name, command in commands.items()}
    table(
        ["BPI 2012", "Cost", "CPU time over ours"],
        ([name, cost, f"{cost.cpu / ours.cpu:.1f}"] for name, cost in costs.items()),
    )


def growth(folder: Path) -> None:
    text = gzip.decompress(shared("data/process/bpi2012.xes.gz").read_bytes())
    start, end = text.index(b"<trace>"), text.rindex(b"</log>")
    with gzip.open(folder / "tenfold.xes.gz", "wb", compresslevel=6) as file:
        file.write(text[:start])
        for copy in range(10):
            file.write(re.sub(rb'(key="concept:name" value=")(\d)', rb"\g<1>%d-\2" % copy, text[start:end]))
        file.write(text[end:])
    files = {
        "BPI 2012": shared("data/process/bpi2012.xes.gz"),
        "BPI 2012, ten times": folder / "tenfold.xes.gz",
    }
    for shape in [logs.markov, logs.pairs, logs.uniform]:
        name = f"A million events of 500 types, {shape.__name__}"
        files[f"{name}, cases of 50"] = logs.write_csv(
            folder / f"{shape.__name__}.csv", shape(500, 20_000, 50)
        )
        files[f"{name}, one stream"] = logs.write_csv(
            folder / f"{shape.__name__}-stream.csv", shape(500, 1, 1_000_000), cases=False
        )

    def rows() -> Iterator[list[object]]:
        for name, file in files.items():
            reading, learning = (
                measure([TRACELORE, "inspect", file]),
                measure([TRACELORE, "learn", file, "-o", folder / "model.json"]),
            )
            yield [name, learning, f"{learning.cpu / reading.cpu:.1f}", f"{learning.wall / reading.wall:.1f}"]

    table(["Log", "`learn`", "CPU time over `inspect`", "Wall time over `inspect`"], rows())


def mining(folder: Path) -> None:
    texada = from_environment("TEXADA", "Texada's binary")
    files = {
        "1,000 × 1,000, 50 types": logs.write_texada(folder / "wide.txt", logs.pairs(50, 1_000, 1_000)),
        "20 × 10,000, 100 types": logs.write_texada(folder / "long.txt", logs.pairs(100, 20, 10_000)),
    }

    def rows() -> Iterator[list[object]]:
        for size, file in files.items():
            for name, (template, its_template) in TEMPLATES.items():
                command: list[str | Path] = ["mine", file, "--template", template, "--json"]
                ours, found = measure([TRACELORE, *command]), json.loads(tracelore(*command))["instances"]
                row: list[object] = [size, name, len(found), ours]
                if texada:
                    line = shlex.join([texada, "-m", "-f", its_template, "--log-file", str(file)])
                    theirs = measure(["sh", "-c", f"{line} > found.txt"], runs=1, cwd=folder)
                    printed = (folder / "found.txt").read_text().splitlines()
                    same = bindings(printed) == sorted([*instance["binding"].values()] for instance in found)
                    row += [theirs, f"{theirs.cpu / ours.cpu:.0f}", "yes" if same else "NO"]
                yield row

    table(["Traces", "Template", "Instances", "`mine`", "Texada `-m`", "CPU ratio", "Same bindings"], rows())


def bindings(formulas: Iterable[str]) -> list[list[str]]:
    """Texada prints x, y and z first in that order."""
    return sorted(
        list(dict.fromkeys(re.findall(r"(?:open|close)\d+", formula)))
        for formula in formulas
        if "open" in formula or "close" in formula
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in [peers, growth, mining]:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
                print()
