"""How fast `check --model` runs beside reelay with one rule, and whether its memory stays flat."""

import gzip
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import TRACELORE, from_environment, measure, shared, table, tracelore

EVENTS = 3_000_000
OPEN_CASES = 100

# Only the monitor's updates are timed: reelay is not charged for reading the file.
REELAY = """
import csv, itertools, sys, time, reelay
rows = list(itertools.islice(csv.DictReader(open(sys.argv[1])), 500_000))
steps = [{"p": row["event"] == sys.argv[2], "q": row["event"] == sys.argv[3]} for row in rows]
monitor = reelay.discrete_timed_monitor(pattern="{q} -> once[0:100] {p}", semantics="boolean")
start = time.process_time()
for step in steps:
    monitor.update(step)
print(len(steps) / (time.process_time() - start))
"""

# Endless cases of which every tenth never ends, so that the cap on open cases is reached.
ENDLESS = """BEGIN {
  print "case,event"; length_ = split(trace, events, " ")
  for (block = 0; count < total; block++)
    for (step = 1; step <= (block % 10 ? length_ : 3); step++) { print block "," events[step]; count++ }
}"""


def hdfs_rows() -> Iterator[str]:
    """Normal blocks, drawn at random and interleaved."""
    with gzip.open(shared("data/hdfs/normal-sample.txt.gz"), "rt") as file:
        traces = [line.split()[::-1] for line in file]
    rng = random.Random(1)
    running: list[tuple[int, list[str]]] = []
    started = rows = 0
    yield "case,event"
    while running or rows < EVENTS:
        if len(running) < OPEN_CASES and rows < EVENTS:
            started += 1
            running.append((started, rng.choice(traces).copy()))
        place = rng.randrange(len(running))
        case, events = running[place]
        rows += 1
        yield f"blk_{case},{events.pop()}"
        if not events:
            running.pop(place)


def can_rows() -> Iterator[str]:
    """The normal drive, over and over."""
    with gzip.open(shared("data/can/normal.csv.gz"), "rt") as file:
        frames = [(float(time), frame) for time, frame, _ in (line.split(",") for line in list(file)[1:])]
    length = frames[-1][0] - frames[0][0]
    yield "timestamp,event"
    for turn in range(EVENTS // len(frames) + 1):
        yield from (f"{time + turn * length:.6f},{frame}" for time, frame in frames)


def speeds(folder: Path) -> Iterator[list[str]]:
    python = from_environment("REELAY_PYTHON", "a Python that has reelay")
    for name, train, rows, pair in [
        ("HDFS", "hdfs/train.txt", hdfs_rows(), ["23", "21"]),
        ("CAN", "can/train.csv.gz", can_rows(), ["8", "10"]),
    ]:
        log, model, lines = folder / f"{name}.csv", folder / f"{name}.json", list(rows)
        log.write_text("\n".join(lines) + "\n")
        tracelore("learn", shared(f"data/{train}"), "-o", model, *(["--event", "can_id"] if name == "CAN" else []))
        peer = float(subprocess.check_output([python, "-c", REELAY, log, *pair])) if python else None
        check: list[str | Path] = [TRACELORE, "check", "--model", model, "--event", "event"]
        piped: list[str | Path] = ["sh", "-c", 'cat "$0" | "$@" - --follow', log, *check]
        for mode, command in [("file", [*check, log]), ("`--follow`", piped)]:
            cost = measure(command)
            speed = (len(lines) - 1) / cost.cpu
            versus = [f"{peer / 1e6:.2f}", f"{speed / peer:.1f}x"] if peer else ["", ""]
            yield [f"{name}, {mode}", f"{speed / 1e6:.1f}", *versus, f"{cost.megabytes:.0f} MB"]


def peak_megabytes(model: Path, events: int) -> float:
    trace = shared("data/hdfs/train.txt").read_text().splitlines()[0]
    awk = ["awk", "-v", f"trace={trace}", "-v", f"total={events}", ENDLESS]
    with subprocess.Popen(awk, stdout=subprocess.PIPE) as rows, tempfile.NamedTemporaryFile("r") as peak:
        check = ["time", "--quiet", "--format=%M", f"--output={peak.name}", TRACELORE, "check", "-", "--follow"]
        done = subprocess.run([*check, "--model", str(model)], stdin=rows.stdout, capture_output=True, check=False)
        assert done.returncode < 2, done.stderr
        return int(peak.read()) / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Model", "Million events a CPU second", "reelay, one rule", "Ratio", "Memory"]
        table(header, speeds(Path(scratch)))
        print()
        peaks = ([f"{events:,}", f"{peak_megabytes(Path(scratch, 'HDFS.json'), events):.0f} MB"] for events in (10**7, 10**8))
        table(["Events streamed", "Peak memory"], peaks)
