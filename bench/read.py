"""Reading speed and memory beside rustxes, polars and drain3, and the accuracy of log templates.

    python bench/read.py [accuracy] [xes] [csv] [raw] [memory]

PEERS_PYTHON names a Python that has the three peers. They are timed inside their process, after
their imports; tracelore is timed as a whole command.
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from harness import TRACELORE, from_environment, measure, shared, table, tracelore

RAW_LOGS = ["BGL", "HDFS", "Linux", "OpenSSH", "OpenStack", "Zookeeper"]
THREADS = 2

DRAIN = """
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

def groups(path, masks=()):
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(mask, "*") for mask in masks]
    miner = TemplateMiner(config=config)
    return [miner.add_log_message(line)["cluster_id"] for line in open(path)]
"""


def run_peer(python: str, code: str) -> str:
    done = subprocess.run([python, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()[-1]


def time_peer(python: str, setup: str, work: str) -> tuple[float, float]:
    """The least CPU and wall time of three runs."""
    code = f"""
import json, os, time
os.environ["POLARS_MAX_THREADS"] = "{THREADS}"
{setup}
def once():
    cpu, wall = time.process_time(), time.perf_counter()
    {work}
    return time.process_time() - cpu, time.perf_counter() - wall
print(json.dumps([min(times) for times in zip(*(once() for _ in range(3)))]))
"""
    cpu, wall = json.loads(run_peer(python, code))
    return cpu, wall


def race(name: str, path: Path, python: str | None, setup: str, work: str) -> list[str]:
    ours = measure([TRACELORE, "inspect", "--threads", str(THREADS), path])
    if python is None:
        return [name, str(ours), "", ""]
    cpu, wall = time_peer(python, setup, work.replace("PATH", repr(str(path))))
    return [name, str(ours), f"{cpu:.3f} s CPU, {wall:.3f} s wall", f"{cpu / ours.cpu:.1f}"]


def grouping_accuracy(found: Iterable[object], truth: list[str]) -> float:
    """The share of lines whose group holds exactly the lines of their true template."""

    def partition(labels: Iterable[object]) -> set[frozenset[int]]:
        groups = defaultdict(set)
        for line, label in enumerate(labels):
            groups[label].add(line)
        return {frozenset(group) for group in groups.values()}

    return sum(map(len, partition(found) & partition(truth))) / len(truth)


def accuracy(python: str | None) -> Iterator[list[str]]:
    scores = []
    for name in RAW_LOGS:
        log = shared(f"data/raw/{name}_2k.log")
        truth = log.with_suffix(".groups").read_text().split()
        rows = map(json.loads, tracelore("convert", "--to", "jsonl", log).splitlines())
        found = [[row["event"] for row in sorted(rows, key=lambda row: row["line"])]]
        for masks in [[], [r"\S*\d\S*"]] if python else []:
            found.append(
                json.loads(run_peer(str(python), f"{DRAIN}\nprint(groups({str(log)!r}, {masks!r}))"))
            )
        scores.append([grouping_accuracy(groups, truth) for groups in found])
        yield [name, *(f"{score:.3f}" for score in scores[-1])]
    yield ["mean", *(f"{sum(column) / len(column):.3f}" for column in zip(*scores, strict=True))]


def write_table(path: Path, events: int, open_cases: int, dated: bool) -> Path:
    """Cases of 20 events on average, so many of them at a time, over 50 event types."""
    rng = random.Random(1)
    cases, started = list(range(open_cases)), open_cases
    with path.open("w") as out:
        out.write("case,event,time\n")
        for second in range(1_700_000_000, 1_700_000_000 + events // 100):
            stamp = (
                f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}.%03dZ"
                if dated
                else f"{second}.%03d"
            )
            row, rows = f"order-%d,activity %d,{stamp}\n", []
            for millisecond in range(0, 1000, 10):
                bits = rng.getrandbits(48)
                slot = bits % open_cases
                rows.append(row % (cases[slot], (bits >> 20) % 50, millisecond))
                if (bits >> 32) % 20 == 0:
                    cases[slot], started = started, started + 1
            out.write("".join(rows))
    return path


def xes(folder: Path, python: str | None) -> Iterator[list[str]]:
    packed, plain = shared("data/process/bpi2012.xes.gz"), folder / "bpi2012.xes"
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    for path in packed, plain:
        yield race(f"{path.name}, rustxes", path, python, "import rustxes", "rustxes.import_xes(PATH)")


def csv(folder: Path, python: str | None) -> Iterator[list[str]]:
    for name, open_cases, dated in [("grouped", 1, True), ("interleaved", 1000, True), ("numbers", 1, False)]:
        path = write_table(folder / "table.csv", 5_000_000, open_cases, dated)
        for parse in [True, False] if dated else [False]:
            label = f"5 million rows, {name}, polars{'' if parse or not dated else ' leaving dates as text'}"
            yield race(
                label, path, python, "import polars", f"polars.read_csv(PATH, try_parse_dates={parse})"
            )
        if not dated:
            numbered = "schema_overrides=dict.fromkeys(['case', 'event'], polars.Categorical)"
            work = f"polars.read_csv(PATH, {numbered})"
            yield race("The same, polars numbering cases and events", path, python, "import polars", work)


def raw(folder: Path, python: str | None) -> Iterator[list[str]]:
    for name in RAW_LOGS:
        path = folder / f"{name}.log"
        path.write_text((shared(f"data/raw/{name}_2k.log").read_text().rstrip() + "\n") * 100)
        yield race(f"{name}, 100 copies, drain3", path, python, DRAIN, "groups(PATH)")


def memory(folder: Path, _python: str | None) -> Iterator[list[str]]:
    events = 50_000_000
    cost = measure([TRACELORE, "inspect", write_table(folder / "table.csv", events, 1000, True)], runs=1)
    yield [
        "50 million rows, interleaved",
        f"{cost} ({cost.megabytes * 2**20 / events:.1f} bytes an event)",
        "",
        "",
    ]


def main() -> None:
    races: list[Callable[[Path, str | None], Iterator[list[str]]]] = [xes, csv, raw, memory]
    wanted = sys.argv[1:] or ["accuracy", *(race.__name__ for race in races)]
    python = from_environment("PEERS_PYTHON", "a Python with rustxes, polars and drain3")
    if "accuracy" in wanted:
        table(["Log", "tracelore", "drain3", "drain3, words with digits masked"], accuracy(python))
    if wanted == ["accuracy"]:
        return
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for race in races if race.__name__ in wanted for row in race(Path(folder), python))
        table(["Input and peer", "tracelore inspect", "Peer", "CPU ratio"], rows)


if __name__ == "__main__":
    main()
