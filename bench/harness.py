"""What all benchmarks share: finding programs and data, timing a command, printing a table."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TRACELORE = os.environ.get("TRACELORE", str(ROOT / "target/release/tracelore"))


Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    """What one run of a command took, its children included."""

    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.3f} s CPU, {self.wall:.3f} s wall, {self.megabytes:.0f} MB"


def measure(command: Command, runs: int = 3, cwd: Path | None = None) -> Cost:
    """The least times of some runs. Exit code 1 is `check` finding something, not a failure."""
    costs = []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as peak:
            # A child of this process would count Python's memory as its own peak; GNU time is small.
            timed = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
            before, start = _children_cpu(), time.perf_counter()
            done = subprocess.run(
                timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=cwd, check=False
            )
            cpu, wall = _children_cpu() - before, time.perf_counter() - start
            if done.returncode > (1 if "check" in command else 0):
                sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
            costs.append(Cost(cpu, wall, int(peak.read()) / 1024))
    best = min(costs, key=lambda cost: cost.cpu)
    return Cost(best.cpu, min(cost.wall for cost in costs), best.megabytes)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tracelore(*args: str | Path) -> str:
    """What a tracelore command prints."""
    done = subprocess.run([TRACELORE, *args], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"tracelore {args} failed:\n{done.stderr}")
    return done.stdout


def from_environment(variable: str, what: str) -> str | None:
    """Where a peer or outside data is; says so when it is skipped."""
    place = os.environ.get(variable)
    if place is None:
        print(f"skipped: set {variable} to {what}")
    return place


def shared(path: str) -> Path:
    """A path under the reference folder."""
    return Path(os.environ.get("TRACELORE_SHARED", ROOT.parent / "shared"), path)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
