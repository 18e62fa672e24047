"""What embryo-report finds, shows and refuses."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT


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
