"""embryo-optim, run in this process."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import BANDS, FAULTS, ROOT, result_in, save
from PIL import Image

import embryo
from embryo.runs.experiment import load_experiment
from embryo.runs.run import Run


def test_the_output_lines_and_the_run_folder(command, bands):
    status, output, errors = command("optim", bands, "-o", "my run", "-s", 0, "--search", "cmaes")
    *lines, last = output.splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("# ")]
    result = result_in("my run")
    assert (status, errors) == (0, "")
    assert [int(row[0]) for row in rows] == list(range(1, result["generations"] + 1))
    assert [float(row[1]) for row in rows] == sorted((float(row[1]) for row in rows), reverse=True)
    assert float(last.removeprefix("====")) == pytest.approx(result["fitness"])
    assert "search: cmaes, stages: growing, seed: 0" in output
    assert "was evolved, without gradients" in output
    assert "# Reproduced" in output
    assert "embryo-view 'my run'" in output
    assert (result["seed"], result["stop"], result["targets"][0]["name"]) == (
        0,
        "reproduced",
        "bands.pgm",
    )
    with open("my run/history.csv") as file:
        assert len(list(csv.DictReader(file))) == len(rows)
    assert Image.open("my run/best.png").width > Image.open("my run/fitness.png").height
    assert Path("my run/target-0.pgm").read_bytes() == bands.read_bytes()


def test_a_failure_says_so(command, hard):
    assert "# NOT reproduced" in command("optim", hard, "--evaluations", 60)[1]


def test_a_moved_run_repeats_from_its_own_settings(command, hard):
    command("optim", hard, "-o", "first", "--evaluations", 300, "--resize", 9)
    hard.unlink()
    shutil.move("first", "moved")
    assert command("optim", "-p", "moved/settings.yaml", "-o", "second")[0] == 0
    assert np.array_equal(np.loadtxt("moved/best.params"), np.loadtxt("second/best.params"))


def test_unseeded_runs_differ(command, hard):
    for _ in range(2):
        command("optim", hard, "--evaluations", 1)
    assert len({result_in(folder)["seed"] for folder in Path("runs").iterdir()}) == 2


def test_a_flag_beats_the_file(command, hard):
    Path("embryo.yaml").write_text("targets: hard.pgm\nevaluations: 500\nhidden: 5\nseed: 3")
    Path("cmaes.conf").write_text("lambda 10\nseed 4\nstopMaxFunEvals 400")
    command(
        "optim",
        "-p",
        ".",
        "-c",
        "cmaes.conf",
        "-o",
        "run",
        "-s",
        -2,
        "--evaluations",
        30,
        "--set",
        "hidden=4",
        "-g",
    )
    result = result_in("run")
    assert [result[key] for key in ("seed", "evaluations", "generations", "weights")] == [
        -2,
        30,
        3,
        59,
    ]
    assert embryo.load("run/best.params.3").controller.size == 59
    assert not Path("best.params").exists()


def test_params_are_published_as_a_set_and_strangers_are_saved(command, hard):
    Path("embryo.yaml").write_text("targets: hard.pgm\ngenerations: 2")
    old = {"best.params": "1 2 3", "best.cells.params": "4 5", "cells.params": "6"}
    for name, text in old.items():
        Path(name).write_text(text)
    assert "are now in runs" in command("optim", "-p", ".", "-g")[1]
    assert sorted(map(str, Path().glob("*.params*"))) == [
        "best.params",
        "best.params.1",
        "best.params.2",
    ]
    command("optim", "-p", ".", "-s", 7)
    (saved,) = Path("runs").glob("*saved*")
    assert {file.name: file.read_text() for file in saved.iterdir()} == old
    (latest,) = (
        run.parent
        for run in Path().glob("runs/*/result.json")
        if result_in(run.parent)["seed"] == 7
    )
    assert list(map(str, Path().glob("*.params*"))) == ["best.params"]
    assert Path("best.params").read_text() == (latest / "best.params").read_text()
    assert latest.name in Path("best.params").read_text()


def test_a_targets_name_stays_text(command):
    name = "=1+1 <b>[red]$x$\n.pgm"
    output = command("optim", save(Path(name), BANDS), "-o", "run", "--evaluations", 1)[1]
    assert all(line[0] in "#1=" for line in output.splitlines())
    assert result_in("run")["targets"][0]["name"] == name
    assert "1+1" not in Path("run/history.csv").read_text()


@pytest.mark.parametrize(("arguments", "message"), [
    ("", "no targets"),
    ("missing.png", "missing.png: cannot read: No such file"),
    ("notes.txt", "notes.txt: not a picture"),
    ("bands.pgm small.pgm", "small.pgm: 3x2 differs from the 12x10 of bands.pgm"),
    ("-p nowhere", "nowhere: no such experiment folder"),
    ("-p taken", "holds no embryo.conf or embryo.yaml"),
    ("-p both", "both embryo.conf and embryo.yaml"),
    ("bands.pgm -c missing.conf", "missing.conf: cannot read"),
    ("bands.pgm -o notes.txt", "is a file"),
    ("bands.pgm -o notes.txt/run", "cannot write"),
    ("bands.pgm -o taken", "taken: already holds a run"),
    ("bands.pgm --set hidden", "expected KEY=VALUE"),
    ("bands.pgm --set hiden=3", "did you mean 'hidden'"),
    ("bands.pgm --set hidden=0", "hidden must be"),
    ("bands.pgm --set max_steps=4", "window (8) is longer"),
    ("bands.pgm --evaluations 0", "--evaluations: evaluations must be"),
    ("bands.pgm --time-limit -1", "time_limit must be"),
    ("bands.pgm --threads 0", "threads must be"),
    ("bands.pgm -s x", "seed must be a whole number"),
    ("bands.pgm --search cmaes --set hidden=[512,512,512,512]", "weights is over the limit"),
    ("bands.pgm --set background=sky", "background"),
    ("bands.pgm --frobnicate", "unrecognized arguments"),
])  # fmt: skip
def test_bad_input_is_refused(refusal, bands, arguments, message):
    save(Path("small.pgm"), np.zeros((2, 3)))
    for name in "notes.txt", "both/embryo.conf", "both/embryo.yaml", "taken/best.params":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("hello")
    assert message in refusal("optim", *arguments.split())


def test_a_starter_experiment_and_every_example_run(command, refusal):
    assert command("init", "mine")[0] == 0
    assert "not empty" in refusal("init", "mine")
    assert "# Reproduced" in command("optim", "-p", "mine", "-s", 1)[1]
    for file in sorted(ROOT.glob("configs/**/embryo.*")):
        if "data: ../" not in file.read_text():
            assert "seed" in Run(load_experiment(folder=file)).training.header()[1]


def test_transparency_lies_on_the_background(command, refusal):
    picture = FAULTS / "white-on-transparent.png"
    assert "background" in refusal("optim", picture)
    assert command("optim", picture, "-o", "run", "--set", "background=black", "-s", 1)[0] == 0
    assert command("optim", "-o", "run", "--resume")[0] == 0
    command("view", "run", "--export", "x.npy")
    assert abs(np.load("x.npy") - np.asarray(Image.open(picture))[..., 3] / 255).max() <= 0.25


def test_paths_are_relative_to_where_they_are_written(command, bands):
    Path("inner").mkdir()
    Path("inner/Embryo.YAML").write_text("model: poet\ndata: missing.npz\ngenes: 1\nhidden: 2")
    shutil.copy(FAULTS / "channels-first.npz", "here.npz")
    status, output, _ = command("optim", "-p", "inner", "--set", "data=here.npz")
    assert (status, "(8x8)" in output) == (0, True)
    Path("inner/Embryo.YAML").write_text("targets: ../bands.pgm\nevaluations: 1")
    for flags in [], ["--set", "targets=bands.pgm"]:
        assert command("optim", "-p", "inner/Embryo.YAML", *flags)[0] == 0


def test_a_c_cmaes_file_without_limits(command, bands):
    assert "# Reproduced" in command("optim", bands, "-c", FAULTS / "no-limit.par", "-s", 1)[1]
