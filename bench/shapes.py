"""Every command, through the command line, Rust and Python, on logs of many shapes and three sizes.

Arguments choose shapes. TRACELORE_PYTHON names a Python that has the package. The peers are polars
and pm4py in PEERS_PYTHON, MINERful's class path in MINERFUL, and Texada's binary in TEXADA.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import logs
from harness import ROOT, TRACELORE, Command, from_environment, measure, table

# Events, and how often a command is run on them.
SIZES = {1_000: 7, 300_000: 3, 3_000_000: 1}
SEED = 23
PEER_SECONDS = 40

# Each prints the wall and CPU seconds of one job, from the path to the result.
RUST = ROOT / "target/release/examples/time_job"
PYTHON = """
import sys, time, tracelore
job, log, model, page = sys.argv[1:]
jobs = {
    "inspect": lambda: tracelore.inspect(log),
    "learn": lambda: tracelore.learn(log).save(model),
    "check": lambda: tracelore.Model.load(model).check(log),
    "predict": lambda: tracelore.Model.load(model).predict(log, top=5),
    "patterns": lambda: tracelore.patterns(log),
    "mine": lambda: tracelore.mine(log, "response"),
    "rank": lambda: tracelore.rank(log),
    "report": lambda: tracelore.Model.load(model).report(page, log),
    "export": lambda: tracelore.Model.load(model).export("hoa"),
}
wall, cpu = time.perf_counter(), time.process_time()
result = jobs[job]()
print(time.perf_counter() - wall, time.process_time() - cpu)
"""

# Each prints its CPU seconds, after its imports.
POLARS = """
import sys, time, polars
start = time.process_time()
polars.read_csv(sys.argv[1])
print(time.process_time() - start)
"""
PM4PY = """
import sys, time, pandas, pm4py
start = time.process_time()
frame = pandas.read_csv(sys.argv[1])
frame = frame.assign(case=frame.get("case", "stream"), time=pandas.to_datetime(frame["time"], unit="s"))
names = {"case": "case:concept:name", "event": "concept:name", "time": "time:timestamp"}
pm4py.discover_declare(frame.rename(columns=names))
print(time.process_time() - start)
"""


def workflow(events: int) -> Iterator[logs.Trace]:
    """Twelve stages in order; some are skipped, some repeat, and each has two outcomes."""
    draw = random.Random(SEED)
    while events > 0:
        stages = [stage for stage in range(12) if stage % 3 == 0 or draw.random() < 0.4]
        trace = [
            f"s{stage}{draw.choice('aab')}"
            for stage in stages
            for _ in range(1 + (stage % 4 == 1) * draw.randrange(3))
        ]
        events -= len(trace)
        yield trace


def write_signals(path: Path, steps: int) -> None:
    """Twenty requests, each held until its grant, which comes only with it."""
    draw, held = random.Random(SEED), [False] * 20
    with path.open("w") as file:
        file.write(",".join(f"req{unit},gnt{unit}" for unit in range(20)) + "\n")
        for _ in range(steps):
            asking = [was or draw.random() < 0.2 for was in held]
            granted = [asks and draw.random() < 0.3 for asks in asking]
            held = [asks and not gets for asks, gets in zip(asking, granted, strict=True)]
            file.write(
                ",".join(f"{asks:d},{gets:d}" for asks, gets in zip(asking, granted, strict=True)) + "\n"
            )


# Each gives the traces of so many events; Boolean traces are written directly.
SHAPES: dict[str, Callable[[int], Iterable[logs.Trace]] | None] = {
    "short cases": workflow,
    "one stream": lambda events: logs.markov(30, 1, events, SEED),
    "2,000 types": lambda events: logs.markov(2_000, events // 25, 25, SEED),
    "all distinct": lambda events: logs.pairs(36, events // 60, 60, SEED),
    "all equal": lambda events: [[f"e{step * step % 23}" for step in range(40)]] * (events // 40),
    "40 propositions": None,
    "three long traces": lambda events: logs.pairs(24, 3, events // 3, SEED),
}


@dataclass(frozen=True)
class Files:
    log: Path
    model: Path
    page: Path

    @classmethod
    def generate(cls, shape: str, events: int, folder: Path) -> "Files":
        log, traces = folder / f"{events}.csv", SHAPES[shape]
        if traces is None:
            write_signals(log, events)
        else:
            logs.write_csv(log, traces(events), cases=shape != "one stream")
        return cls(log, log.with_suffix(".json"), log.with_suffix(".html"))

    def arguments(self) -> dict[str, Command]:
        return {
            "inspect": [self.log],
            "convert": [self.log, "--to", "csv"],
            "learn": [self.log, "-o", self.model],
            "check": [self.log, "--model", self.model],
            "predict": [self.log, "--model", self.model],
            "patterns": [self.log],
            "mine": [self.log, "--template", "response"],
            "rank": [self.log],
            "report": [self.model, self.log, "-o", self.page],
            "export": [self.model, "--to", "hoa"],
        }


def through(caller: Command | None, job: str, sizes: list[Files]) -> str:
    """A library's wall time on the smallest log, and its CPU time on the others."""
    if caller is None or job == "convert":
        return ""

    def times(files: Files) -> list[float]:
        command = [*caller, job, files.log, files.model, files.page]
        return [*map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())]

    runs = [[times(files) for _ in range(count)] for files, count in zip(sizes, SIZES.values(), strict=True)]
    return cell(min(wall for wall, _ in runs[0]), *(min(cpu for _, cpu in size) for size in runs[1:]))


