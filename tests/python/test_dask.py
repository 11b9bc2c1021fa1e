"""A cluster of two worker processes gives what one process gives."""

import os
import random
import re
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pytest
import tracelore
import tracelore.dask
from conftest import HEADER, ROOT, orders, write_csv
from distributed import Client
from tracelore import _native, _partitions


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    with tracelore.dask.local_cluster(n_workers=2) as cluster, Client(cluster, set_as_default=False) as own:
        yield own


def cut(
    folder: Path, rows: Sequence[Sequence[object]], count: int, header: Sequence[str] = HEADER
) -> list[Path]:
    """Files of consecutive rows, so that cases straddle them."""
    ends = [len(rows) * part // count for part in range(count + 1)]
    return [
        write_csv(folder / f"{part:03}.csv", rows[ends[part] : ends[part + 1]], header)
        for part in range(count)
    ]


def assert_same_model(client: Client, data: Any, **options: Any) -> tracelore.Model:
    whole = data.compute(scheduler="sync") if isinstance(data, dd.DataFrame) else data
    model = tracelore.learn(whole, **options)
    assert model.rules
    assert tracelore.dask.learn(data, client=client, **options).to_json() == model.to_json()
    return model


def test_workers_know_every_round() -> None:
    sources = "".join(path.read_text() for path in ROOT.glob("crates/*/src/**/*.rs"))
    defined = re.findall(r'const NAME: &\'static str = "([^"]+)"', sources)
    assert len(defined) == len(set(defined)) == len(re.findall(r"\bRound for\b", sources))
    assert sorted(_native.round_names()) == sorted(defined)


def test_cases_that_straddle_files(client: Client, tmp_path: Path) -> None:
    files = cut(tmp_path, orders(600), 5)
    write_csv(tmp_path / "empty.csv", [])
    assert_same_model(client, tmp_path)
    assert_same_model(client, files, split_at="pack", drop="edit", false_alarms=0.02)
    assert_same_model(client, files, faulty=0.05)


def test_a_log_larger_than_the_samples(client: Client, tmp_path: Path) -> None:
    assert_same_model(client, cut(tmp_path, orders(100_000), 4))


def test_a_shuffle_in_stages(client: Client, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_partitions, "_PARTITION_EVENTS", 100)
    monkeypatch.setattr(_partitions, "_FAN_OUT", 3)
    rows = [row[:2] for row in orders(300)]
    assert_same_model(client, cut(tmp_path, rows, 11, HEADER[:2]))


def test_a_data_frame_in_any_order(client: Client) -> None:
    frame = pd.DataFrame(orders(600), columns=HEADER).sample(frac=1, random_state=0, ignore_index=True)
    assert_same_model(client, dd.from_pandas(frame, npartitions=4))


def test_a_data_frame_without_cases_is_one_stream(client: Client) -> None:
    frame = pd.DataFrame(orders(600, apart=500), columns=HEADER).drop(columns="case")
    assert assert_same_model(client, dd.from_pandas(frame, npartitions=3)).summary()["traces"] == 1


def test_each_file_without_cases_is_a_stream(client: Client, tmp_path: Path) -> None:
    files = cut(tmp_path, [row[1:] for row in orders(900, apart=500)], 3, HEADER[1:])
    assert assert_same_model(client, files).summary()["traces"] == 3


def test_traces_known_by_their_line_stay_apart(client: Client, tmp_path: Path) -> None:
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text(f"open {'read ' * number}close\n" * 30)
    assert assert_same_model(client, tmp_path, format="lines").summary()["traces"] == 90


def test_boolean_traces(client: Client, tmp_path: Path) -> None:
    draw = random.Random(0)
    requests = [draw.randrange(2) for _ in range(601)]
    rows = [(step // 7, requests[step + 1], requests[step]) for step in range(600)]
    assert_same_model(client, cut(tmp_path, rows, 3, ["case", "req", "ack"]))


def test_names_and_resolution_are_settled_by_all_partitions(client: Client, tmp_path: Path) -> None:
    header = [*HEADER, "lifecycle"]
    write_csv(tmp_path / "a.csv", [(case, "work", case, "start") for case in range(50)], header)
    write_csv(tmp_path / "b.csv", [(case, "work", case + 0.25, "complete") for case in range(50)], header)
    assert "work+start" in str(assert_same_model(client, tmp_path))


@pytest.mark.parametrize(
    "times", [[5, 7, 700_000_005, 700_000_007], ["13/01/2024", "14/01/2024", "01/02/2024", "02/02/2024"]]
)
def test_the_first_partition_says_what_times_mean(client: Client, tmp_path: Path, times: list[Any]) -> None:
    """By itself, the second would pass for seconds since 1970, or leave day and month in doubt."""
    rows = [
        (case, event, times[case // 30 * 2 + step]) for case in range(60) for step, event in enumerate("ab")
    ]
    assert_same_model(client, cut(tmp_path, rows, 2))


def test_templates_are_mined_from_all_partitions(client: Client, tmp_path: Path) -> None:
    for number, user in enumerate(["ann", "bob", "eve", "joe", "kim", "lee"]):
        texts = [f"session opened for user {user} by cron", "the session was closed normally"] * 20
        lines = (
            f"2024-01-0{number + 1} 10:00:{second:02} INFO {text}\n" for second, text in enumerate(texts)
        )
        (tmp_path / f"{user}.log").write_text("".join(lines))
    assert "ann" not in assert_same_model(client, tmp_path).export("dot")


def test_a_worker_is_killed_half_way(client: Client, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    run = _partitions.Partitions.run
    killed: list[int] = []

    def run_and_kill(log: _partitions.Partitions, name: str, round: bytes) -> bytes:
        if name == "observe" and not killed:
            holder = next(iter(client.who_has(log.logs[:1]).values()))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return run(log, name, round)

    monkeypatch.setattr(_partitions.Partitions, "run", run_and_kill)
    assert_same_model(client, cut(tmp_path, orders(2000), 6))
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


def test_checking_finds_the_same_at_the_same_lines(client: Client, saved: Path, tmp_path: Path) -> None:
    model, rows = tracelore.Model.load(saved), orders(300, seed=1, faulty=0.1)
    frame, files = pd.DataFrame(rows, columns=HEADER), cut(tmp_path, rows, 4)
    for parts, whole in (files, files), (dd.from_pandas(frame, npartitions=4), frame):
        found, expected = tracelore.dask.check(model, parts, client=client), model.check(whole)
        assert sorted(found, key=str) == sorted(expected, key=str) != []
        assert (found.traces, found.flagged_traces) == (300, expected.flagged_traces)


def test_the_default_cluster_is_local(good: Path, saved: Path) -> None:
    assert tracelore.dask.learn(good).to_json() == saved.read_text()


def test_the_local_cluster_listens_on_loopback_only(client: Client) -> None:
    import psutil

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_refusals(client: Client, good: Path, tmp_path: Path) -> None:
    def refused(data: Any, error: type[Exception], words: str) -> None:
        with pytest.raises(error, match=words):
            tracelore.dask.learn(data, client=client)

    refused([good, tmp_path / "missing.csv"], FileNotFoundError, "missing.csv")
    refused([good, write_csv(tmp_path / "a.csv", [(1, "", "")])], tracelore.InputError, "a.csv, line 2")
    refused([good, write_csv(tmp_path / "b.csv", [(1, "x", 5)])], tracelore.InputError, "all have dates")
    refused(
        [write_csv(tmp_path / "c.csv", [(1, "x", "23:59:00")])] * 2, tracelore.InputError, "without a year"
    )
    refused([write_csv(tmp_path / "d.csv", [])], tracelore.InputError, "no events")
    refused([["a", "b"]], TypeError, "list of files")
    frame = dd.from_pandas(pd.DataFrame({"event": ["a", "b", "c", None]}), npartitions=2)
    refused(frame, tracelore.InputError, "partition 1 of <table>, line 2")
    with pytest.raises(TypeError, match=r"tracelore\.dask\.learn"):
        tracelore.learn(frame)
