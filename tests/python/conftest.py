"""What the tests of the Python package share. They run on the installed package."""

import csv
import json
import random
import subprocess
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADER = ("case", "event", "time")
Row = tuple[str, str, datetime]


def orders(count: int, seed: int = 0, faulty: float = 0.0, apart: int = 1) -> list[Row]:
    """Overlapping cases in the order of time, with ties. A faulty one ships without payment."""
    draw, rows = random.Random(seed), []
    for case in range(count):
        now = datetime.fromisoformat("2024-01-01") + timedelta(seconds=case * apart)
        events = ["order", *["edit"] * draw.randrange(3), *draw.sample(["pay", "pack"], 2), "ship"]
        if draw.random() < faulty:
            events.remove("pay")
        for event in events if draw.random() < 0.9 else ["order", "cancel"]:
            rows.append((f"c{case}", event, now))
            now += timedelta(milliseconds=draw.choice([0, 250, 5_000, draw.randrange(200_000)]))
    return sorted(rows, key=lambda row: row[2])


def write_csv(path: Path, rows: Iterable[Sequence[object]], header: Sequence[str] = HEADER) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def command(*args: object) -> subprocess.CompletedProcess[str]:
    line = [sys.executable, "-m", "tracelore", *map(str, args)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def printed(*args: object) -> list[Any]:
    """The JSON values that a command prints."""
    done = command(*args, "--json")
    assert done.returncode < 2, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="session")
def good(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_csv(tmp_path_factory.mktemp("logs") / "good.csv", orders(600))


@pytest.fixture(scope="session")
def bad(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_csv(tmp_path_factory.mktemp("logs") / "bad.csv", orders(200, seed=1, faulty=0.1))


@pytest.fixture(scope="session")
def saved(good: Path) -> Path:
    """The model that the command line learns from `good`."""
    path = good.with_name("model.json")
    printed("learn", good, "-o", path)
    return path
