"""A model from outside the package gets all that the built-in ones have."""

import os
from pathlib import Path

import numpy as np
import pytest
import reference
import toy_model
from conftest import BANDS, genome_in, result_in, start
from PIL import Image

import embryo
from embryo import models
from embryo.search.optimiser import Generation, Optimiser

WAVES = {"model": "waves", "seed": 1}


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setattr(models, "_TABLE", dict(models._TABLE))
    embryo.register_model(toy_model.Waves)


def test_it_is_short():
    assert len(Path(toy_model.__file__).read_text().splitlines()) < 100


def test_runs_and_exports(command, bands):
    flags = "--model", "waves", "--set", "waves=4", "--evaluations", 1200, "-s", 1, "-o", "run"
    assert "# Reproduced" in command("optim", bands, *flags)[1]
    for name in "x.npy", "x.npz", "x.png", "x.gif":
        assert command("view", "run", "--export", name)[0] == 0
    error = reference.colour_error(BANDS, np.load("x.npy"))
    assert error == pytest.approx(result_in("run")["error"])
    assert Image.open("x.gif").n_frames == len(np.load("x.npz")["pictures"]) == 6


def test_resuming_and_warm_starts():
    embryo.optimize(BANDS, **WAVES, generations=20, output="whole")
    part = embryo.optimize(BANDS, **WAVES, generations=7, output="run")
    embryo.optimize(BANDS, **WAVES, generations=20, output="run", resume=True)
    assert genome_in("run") == genome_in("whole")
    assert embryo.optimize(BANDS, initial_genome="run", generations=1).fitness < part.fitness


def test_studies_and_reports():
    failures = embryo.study(
        BANDS, **WAVES, generations=20, replicates=2, sweep={"waves": [1, 4]}, output="study"
    )
    assert list(failures.values()) == [None] * 4
    flat, wavy = embryo.report("study", html="report.html", csv="runs.csv").groups
    assert (flat.differences, flat.successes, wavy.successes) == ("waves=1", 0, 2)


def test_the_commands_find_it_by_its_entry_point(bands):
    Path("waves-1.dist-info").mkdir()
    Path("waves-1.dist-info/METADATA").write_text("Name: waves\nVersion: 1")
    Path("waves-1.dist-info/entry_points.txt").write_text(
        "[embryo.models]\nwaves = toy_model:Waves"
    )
    path = os.pathsep.join([".", str(Path(toy_model.__file__).parent)])
    flags = "--model", "waves", "--evaluations", 24, "-o", "run"
    with start(bands, *flags, env=os.environ | {"PYTHONPATH": path}) as process:
        assert process.communicate()[1] == ""
    assert result_in("run")["evaluations"] == 24


def test_an_optimiser_that_hides_its_state_is_told_so(monkeypatch):
    class Forgetful(Optimiser):
        def __init__(self, attempt, *_):
            self.point = attempt.point

        def advance(self, allowed):
            self.point = self.point + 0.1
            return Generation(self.point, 1.0, 1)

    monkeypatch.setattr(toy_model, "CmaEs", Forgetful)
    with pytest.raises(TypeError, match=r"Forgetful\.point changes, so list it in `changing`"):
        embryo.optimize(BANDS, **WAVES, generations=9)
