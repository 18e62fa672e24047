"""Run folders that the first release wrote open, export, report and resume."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import ROOT, genome_in, result_in

import embryo

RELEASE = ROOT / "tests/data/release-1"
RUNS = "cells", "esn", "painting", "pair", "poet", "scaffold"


@pytest.mark.parametrize("name", RUNS)
def test_it_exports_what_it_did_then(command, name):
    (then,) = RELEASE.glob(f"{name}.np?")
    assert command("view", RELEASE / name, "--export", then.name)[0] == 0
    found, expected = np.load(then.name), np.load(then)
    if name == "poet":
        assert all(np.array_equal(found[key], expected[key]) for key in expected)
    else:
        np.testing.assert_allclose(found, expected, atol=1e-8)


def test_a_report_finds_them_all_whole():
    report = embryo.report(RELEASE, html="report.html", csv="runs.csv")
    assert [run.trouble for run in report.runs] == [""] * 10
    assert len(report.groups) == 8


@pytest.mark.parametrize("name", RUNS)
def test_resuming_keeps_the_result_and_extending_never_loses(command, name):
    shutil.copytree(RELEASE / name, "run")
    before = result_in("run")
    status, output, _ = command("optim", "-o", "run", "--resume")
    assert (status, "going on from the best genome" in output) == (0, True)
    assert genome_in("run") == genome_in(RELEASE / name)
    same = "evaluations", "generations", "stop", "stages", "solved", "constructed"
    assert [result_in("run").get(key) for key in same] == [before.get(key) for key in same]
    more = "--set genes=40" if name == "poet" else f"--evaluations {before['evaluations'] + 200}"
    assert command("optim", "-o", "run", "--resume", *more.split())[0] == 0
    after = result_in("run")
    assert after["fitness"] <= before["fitness"] * (1 + 1e-6) + 1e-13
    for key in "cells", "constructed":
        assert after.get("structure", {}).get(key) == before.get("structure", {}).get(key)
    assert command("view", "run", "--export", "x.png")[0] == 0


def test_its_old_command_line_keeps_the_scaffold(command):
    shutil.copytree(RELEASE / "scaffold", "run")
    (target,) = Path("run").glob("target-0.*")
    resize = yaml.safe_load(Path("run/settings.yaml").read_text()).get("resize")
    flags = ["--resize", resize] if resize else []
    assert command("optim", target, *flags, "-o", "run", "--resume", "--evaluations", 1200)[0] == 0
    assert (result_in("run")["stages"], result_in("run")["constructed"]) == ("scaffold", True)


def test_its_study_is_done_until_it_is_asked_for_more(command):
    shutil.copytree(RELEASE / "study", "study")
    target = Path("study/hidden=5/seed-1/target-0.pgm")
    flags = target, "--resize", 8, "--sweep", "hidden=5,8", "--replicates", 2, "-o", "study"
    assert "4 are done already" in command("optim", *flags, "--resume")[1]
    before = result_in("study/hidden=8/seed-2")
    status, output, _ = command("optim", *flags, "--resume", "--evaluations", 200)
    assert (status, output.count("going on from the best genome")) == (0, 4)
    assert result_in("study/hidden=8/seed-2")["fitness"] <= before["fitness"]
