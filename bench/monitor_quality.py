"""How well `check --model` tells faulty traces from normal ones, on public labelled data."""

import csv
import gzip
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import shared, table, tracelore

HDFS_NORMAL_BLOCKS = 553_366
BURST_GAP = 0.2
SEEDS = range(5)

Row = tuple[str, str, str]


def lines(path: Path) -> list[str]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        return file.read().splitlines()


def learn(model: Path, *args: str | Path) -> float:
    """Writes a model, and gives the false-alarm rate that it promises."""
    tracelore("learn", "-o", model, *args)
    return float(json.loads(model.read_text())["checks"]["calibration"]["rate"])


def flagged(model: Path, log: Path, key: str = "line") -> set[Any]:
    return {
        json.loads(line)[key] for line in tracelore("check", "--json", "--model", model, log).splitlines()
    }


def share_flagged(model: Path, log: Path) -> float:
    return len(flagged(model, log)) / len(lines(log))


def hdfs_f1(model: Path) -> tuple[float, float, float]:
    abnormal = shared("data/hdfs/abnormal.txt.gz")
    recall, alarms = (
        share_flagged(model, abnormal),
        share_flagged(model, shared("data/hdfs/normal-sample.txt.gz")),
    )
    faulty = len(lines(abnormal))
    return 200 * recall * faulty / (recall * faulty + faulty + alarms * HDFS_NORMAL_BLOCKS), recall, alarms


def hdfs(model: Path) -> Iterator[Row]:
    train = shared("data/hdfs/train.txt")
    promised = learn(model, train)
    f1, recall, alarms = hdfs_f1(model)
    yield "HDFS", f"F1 {f1:.2f}, recall {recall:.2%}", f"{alarms:.3%} (printed {promised:.3%})"
    scores, dirty = [], model.with_name("dirty.txt")
    for seed in range(10):
        faults = random.Random(seed).sample(lines(shared("data/hdfs/abnormal.txt.gz")), 10)
        dirty.write_text("\n".join(lines(train) + faults) + "\n")
        learn(model, dirty)
        scores.append(hdfs_f1(model))
    worst = max(alarms for _, _, alarms in scores)
    yield (
        "HDFS with 10 faulty blocks, 10 draws",
        "F1 " + ", ".join(f"{f1:.1f}" for f1, _, _ in scores),
        f"up to {worst:.3%}",
    )


def system_calls(model: Path, name: str, ceiling: float) -> Row:
    promised = learn(model, shared(f"data/{name}/train.txt.gz"), "--false-alarms", str(ceiling))
    abnormal = shared(f"data/{name}/abnormal.txt.gz")
    traces, caught = lines(abnormal), flagged(model, abnormal)
    distinct = len({traces[line - 1] for line in caught}), len(set(traces))
    alarms = share_flagged(model, shared(f"data/{name}/normal.txt.gz"))
    recall = f"recall {len(caught) / len(traces):.1%}, {distinct[0]} of {distinct[1]} distinct"
    return f"{name}, `--false-alarms {ceiling}`", recall, f"{alarms:.2%} (printed {promised:.2%})"


def bursts_caught(model: Path, log: Path) -> str:
    """A burst is caught if one of its frames is flagged, or the next frame with the same id."""
    marked = flagged(model, log)
    caught: list[bool] = []
    waiting: dict[str, int] = {}
    latest = -BURST_GAP
    for line, (time, frame, injected) in enumerate(csv.reader(lines(log)[1:]), 2):
        if frame in waiting:
            caught[waiting.pop(frame)] |= line in marked
        if injected == "1":
            if float(time) - latest >= BURST_GAP:
                caught.append(False)
            latest, waiting[frame] = float(time), len(caught) - 1
            caught[-1] |= line in marked
    return f"{sum(caught)} of {len(caught)} ({sum(caught) / len(caught):.1%})"


def can(model: Path) -> Row:
    promised = learn(model, shared("data/can/train.csv.gz"), "--event", "can_id")
    normal = shared("data/can/normal.csv.gz")
    alarms = len(flagged(model, normal)) / (len(lines(normal)) - 1)
    caught = [
        f"{name} {bursts_caught(model, shared(f'data/can/replay-{name}.csv.gz'))}"
        for name in ("sequence", "single")
    ]
    return "CAN", "bursts: " + ", ".join(caught), f"{alarms:.4%} (printed {promised:.4%})"


def held_out(model: Path, name: str) -> Row:
    """Learns on a random half of the cases, and checks the other half."""
    header, *rows = csv.reader(
        tracelore("convert", "--to", "csv", shared(f"data/process/{name}.xes.gz")).splitlines()
    )
    cases = sorted({row[0] for row in rows})
    halves = model.with_name("train.csv"), model.with_name("test.csv")
    shares, promises = [], []
    for seed in SEEDS:
        training = set(random.Random(seed).sample(cases, len(cases) // 2))
        for path, is_training in zip(halves, (True, False), strict=True):
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(
                    [header, *(row for row in rows if (row[0] in training) == is_training)]
                )
        promises.append(learn(model, halves[0]))
        shares.append(len(flagged(model, halves[1], "case")) / (len(cases) - len(training)))
    each = ", ".join(f"{share:.2%} ({promise:.2%})" for share, promise in zip(shares, promises, strict=True))
    return (
        f"{name}, {len(SEEDS)} random halves",
        f"{sum(shares) / sum(promises):.2f} times the printed rate",
        each,
    )


def results(model: Path) -> Iterator[Row]:
    yield from hdfs(model)
    yield can(model)
    yield system_calls(model, "lpr", 0.02)
    yield system_calls(model, "adfa", 0.04)
    for name in ("sepsis", "helpdesk", "bpi2012"):
        yield held_out(model, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table(["Data", "Result", "Normal data flagged"], results(Path(folder, "model.json")))
