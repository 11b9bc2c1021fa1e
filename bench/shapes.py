"""Every command, through the command line, Rust and Python, on logs of many shapes and three sizes.

Prints CPU time at the small, usual and tenfold size, the growth between the last two, memory at the
largest, and the ratio to just reading the input. Arguments choose shapes. TRACELORE_PYTHON names a
Python that has the package.
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import logs
from harness import ROOT, TRACELORE, from_environment, measure, table

SIZES = [1_000, 300_000, 3_000_000]

# Each prints the CPU seconds of one job, from the path to the result.
RUST = ROOT / "target/release/examples/time_job"
PYTHON = """
import sys, time, tracelore
job, log, model, page = sys.argv[1:]
start = time.process_time()
if job in ("check", "predict"):
    getattr(tracelore.Model.load(model), job)(log)
elif job == "report":
    tracelore.Model.load(model).report(page, log)
else:
    getattr(tracelore, job)(log, *["response"] * (job == "mine"))
print(time.process_time() - start)
"""


def workflow(events: int) -> Iterator[logs.Trace]:
    """Twelve stages in order; some are skipped, some repeat, and each has two outcomes."""
    draw = random.Random(7)
    while events > 0:
        stages = [stage for stage in range(12) if stage % 3 == 0 or draw.random() < 0.4]
        trace = [
            f"s{stage}{draw.choice('aab')}"
            for stage in stages
            for _ in range(1 + (stage % 4 == 1) * draw.randrange(3))
        ]
        events -= len(trace)
        yield trace


def signals(path: Path, steps: int) -> Path:
    """Twenty requests, each held until its grant, which comes only with it."""
    draw, held = random.Random(7), [False] * 20
    with path.open("w") as file:
        file.write(",".join(f"req{unit},gnt{unit}" for unit in range(20)) + "\n")
        for _ in range(steps):
            asking = [was or draw.random() < 0.2 for was in held]
            granted = [asks and draw.random() < 0.3 for asks in asking]
            held = [asks and not gets for asks, gets in zip(asking, granted, strict=True)]
            file.write(
                ",".join(f"{asks:d},{gets:d}" for asks, gets in zip(asking, granted, strict=True)) + "\n"
            )
    return path


def csv(traces: Callable[[int], Iterable[logs.Trace]], cases: bool = True) -> Callable[[Path, int], Path]:
    return lambda path, events: logs.write_csv(path, traces(events), cases)


SHAPES = {
    "short cases": csv(workflow),
    "one stream": csv(lambda events: logs.markov(30, 1, events, seed=7), cases=False),
    "2,000 types": csv(lambda events: logs.markov(2_000, events // 25, 25, seed=7)),
    "all distinct": csv(lambda events: logs.pairs(36, events // 60, 60, seed=7)),
    "all equal": csv(lambda events: [[f"e{step * step % 23}" for step in range(40)]] * (events // 40)),
    "40 propositions": signals,
    "three long traces": csv(lambda events: logs.pairs(24, 3, events // 3, seed=7)),
}


def commands(log: Path, model: Path, page: Path) -> dict[str, list[str | Path]]:
    return {
        "inspect": [log],
        "convert": [log, "--to", "csv"],
        "learn": [log, "-o", model],
        "check": [log, "--model", model],
        "predict": [log, "--model", model],
        "patterns": [log],
        "mine": [log, "--template", "response"],
        "rank": [log],
        "report": [model, log, "-o", page],
        "export": [model, "--to", "hoa"],
    }


def seconds(command: list[str | Path]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{float(done.stdout):.3f}" if done.returncode == 0 else "failed"


def rows(shape: str, folder: Path, python: str | None) -> Iterator[list[object]]:
    files = [
        (SHAPES[shape](folder / f"{size}.csv", size), folder / f"{size}.json", folder / "page.html")
        for size in SIZES
    ]
    reading = 0.0
    for job in commands(*files[0]):
        runs = zip(files, [5, 2, 1], strict=True)
        small, usual, large = (
            measure([TRACELORE, job, *commands(*paths)[job]], count) for paths, count in runs
        )
        reading = reading or large.cpu
        in_library = job not in ("inspect", "convert", "export")
        rust = seconds([RUST, job, *files[1]]) if in_library and RUST.exists() else ""
        in_python = seconds([python, "-c", PYTHON, job, *files[1]]) if in_library and python else ""
        figures = [
            f"{small.wall * 1000:.0f}",
            f"{usual.cpu:.3f}",
            rust,
            in_python,
            f"{large.cpu:.2f}",
            f"{large.cpu / usual.cpu:.1f}",
        ]
        yield [shape, f"`{job}`", *figures, f"{large.megabytes:.0f}", f"{large.cpu / reading:.1f}"]


def main() -> None:
    if not RUST.exists():
        print("skipped: build the Rust caller with `cargo build --release --example time_job`")
    python = from_environment("TRACELORE_PYTHON", "a Python that has the package")
    header = [
        "Shape",
        "Command",
        "Small, ms",
        "Usual, s",
        "Rust",
        "Python",
        "Tenfold, s",
        "Growth",
        "MB",
        "Over reading",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        table(header, (row for shape in sys.argv[1:] or SHAPES for row in rows(shape, Path(scratch), python)))


if __name__ == "__main__":
    main()
