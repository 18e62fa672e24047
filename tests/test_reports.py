"""What embryo-report finds, shows and refuses."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, result_in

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


def rows_of(*folders):
    embryo.report(*folders, csv="runs.csv")
    rows = csv.DictReader(Path("runs.csv").read_text().splitlines())
    return {Path(row["run"]).name: row for row in rows}


def new_run(place, reproduced, *targets):
    """A run on two targets, with these figures in its result.json."""
    run = old_run("pair", place)
    result = result_in(run) | {"reproduced": reproduced}
    for target, figures in zip(result["targets"], targets, strict=True):
        target.update({"reproduced": reproduced} | figures)
    (run / "result.json").write_text(json.dumps(result))


def test_the_csv_of_old_runs():
    rows = rows_of(ROOT / "tests/data/release-1")
    keys = "constructed", "structure_constructed", "repairs", "states", "hidden", "weights"
    found = {
        name: [rows[name][key] for key in keys] for name in ("cells", "esn", "painting", "poet")
    }
    assert found == {
        "cells": ["True", "True", "True", "4", "20", "606"],
        "esn": ["False", "", "False", "16", "", "53"],  # what it repairs is not the target
        "painting": ["", "", "", "", "", ""],
        "poet": ["", "", "", "", "4", ""],
    }
    assert (rows["cells"]["chemicals"], rows["cells"]["psnr"][:5]) == ("4", "54.95")
    assert {row["reproduced"] + row["worst_pixel"] for row in rows.values()} == {""}


@pytest.mark.parametrize(
    ("repairs", "expected"), [((True, True), "True"), ((True, None), ""), ((None, False), "False")]
)
def test_the_csv_has_the_worst_of_the_targets(repairs, expected):
    first = {"psnr": 30, "worst_pixel": 0.1, "repairs": repairs[0]}
    second = {"psnr": 40, "worst_pixel": 0.5, "repairs": repairs[1]}
    new_run("run", False, first, second)
    row = rows_of("run")["run"]
    found = [row[key] for key in ("reproduced", "psnr", "worst_pixel", "repairs")]
    assert found == ["False", "30.0", "0.5", expected]


def test_the_tables_count_reproduced_and_constructed_runs(command):
    old_run("cells", "runs/cells")
    old_run("pair", "runs/old")
    new_run("runs/yes", True, {}, {})
    new_run("runs/no", False, {}, {})
    _, output, _ = command("report", "runs", "-o", "r.html")
    for text in output, Path("r.html").read_text():
        assert all(
            part in text for part in ("structure: 1 constructed", "1/2", "+1 unknown", "reproduced")
        )
        assert text.count("unknown") == 2


def test_runs_of_different_functions_are_not_ranked_against_each_other():
    for place, function, reach in ("a", "f", 1), ("b", "g", 1), ("c", "f", 2):
        with (old_run("scaffold", f"runs/{place}") / "settings.yaml").open("a") as file:
            file.write(f"function: {function}\nreach: {reach}\n")
    found = [(g.settings["function"], g.rival) for g in embryo.report("runs").groups]
    assert found == [("f", 1), ("f", 1), ("g", None)]


def seeded_run(place, seed, model_seed):
    file = old_run("scaffold", place) / "settings.yaml"
    settings = yaml.safe_load(file.read_text()) | {"seed": seed, "model_seed": model_seed}
    file.write_text(yaml.safe_dump(settings))


def model_seeds_and_sizes(folder):
    groups = embryo.report(folder).groups
    return [(group.settings.get("model_seed"), len(group.runs)) for group in groups]


@pytest.mark.parametrize("place", ["runs/seed-{}", "runs/{}/run"])
@pytest.mark.parametrize("model_seed", [1, 2])
def test_a_given_model_seed_may_equal_the_seed_of_a_replicate(place, model_seed):
    for seed in 1, 2, 3:
        seeded_run(place.format(seed), seed, model_seed)
    assert model_seeds_and_sizes("runs") == [(model_seed, 3)]


def test_given_model_seeds_are_told_from_each_other_and_from_the_default():
    for seed in 1, 2, 3:
        seeded_run(f"runs/default/{seed}", seed, seed)
        seeded_run(f"runs/given-1/{seed}", seed, 1)
        seeded_run(f"runs/given-2/{seed}", seed, 2)
    assert model_seeds_and_sizes("runs") == [(None, 3), (1, 3), (2, 3)]


def test_a_narrow_terminal_gets_whole_words(command, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "80")
    output = command("report", ROOT / "tests/data/release-1")[1]
    assert all(word in output for word in ("reproduced", "constructed", "rank test"))
