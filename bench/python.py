"""Python on a data frame against the command line on the same events, and Dask on a large log.

python bench/python.py                  the data frames
python bench/python.py dask [MILLIONS]  two workers on 100 million events, against one process
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import harness
import logs
import pandas as pd
import polars as pl
import tracelore
import tracelore.dask

RUNS = 5
FILE_EVENTS = 1_000_000
WORKER_MEMORY = "1500MB"


def learning(frame: Any) -> tuple[float, float]:
    """The least CPU time and the least wall time of some runs."""
    costs = []
    for _ in range(RUNS):
        cpu, wall = time.process_time(), time.perf_counter()
        tracelore.learn(frame)
        costs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return min(cpu for cpu, _ in costs), min(wall for _, wall in costs)


def frames(folder: Path) -> Iterator[list[str]]:
    for types, cases in (500, 50_000), (20, 250_000):
        plain = logs.write_csv(folder / "numbers.csv", logs.markov(types, cases, 20))
        numbers = pl.read_csv(plain)
        dates = numbers.with_columns((pl.col("time") + 1_700_000_000_000).cast(pl.Datetime("ms")))
        dates.write_csv(folder / "dates.csv")
        for times, frame in ("numbers", numbers), ("dates", dates):
            # The command of this package is the same code, but starts an interpreter first.
            command = harness.measure([harness.TRACELORE, "learn", folder / f"{times}.csv"], RUNS)
            log = f"{len(frame):,} events, {types} types, {times}"
            yield [log, "command line", f"{command.cpu:.2f} s", f"{command.wall:.2f} s", ""]
            pandas: pd.DataFrame = frame.to_pandas()
            objects = pandas.astype({"case": object, "event": object})
            for name, table in ("polars", frame), ("pandas", pandas), ("pandas, object columns", objects):
                cpu, wall = learning(table)
                yield ["", name, f"{cpu:.2f} s", f"{wall:.2f} s", f"{cpu / command.cpu:.2f}"]


def write_partitions(folder: Path, count: int) -> None:
    """Files of a million events. Half of each case is in one file, and half in the next."""
    block = pl.read_csv(logs.write_csv(folder / "block.csv", logs.markov(100, FILE_EVENTS // 20, 20)))
    (folder / "block.csv").unlink()
    is_late = pl.int_range(pl.len()) % 20 >= 10
    for number in range(count):
        owner = pl.when(is_late).then((number - 1) % count).otherwise(number)
        case, now = (
            pl.format("{}-{}", pl.col("case"), owner),
            pl.col("time") + owner.cast(pl.Int64) * 20_000_000,
        )
        block.with_columns(case=case, time=now).write_csv(folder / f"{number:04}.csv")


def peak_megabytes() -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def cluster(folder: Path, millions: int) -> Iterator[list[str]]:
    from distributed import Client

    (parts := folder / "parts").mkdir()
    write_partitions(parts, millions)
    alone = harness.measure([harness.TRACELORE, "learn", parts, "-o", folder / "model.json"], runs=1)
    yield ["one process", f"{alone.cpu:.0f} s", f"{alone.wall:.0f} s", f"{alone.megabytes:.0f} MB", ""]
    for limit in None, WORKER_MEMORY:
        with tracelore.dask.local_cluster(n_workers=2, memory_limit=limit) as local, Client(local) as client:
            idle = max(client.run(peak_megabytes).values())
            cpu, start = cpu_seconds(), time.perf_counter()
            model = tracelore.dask.learn(parts, client=client)
            wall, cpu = (
                time.perf_counter() - start,
                cpu_seconds() - cpu + sum(client.run(cpu_seconds).values()),
            )
            peaks = ", ".join(f"{peak:.0f} MB" for peak in client.run(peak_megabytes).values())
        same = model == tracelore.Model.load(folder / "model.json")
        name = f"two workers, memory limit {limit}"
        yield [
            name,
            f"{cpu:.0f} s",
            f"{wall:.0f} s",
            f"{peaks} ({idle:.0f} MB idle)",
            "yes" if same else "NO",
        ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:2] == ["dask"]:
            rows = cluster(Path(folder), int(sys.argv[2]) if sys.argv[2:] else 100)
            harness.table(["Run", "CPU", "Wall", "Peak memory", "Same model"], rows)
        else:
            harness.table(["Log", "Input", "CPU", "Wall", "CPU / command line"], frames(Path(folder)))


if __name__ == "__main__":
    main()
