"""What embryo-report finds, shows and refuses."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT

import embryo


def old_run(name, place):
    """A copy of a run of the first release."""
    return Path(shutil.copytree(ROOT / "tests/data/release-1" / name, place))


@pytest.mark.parametrize(("flags", "message"), [
    ("-o t.png --csv new.csv", "must end in .html or .htm"),
    ("--figure new.png --csv t.png", "must end in .csv"),
    ("--figure new.png -o missing/new.html", "no such folder"),
    ("--csv run/history.csv", "a run's own file"),
    ("--csv run/Front.CSV", "a run's own file"),
    ("--figure run/fitness.png", "a run's own file"),
])  # fmt: skip
def test_every_name_is_checked_before_anything_is_written(refusal, flags, message):
    shutil.copy(old_run("scaffold", "run") / "best.png", "t.png")
    assert message in refusal("report", "run", *flags.split())


@pytest.mark.parametrize(
    "text", ['{"lr": 0.1}', "[1]", "not JSON", '{"format": true, "inputs": []}', '{"format": 1}']
)
def test_another_programs_files_are_no_damaged_run(text):
    old_run("scaffold", "runs/ours")
    Path("runs/run.json").write_text(text)
    Path("runs/result.json").write_text("{}")
    Path("runs/history.csv").write_text("epoch,loss\n")
    Path("runs/study.json").write_text('{"name": "theirs"}')
    assert [run.path.name for run in embryo.report("runs").runs] == ["ours"]


@pytest.mark.parametrize("lost", [[], ["best.params", "result.json"]])
def test_a_run_with_a_cut_run_json_is_damaged(lost):
    run = old_run("scaffold", "run")
    (run / "run.json").write_text('{"format": 1, "inp')
    for name in lost:
        (run / name).unlink()
    assert embryo.report("run").runs[0].trouble.startswith("damaged: run.json")
