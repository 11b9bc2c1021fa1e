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

# Events a second from CSV, as tracelore is timed, and in the monitor's updates alone.
REELAY = """
import csv, itertools, sys, time, reelay
monitor = reelay.discrete_timed_monitor(pattern="{q} -> once[0:100] {p}", semantics="boolean")
_, path, p, q = sys.argv
start = time.process_time()
steps = [{"p": event == p, "q": event == q} for _, event in itertools.islice(csv.reader(open(path)), 500_000)]
read = time.process_time()
for step in steps:
    monitor.update(step)
end = time.process_time()
print(len(steps) / (end - start), len(steps) / (end - read))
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
        tracelore(
            "learn", shared(f"data/{train}"), "-o", model, *(["--event", "can_id"] if name == "CAN" else [])
        )
        printed = subprocess.check_output([python, "-c", REELAY, log, *pair]) if python else b""
        peers = [float(figure) for figure in printed.split()]
        check: list[str | Path] = [TRACELORE, "check", "--model", model, "--event", "event"]
        piped: list[str | Path] = ["sh", "-c", 'cat "$0" | "$@" - --follow', log, *check]
        for mode, command in [("file", [*check, log]), ("`--follow`", piped)]:
            cost = measure(command)
            speed = (len(lines) - 1) / cost.cpu
            versus = [f"{peer / 1e6:.2f} ({speed / peer:.1f}x)" for peer in peers] or ["", ""]
            yield [f"{name}, {mode}", f"{speed / 1e6:.1f}", *versus, f"{cost.megabytes:.0f} MB"]


def peak_megabytes(model: Path, events: int) -> float:
    trace = shared("data/hdfs/train.txt").read_text().splitlines()[0]
    awk = ["awk", "-v", f"trace={trace}", "-v", f"total={events}", ENDLESS]
    with subprocess.Popen(awk, stdout=subprocess.PIPE) as rows, tempfile.NamedTemporaryFile("r") as peak:
        check = [
            "time",
            "--quiet",
            "--format=%M",
            f"--output={peak.name}",
            TRACELORE,
            "check",
            "-",
            "--follow",
        ]
        done = subprocess.run(
            [*check, "--model", str(model)], stdin=rows.stdout, capture_output=True, check=False
        )
        assert done.returncode < 2, done.stderr
        return int(peak.read()) / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = [
            "Model",
            "Million events a CPU second",
            "reelay from CSV",
            "reelay, updates alone",
            "Memory",
        ]
        table(header, speeds(Path(scratch)))
        print()
        peaks = (
            [f"{events:,}", f"{peak_megabytes(Path(scratch, 'HDFS.json'), events):.0f} MB"]
            for events in (10**7, 10**8)
        )
        table(["Events streamed", "Peak memory"], peaks)