def cell(*seconds: float) -> str:
    return " / ".join(f"{1000 * each:,.0f}" for each in seconds)


def peers(shape: str, job: str, log: Path) -> Iterator[tuple[str, float | None]]:
    """The CPU seconds of each peer that is set and does this job; `None` if it takes too long."""
    python, traces = os.environ.get("PEERS_PYTHON"), SHAPES[shape]
    limit = ["timeout", str(PEER_SECONDS)]

    def in_python(code: str) -> float | None:
        done = subprocess.run([*limit, str(python), "-c", code, log], capture_output=True, check=False)
        if done.returncode == 1:
            sys.exit(done.stderr.decode())
        return float(done.stdout.split()[-1]) if done.returncode == 0 else None

    def as_command(*command: str | Path) -> float | None:
        finished = log.with_suffix(".done")
        finished.unlink(missing_ok=True)
        cost = measure(["sh", "-c", f'"$@" && touch "{finished}"; true', "-", *limit, *command], runs=1)
        return cost.cpu if finished.exists() else None

    if job == "inspect" and python:
        yield "polars", in_python(POLARS)
    if traces is None:
        return
    if job == "learn" and python:
        yield "pm4py", in_python(PM4PY)
    if job == "learn" and (classes := os.environ.get("MINERFUL")):
        xes = logs.write_xes(log.with_suffix(".xes"), traces(int(log.stem)))
        yield "MINERful", as_command("java", "-cp", classes, "minerful.MinerFulMinerStarter", "-iLF", xes)
    if job == "mine" and (texada := os.environ.get("TEXADA")):
        listed = logs.write_texada(log.with_suffix(".txt"), traces(int(log.stem)))
        yield "Texada", as_command(texada, "-m", "-f", "G(x -> XF y)", "--log-file", listed)


def rows(shape: str, folder: Path, callers: list[Command | None]) -> Iterator[list[object]]:
    sizes = [Files.generate(shape, events, folder) for events in SIZES]
    reading = 0.0
    for job in sizes[0].arguments():
        small, usual, large = (
            measure([TRACELORE, job, *files.arguments()[job]], count)
            for files, count in zip(sizes, SIZES.values(), strict=True)
        )
        ratios = [
            f"{name} {'timed out' if cpu is None else f'{cpu / usual.cpu:.1f}'}"
            for name, cpu in peers(shape, job, sizes[1].log)
        ]
        yield [
            "" if reading else f"**{shape}**",
            f"`{job}`",
            cell(small.wall, usual.cpu, large.cpu),
            *(through(caller, job, sizes) for caller in callers),
            f"{large.cpu / usual.cpu:.1f}",
            f"{large.megabytes:.0f}",
            f"{large.cpu / (reading := reading or large.cpu):.1f}",
            "; ".join(ratios),
        ]


def main() -> None:
    if not RUST.exists():
        print("skipped: build the Rust caller with `cargo build --release --example time_job`")
    python = from_environment("TRACELORE_PYTHON", "a Python that has the package")
    for variable, what in [
        ("PEERS_PYTHON", "a Python with polars and pm4py"),
        ("MINERFUL", "MINERful's class path"),
        ("TEXADA", "Texada's binary"),
    ]:
        from_environment(variable, what)
    callers: list[Command | None] = [
        [RUST] if RUST.exists() else None,
        [python, "-c", PYTHON] if python else None,
    ]
    header = [
        "Shape",
        "Job",
        "Command, ms",
        "Rust, ms",
        "Python, ms",
        "Growth",
        "MB",
        "Over reading",
        "Peers over ours",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        table(
            header, (row for shape in sys.argv[1:] or SHAPES for row in rows(shape, Path(scratch), callers))
        )


if __name__ == "__main__":
    main()
