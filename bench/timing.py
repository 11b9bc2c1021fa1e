"""Times `patterns`, repeats the scaling experiments of MINTS, and scores `predict` on real logs.

Usage: timing.py [speed] [scaling] [prediction]; all three by default.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path

from harness import ROOT, TRACELORE, from_environment, measure, shared, table, tracelore

# The steps of the authors' temporalMiner.py up to its patterns, at depth 10.
PEER = """
import sys, types, pandas
from TimedTrie import TimedTrie
from PatternMiner import DominantPatternMiner, TemporalPatternMiner
rows = pandas.read_csv(sys.argv[1])
trace = (rows.event.tolist(), rows.time.tolist())
model = TimedTrie(types.SimpleNamespace(depth=10, property_ext_threshold=0.5))
trie = model.buildGraph(trace)
dominant = DominantPatternMiner.PatternMiner(trie, trace, model)
dominant.extractPattern(trie)
TemporalPatternMiner.TemporalPatternMiner(trie, trace, model, dominant).extractTemporalPatterns()
"""


def markov(folder: Path, events: int, types: int) -> Path:
    path = folder / "markov.csv"
    example = ["cargo", "run", "--quiet", "--release", "-p", "tracelore-timing", "--example", "markov"]
    with path.open("w") as out:
        subprocess.run([*example, str(events), str(types)], stdout=out, cwd=ROOT, check=True)
    return path


def speed(folder: Path) -> None:
    log = markov(folder, 600_000, 50)
    peer = from_environment("MINTS", "a checkout of Idsl-group/MINTS")

    def rows() -> Iterator[tuple[object, ...]]:
        for command in (["inspect"], ["patterns"], ["patterns", "--all", "--json"]):
            yield f"`{' '.join(command)}`", measure([TRACELORE, *command, log], runs=5)
        if peer:
            yield "the authors' code", measure([sys.executable, "-c", PEER, log], runs=1, cwd=Path(peer))

    table(["600,000 events, 50 types, depth 10", "Cost"], rows())


def scaling(folder: Path) -> None:
    lengths = [(events, 50, 10) for events in (600_000, 6_000_000, 60_000_000)]
    depths = [(6_000_000, 10, depth) for depth in (3, 10, 20, 30)]
    alphabets = [(6_000_000, types, 5) for types in (10, 100, 1000)]

    def rows() -> Iterator[tuple[object, ...]]:
        for (events, types), settings in groupby(lengths + depths + alphabets, lambda setting: setting[:2]):
            log = markov(folder, events, types)
            for *_, depth in settings:
                command: list[str | Path] = [
                    TRACELORE,
                    "patterns",
                    log,
                    "--all",
                    "--json",
                    "--depth",
                    str(depth),
                ]
                cost = measure(command, runs=1 if events > 6_000_000 else 2)
                yield f"{events:,}", types, depth, cost, f"{cost.cpu / events * 1e9:.0f}"

    table(["Events", "Types", "Depth", "`patterns --all --json`", "CPU ns an event"], rows())


def prediction(folder: Path) -> None:
    def row(name: str, file: str, *options: str) -> tuple[object, ...]:
        lines = tracelore(
            "convert", shared(f"data/process/{file}.xes.gz"), "--to", "jsonl", *options
        ).splitlines()
        cases = [list(events) for _, events in groupby(map(json.loads, lines), lambda event: event["case"])]
        cases.sort(key=lambda case: datetime.fromisoformat(case[0]["time"]))
        cut = len(cases) * 4 // 5
        for part, members in (("train", cases[:cut]), ("test", cases[cut:])):
            with (folder / f"{part}.csv").open("w", newline="") as out:
                writer = csv.DictWriter(out, ["case", "event", "time"], extrasaction="ignore")
                writer.writeheader()
                writer.writerows(event for case in members for event in case)
        tracelore("learn", folder / "train.csv", "-o", folder / "model.json")
        scored = tracelore(
            "predict", folder / "test.csv", "--model", folder / "model.json", "--score", "--json"
        )
        score = json.loads(scored)
        shares = (f"{score[key]:.2%}" for key in ("accuracy", "top_3_accuracy", "delay_coverage"))
        return name, f"{score['predictions']:,}", *shares

    lifecycle = ("--event", "concept:name", "--event", "lifecycle:transition")
    logs = [("BPI 2012", "bpi2012", *lifecycle), ("Sepsis", "sepsis"), ("Helpdesk", "helpdesk")]
    header = ["Log", "Predictions", "Accuracy", "In the top 3", "Delays in their 90% range"]
    table(header, (row(*log) for log in logs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (speed, scaling, prediction):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
                print()
