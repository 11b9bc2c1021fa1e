"""Every kind of input gives what the same events give in a file."""

import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tracelore
from conftest import HEADER, orders, write_csv

Frame = Any


def in_chunks(frame: Frame) -> Any:
    table = pa.table(frame)
    return pa.concat_tables([table[:7], table[7:7], table[7:1500], table[1500:]])


TABLES: dict[str, Callable[[Frame], Any]] = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: frame.astype({"case": "category", "event": "category"}),
    "text times": lambda frame: frame.astype({"time": str}),
    "time zone": lambda frame: frame.assign(
        time=frame.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "nanoseconds": lambda frame: frame.astype({"time": "datetime64[ns]"}),
    "epoch numbers": lambda frame: frame.assign(time=frame.time.astype("datetime64[ms]").astype("int64")),
    "epoch floats": lambda frame: frame.assign(
        time=frame.time.astype("datetime64[ms]").astype("int64") / 1e3
    ),
    "index": lambda frame: frame.set_index(["case", "time"]),
    "odd columns": lambda frame: frame.assign(
        notes=[[1], "a", object()] * (len(frame) // 3) + [0] * (len(frame) % 3)
    ),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast({"event": pl.Categorical}),
    "polars odd columns": lambda frame: pl.from_pandas(frame).with_columns(nothing=None, lists=[None]),
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow chunks": in_chunks,
    "arrow stream": lambda frame: in_chunks(frame).to_reader(),
    "columns": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_dict("records"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_command_lines_model(kind: str, saved: Path) -> None:
    table = TABLES[kind](pd.DataFrame(orders(600), columns=HEADER))
    assert tracelore.learn(table).to_json() == saved.read_text()


def test_a_table_longer_than_a_batch(tmp_path: Path) -> None:
    rows = orders(20_000)
    expected = tracelore.learn(write_csv(tmp_path / "long.csv", rows))
    frame = pd.DataFrame(rows, columns=HEADER)
    assert tracelore.learn(frame) == expected
    assert tracelore.learn(in_chunks(frame), threads=3) == expected


def test_pandas_needs_no_pyarrow(good: Path, saved: Path) -> None:
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas, tracelore;"
        "frame = pandas.read_csv(sys.argv[1], parse_dates=['time'], date_format='ISO8601');"
        "print(tracelore.learn(frame).to_json(), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, good], text=True) == saved.read_text()


def test_columns_of_dates_times_of_day_and_durations() -> None:
    rows = orders(100)
    frame = pl.DataFrame(rows, schema=HEADER, orient="row")
    expected = tracelore.patterns(frame)
    assert expected[0]["bounds"]
    apart = frame.with_columns(date=pl.col("time").dt.date(), time=pl.col("time").dt.time())
    assert tracelore.patterns(apart) == expected
    assert tracelore.patterns(frame.with_columns(pl.col("time") - rows[0][2])) == expected


def test_options_choose_columns_and_the_model_remembers_them() -> None:
    frame = pd.DataFrame(orders(300), columns=["who", "what", "when"])
    model = tracelore.learn(frame, case="who", event="what", time="when", drop="edit")
    assert "edit" not in model.to_json().split('"reading"')[0]
    assert model.check(frame).traces == 300


def test_lists_of_traces_are_a_file_with_a_trace_on_each_line(tmp_path: Path) -> None:
    traces = [["open", *["read"] * (length % 3), "close"] for length in range(60)]
    (tmp_path / "runs.txt").write_text("".join(" ".join(trace) + "\n" for trace in traces))
    expected = tracelore.learn(tmp_path / "runs.txt", format="lines").rules
    assert expected
    assert tracelore.learn(traces).rules == expected
    assert tracelore.learn(map(tuple, traces)).rules == expected
    assert tracelore.learn(pd.Series(traces)).rules == expected


def test_an_empty_trace_counts() -> None:
    assert [finding["case"] for finding in tracelore.check([[1, 2], [], [2]], 'F "2"')] == ["2"]


def test_sets_and_truth_values_are_boolean_steps() -> None:
    steps = [{"req"}, {"req", "ack"}, set(), {"ack"}]
    frame = pd.DataFrame({"case": 1, **{name: [name in step for step in steps] for name in ["req", "ack"]}})
    for data in [steps], frame:
        assert [finding["position"] for finding in tracelore.check(data, "G(ack -> req)")] == [4]


def test_a_bad_row_is_named_or_skipped() -> None:
    frame = pd.DataFrame(orders(3000), columns=HEADER)
    frame.loc[10_000, "event"] = None
    with pytest.raises(tracelore.InputError, match="`event` has no value") as raised:
        tracelore.learn(frame)
    assert (raised.value.file, raised.value.line) == ("<table>", 10_001)
    with pytest.warns(tracelore.Note, match="skipped 1 bad row") as notes:
        assert tracelore.check(frame, "F order", skip_bad_rows=True).events == len(frame) - 1
    assert notes[0].filename == __file__


def test_what_pandas_did_to_a_file_is_named(tmp_path: Path) -> None:
    path = tmp_path / "export.csv"
    path.write_text(
        "Orders;;\nFall-ID;Aktivität;Zeitstempel\nNA;a;31.01.24 9:00\n;;\nNB;b;01.02.24 9:00\n", "utf-8"
    )
    loadings: list[tuple[dict[str, Any], str]] = [
        ({}, "wrong separator"),
        ({"sep": ";"}, "title was loaded as the header"),
        ({"sep": ";", "header": 1}, "line 1: `Fall-ID` has no value.*keep_default_na=False"),
    ]
    for loading, words in loadings:
        with pytest.raises(tracelore.InputError, match=words):
            tracelore.learn(pd.read_csv(path, **loading))
    for data in path, pd.read_csv(path, sep=";", header=1, keep_default_na=False):
        found = tracelore.inspect(data)
        assert (found["case"], found["traces"], found["duration"]) == ("Fall-ID", 2, 86_400)


def test_messages_spell_options_as_keywords() -> None:
    table = {"event": ["a"], "time": ["01/02/2024"]}
    with pytest.raises(tracelore.InputError, match="with time_format='dmy' or time_format='mdy'"):
        tracelore.inspect(table)
    with pytest.raises(tracelore.InputError, match="`a --time`.*skip_bad_rows=True"):
        tracelore.inspect({"event": ["a"], "time": ["a --time"]})
    with pytest.warns(tracelore.Note, match="case='order id' would"):
        tracelore.inspect({"event": ["a"], "order id": [1]})


def test_a_notebook_shows_delays_with_their_unit_and_the_verdict() -> None:
    start = pd.Timestamp("2024-01-01")
    rows = [
        (n, name, start + pd.Timedelta(days=days)) for n in range(50) for name, days in [("a", 0), ("b", 2)]
    ]
    frame = pd.DataFrame(rows, columns=HEADER)
    model = tracelore.learn(frame)
    for shown in model.rules, tracelore.patterns(frame), model.predict(frame, each=True):
        assert "2 d to 2 d" in shown._repr_html_()
    assert "(the end)" in model.predict(frame)._repr_html_()
    assert "0 of 50 traces flagged" in model.check(frame)._repr_html_()
    numbered = frame.assign(time=[0, 172_800] * 50)
    assert "172800 to 172800" in tracelore.patterns(numbered)._repr_html_()


def test_a_duration_is_a_number_text_or_a_timedelta() -> None:
    table = {"event": ["a", "b", "a", "b"], "time": [f"2024-01-01 10:00:{s:02}" for s in (0, 1, 30, 31)]}
    for gap in 5, "5s", timedelta(seconds=5):
        assert tracelore.check(table, "F b", split_gap=gap).traces == 2


@pytest.mark.parametrize(
    ("data", "options", "error", "words"),
    [
        ("missing.csv", {}, FileNotFoundError, "missing.csv"),
        ([], {}, tracelore.InputError, "no events"),
        ([[]], {}, tracelore.Error, "no events"),
        (pd.DataFrame(columns=HEADER), {}, tracelore.InputError, "no events"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {}, tracelore.InputError, "among: a, b"),
        (pa.table({"event": [["x"]]}), {}, tracelore.InputError, "`event` has the type"),
        (pa.table({"event": ["x", "y"], "time": [1, None]}), {}, tracelore.InputError, "line 2.*no time"),
        (pa.chunked_array([["x"]]), {}, TypeError, "as a table"),
        ({"event": ["x"], "time": [1, 2]}, {}, tracelore.InputError, "different lengths"),
        ({"event": "x"}, {}, TypeError, "list of values"),
        ({"May": pd.DataFrame({"event": ["x"]})}, {}, TypeError, "choose one of .'May'"),
        (7, {}, TypeError, "not int"),
        ([["a"], "b"], {}, TypeError, "trace 2 is text"),
        ([["a", None]], {}, TypeError, "trace 1: None is not a name"),
        ([[("a", 1.5)]], {}, TypeError, "a log with times is a table"),
        ([["a", {"b"}]], {}, TypeError, "events and others sets"),
        ([["a"]], {"case": "id"}, tracelore.InputError, "does not apply"),
        ([["a"]], {"csae": "id"}, TypeError, "did you mean 'case'"),
        ([["a"]], {"tolerance": 2}, tracelore.Error, "share"),
        ([["a"]], {"threads": 0}, tracelore.Error, "threads"),
        ([["a"]], {"semantics": "whole"}, tracelore.Error, "complete"),
        ([["a"]], {"split_gap": "soon"}, tracelore.Error, "not a duration"),
    ],
)
def test_refusals(data: Any, options: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        tracelore.learn(data, **options)
