"""Records runs.csv and faulty.csv: what SQLite does to its files, traced with strace.

Each run starts `sqlite3` on one database and makes a few random queries and updates. Of the new
runs in faulty.csv, three meet a real fault and the rest are normal.
"""

import csv
import random
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

CALL = re.compile(r"(?P<time>\d+\.\d+) (?P<name>\w+)\((?P<arguments>.*)\) += (?P<result>-?\d+)")
VERBS = {
    "openat": "open",
    "pread64": "read",
    "pwrite64": "write",
    "fsync": "sync",
    "fdatasync": "sync",
    "unlink": "delete",
    "close": "close",
}


def events(trace: str) -> Iterator[tuple[str, str]]:
    """The calls on the database and its journal, in words, with their times."""
    for call in CALL.finditer(trace):
        file = re.search(r"shop\.db(-journal)?", call["arguments"])
        if file and call["name"] in VERBS:
            failed = " failed" if call["result"] == "-1" else ""
            yield f"{VERBS[call['name']]} {'journal' if file[1] else 'db'}{failed}", call["time"]


def statements(draw: random.Random, least_updates: int = 0) -> str:
    def update() -> str:
        return f"update stock set note = randomblob({draw.randint(10, 900)}) where id % 40 = {draw.randrange(40)};"

    queries = [
        f"select count(*) from stock where id = {draw.randrange(80)};" for _ in range(draw.randint(1, 2))
    ]
    return "".join(queries + [update() for _ in range(max(least_updates, draw.choice([0, 1, 1, 2])))])


def run(folder: Path, sql: str, limits: str = "") -> list[tuple[str, str]]:
    log = folder / "strace.txt"
    command = f'{limits} exec sqlite3 shop.db "$0"'
    traced = ["strace", "-ttt", "-y", "-s0", "-o", str(log), "bash", "-c", command, sql]
    subprocess.run(traced, cwd=folder, capture_output=True, check=False)
    return list(events(log.read_text()))


def save(name: str, runs: dict[str, list[tuple[str, str]]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["case", "event", "time"])
        rows.writerows([case, *event] for case, found in runs.items() for event in found)


def main() -> None:
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        database = sqlite3.connect(folder / "shop.db", isolation_level=None)
        database.execute("create table stock (id integer primary key, note blob)")
        database.executemany("insert into stock values (?, randomblob(400))", [(row,) for row in range(80)])
        save("runs.csv", {f"run-{number}": run(folder, statements(draw)) for number in range(1, 301)})

        runs = {f"run-{number}": run(folder, statements(draw)) for number in range(301, 308)}
        # Someone turned off syncing to make it faster: a power cut would now corrupt the file.
        runs["run-308"] = run(folder, "pragma synchronous = off;" + statements(draw, 1))
        # The quota runs out half way through the journal.
        runs["run-309"] = run(folder, statements(draw, 1), limits="trap '' XFSZ; ulimit -f 6;")
        # Another process is reading, so the update cannot be written.
        database.execute("begin")
        database.execute("select count(*) from stock").fetchall()
        runs["run-310"] = run(folder, statements(draw, 1))
        save("faulty.csv", runs)


if __name__ == "__main__":
    main()
