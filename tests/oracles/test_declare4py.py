"""Declare4Py reads our .decl for Sepsis, and agrees on which cases break each constraint."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path

from Declare4Py.D4PyEventLog import D4PyEventLog
from Declare4Py.ProcessMiningTasks.ConformanceChecking.MPDeclareAnalyzer import MPDeclareAnalyzer
from Declare4Py.ProcessModels.DeclareModel import DeclareModel

TRACELORE = os.environ.get("TRACELORE", str(Path(__file__).parents[2] / "target/release/tracelore"))
SEPSIS = str(Path(os.environ["TRACELORE_SHARED"], "data/process/sepsis.xes.gz"))


def tracelore(*args):
    done = subprocess.run([TRACELORE, *args], capture_output=True, text=True, check=False)
    assert done.returncode < 2, done.stderr
    return done.stdout


def test_the_same_cases_break_each_constraint(tmp_path):
    model, rules = tmp_path / "model.json", tmp_path / "rules.decl"
    tracelore("learn", SEPSIS, "-o", model)
    tracelore("export", model, "--to", "decl", "-o", rules)
    lines = [line for line in rules.read_text().splitlines() if not line.startswith("activity ")]
    assert len(DeclareModel().parse_from_file(str(rules)).constraints) == len(lines)

    log = D4PyEventLog()
    log.parse_xes_log(SEPSIS)
    cases = [trace.attributes["concept:name"] for trace in log.get_log()]
    compared = defaultdict(int)
    # It has no checker for these.
    for line in [line for line in lines if "Succession[" not in line and "Co-Existence[" not in line]:
        single = tmp_path / "single.decl"
        single.write_text(line + "\n")
        analyzer = MPDeclareAnalyzer(log, DeclareModel().parse_from_file(str(single)), consider_vacuity=True)
        results = analyzer.run().model_check_res
        theirs = {
            case for case, [result] in zip(cases, results, strict=True) if result.state.value == "Violated"
        }
        found = tracelore("check", SEPSIS, "--rules", single, "--json").splitlines()
        assert {json.loads(finding)["case"] for finding in found} == theirs, line
        compared[bool(theirs)] += 1
    assert compared[True] >= 3 and compared[False] >= 3
