"""Each job answers as its command does, and results and models are good Python citizens."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import tracelore
from conftest import ROOT, command, printed


@pytest.fixture(scope="module")
def model(saved: Path) -> tracelore.Model:
    return tracelore.Model.load(saved)


@pytest.fixture(scope="module")
def results(model: tracelore.Model, good: Path, bad: Path) -> list[tracelore.Rows[Any]]:
    patterns = tracelore.patterns(good)
    return [
        model.rules,
        model.check(bad),
        tracelore.mine(bad, "response", min_confidence=0.5),
        tracelore.rank(good, max_size=3),
        patterns,
        patterns.behaviours,
    ]


def test_learn(good: Path) -> None:
    model = tracelore.learn(good, tolerance=0.2, false_alarms=0.05)
    assert [model.summary()] == printed("learn", good, "--tolerance", 0.2, "--false-alarms", 0.05)
    assert model.rules[0]["text"] in str(model)


def test_check(model: tracelore.Model, saved: Path, bad: Path) -> None:
    findings = model.check(bad)
    assert 0 < findings.flagged_traces < findings.traces == 200
    assert findings == printed("check", bad, "--model", saved)
    assert model.check(bad, listed=True, all=True) == printed(
        "check", bad, "--model", saved, "--listed", "--all"
    )
    rule = "G(order -> F[0,1min] pay)"
    assert tracelore.check(bad, rule) == printed("check", bad, "--rule", rule) != []


def test_checking_needs_a_rule(good: Path) -> None:
    with pytest.raises(tracelore.Error, match="no rules"):
        tracelore.check(good, [])
    with pytest.raises(tracelore.Error, match="column 4"):
        tracelore.check(good, "G((")


def test_predict(model: tracelore.Model, saved: Path, bad: Path) -> None:
    assert model.predict(bad) == printed("predict", bad, "--model", saved)
    each = model.predict(bad, each=True, within="10s", top=2)
    assert each == printed("predict", bad, "--model", saved, "--each", "--within", "10s", "--top", 2)
    assert list(each.to_pandas()) == ["file", "case", "position", "event", "probability", "delay", "within"]
    assert len(each.to_polars()) == len(each.to_arrow()) == sum(len(row["next"]) for row in each)


def test_mine(bad: Path) -> None:
    [expected] = printed("mine", bad, "--template", "response", "--min-confidence", 0.7)
    assert tracelore.mine(bad, "response", min_confidence=0.7) == expected["instances"] != []
    with pytest.warns(tracelore.Note, match="never has `shp`"):
        tracelore.mine(bad, "G(x -> F shp)", constants="shp")


def test_patterns(good: Path) -> None:
    for found, args in [
        (tracelore.patterns(good), []),
        (
            tracelore.patterns(good, depth=3, all=True, bounds="modes"),
            ["--depth", 3, "--all", "--bounds", "modes"],
        ),
    ]:
        assert [{"patterns": found, "behaviours": found.behaviours}] == printed("patterns", good, *args)
        assert found.behaviours


def test_rank(good: Path) -> None:
    [expected] = printed("rank", good, "--max-size", 4, "--top", 3)
    assert tracelore.rank(good, max_size=4, top=3) == expected["formulas"] != []
    given = tracelore.rank(good, candidates=["F order", "F ship"], simplicity="linear")
    assert [(row["formula"], "score" in row) for row in given] == [("F order", True)]


def test_export_and_report(model: tracelore.Model, saved: Path, bad: Path, tmp_path: Path) -> None:
    assert model.export("dot") == command("export", saved, "--to", "dot").stdout != ""
    model.report(tmp_path / "page.html", bad)
    assert (tmp_path / "page.html").read_text() == command("report", saved, bad).stdout


def test_results_become_data_frames(results: list[tracelore.Rows[Any]]) -> None:
    for rows in results:
        names = {name for row in rows for name in row}
        assert (
            names
            == set(rows.to_pandas())
            == set(rows.to_polars().columns)
            == set(rows.to_arrow().schema.names)
        )
        assert len(rows) == len(rows.to_pandas()) == len(rows.to_polars()) == len(rows.to_arrow())
    nothing = tracelore.check([["a"]], "F a")
    assert not nothing
    assert "case" in nothing.to_pandas()
    assert nothing.to_polars().select("case").is_empty()


def test_rows_have_the_keys_that_their_types_say(results: list[tracelore.Rows[Any]]) -> None:
    kinds: list[Any] = ["Rule", "Finding", "Instance", "Ranked", "Pattern", "Behaviour"]
    for rows, kind in zip(results, (getattr(tracelore, name) for name in kinds), strict=True):
        for row in rows:
            assert kind.__required_keys__ <= row.keys() <= kind.__annotations__.keys()


def test_models_results_and_errors_pickle(model: tracelore.Model, bad: Path) -> None:
    assert pickle.loads(pickle.dumps(model)) == copy.deepcopy(model) == model
    findings = pickle.loads(pickle.dumps(model.check(bad)))
    assert (findings, findings.traces) == (model.check(bad), 200)
    assert pickle.loads(pickle.dumps(tracelore.InputError("bad", "a.csv", 3))).line == 3


def test_saving_and_loading(model: tracelore.Model, saved: Path, tmp_path: Path) -> None:
    model.save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_text() == saved.read_text()
    with pytest.raises(FileNotFoundError):
        tracelore.Model.load(tmp_path / "missing.json")
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "missing" / "model.json")
    with pytest.raises(tracelore.ModelError, match="damaged"):
        tracelore.Model.from_json(saved.read_text()[:-50])


def test_names_stay_text_in_a_notebook_and_a_terminal() -> None:
    model = tracelore.learn([["<img onerror=x>", "\x1b[2J"]] * 40)
    for shown in model._repr_html_(), model.rules._repr_html_():
        assert "&lt;img" in shown
        assert "<img" not in shown
    assert "\x1b" not in str(model)


def test_the_command_has_its_exit_codes(saved: Path, bad: Path) -> None:
    script = Path(sys.executable).with_name("tracelore")
    assert subprocess.check_output([script, "--version"], text=True).split() == [
        "tracelore",
        tracelore.__version__,
    ]
    assert command("check", bad, "--model", saved).returncode == 1
    assert command("learn", "missing.csv").returncode == 2


def test_the_stub_describes_the_native_module(tmp_path: Path) -> None:
    # PyO3 adds an `__all__`, which a private module has no use for.
    (tmp_path / "allowed").write_text("tracelore._native.__all__")
    line = [sys.executable, "-m", "mypy.stubtest", "tracelore._native", "--allowlist", "allowed"]
    subprocess.run([*line, "--mypy-config-file", str(ROOT / "pyproject.toml")], cwd=tmp_path, check=True)
