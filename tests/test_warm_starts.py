"""A search that starts from a genome never ends with a worse one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import BANDS, NOISE, genome_in, result_in

import embryo

POET = {"model": "poet", "data": "demo", "classes": [3, 8], "per_class": 40, "hidden": 6}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [
        embryo.optimize(BANDS, stages=stages, hidden=8, seed=1, output=folder / stages)
        for stages in ("growing", "scaffold")
    ]


@pytest.mark.parametrize("search", ["hybrid", "gradient", "cmaes"])
@pytest.mark.parametrize("stages", ["scaffold", "growing", "direct"])
def test_the_start_is_a_candidate(sources, search, stages):
    common = {"search": search, "stages": stages, "evaluations": 60, "seed": 2}
    for source in sources:
        for start in {"initial_genome": source.folder}, {"initial_x": source.genome}:
            result = embryo.optimize(BANDS, **common, **start)
            assert result.reproduced
            assert result.fitness <= source.fitness
            assert result.constructed == source.constructed


@pytest.mark.parametrize("stages", ["growing", "scaffold"])
def test_the_search_goes_on_from_it_with_its_network_and_its_settings(command, hard, stages):
    flags = "--set", "hidden=12", "--set", "start=ramp", "--set", f"stages={stages}"
    command("optim", hard, "-o", "first", "-s", 1, "--evaluations", 96, *flags)
    command("optim", hard, "-o", "second", "--set", "initial_genome=first", "--evaluations", 480)
    first, second = result_in("first"), result_in("second")
    assert all(second[key] == first[key] for key in ("weights", "stages", "provenance"))
    assert second["fitness"] < first["fitness"]
    assert embryo.load("second").automaton.config.start == "ramp"
    shutil.rmtree("first")
    command("optim", "-p", "second/settings.yaml", "-o", "again")
    assert genome_in("again") == genome_in("second")
    assert "from the checkpoint" in command("optim", "-o", "second", "--resume")[1]


@pytest.mark.parametrize("settings", [
    {"targets": NOISE, "model": "epigenetic"}, POET, POET | {"search": "sections", "section": 2},
])  # fmt: skip
def test_genes_are_added_to_the_initial_ones(settings):
    first = embryo.optimize(**settings, genes=4, seed=1, output="first")
    more = embryo.optimize(**settings, genes=8, seed=2, initial_genome="first/best.params")
    assert np.array_equal(more.genome[: first.genes], first.genome)
    assert more.fitness < first.fitness


def test_a_colour_genome_keeps_its_grid_and_a_structure_genome_starts_its_search():
    common = {"search": "cmaes", "evaluations": 400}
    first = embryo.optimize(BANDS, grid="variable", seed=1, output="first", **common)
    coloured = embryo.optimize(BANDS, initial_genome="first", **common)
    assert np.array_equal(coloured.structure.tiling.tiles, first.structure.tiling.tiles)
    assert coloured.fitness <= first.fitness
    shaped = embryo.optimize(BANDS, initial_genome="first/best.cells.params", **common)
    assert shaped.structure.fitness <= first.structure.fitness


@pytest.mark.parametrize(("flags", "message"), [
    ("--set hidden=9", "577 weights, and does not fit"),
    ("--set grid=variable", "needs a best.cells.params"),
    ("--set model=epigenetic", "a genome of model: cellular"),
    ("--set initial_genome=.", "holds no best.params"),
    ("--set initial_genome=short", "3 weights, and does not fit"),
    ("--set initial_genome=[a,b]", "must name a run folder"),
])  # fmt: skip
def test_a_genome_that_does_not_fit_is_refused(refusal, grown, bands, flags, message):
    Path("short").write_text("1 2 3")
    start = f"initial_genome={grown.folder}"
    assert message in refusal("optim", bands, "--set", start, *flags.split())


def test_descent_goes_on_from_a_learnt_genome(grown):
    moved = np.roll(BANDS, 1, 1) * (np.arange(12) > 0)
    stages = set()
    result = embryo.optimize(
        moved, initial_genome=grown.folder, seed=1, progress=lambda each: stages.add(each.stage)
    )
    assert (result.reproduced, stages) == (True, {"continuing"})


def test_restarts_leave_a_start_point_that_has_no_gradient():
    assert embryo.optimize(BANDS, initial_x=0, seed=1).reproduced


def test_a_grey_genome_is_refused_for_a_colour_target(grown):
    with pytest.raises(embryo.InputError, match="grows grey pictures, but the targets are RGB"):
        embryo.optimize(np.dstack([BANDS, 1 - BANDS, BANDS]), initial_genome=grown.folder)
