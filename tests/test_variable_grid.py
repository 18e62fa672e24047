"""Cells that merge and divide."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import BANDS, genome_in, result_in
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image
from test_gradients import derivative_along, exact_loss, first_gradient
from test_kernels import models, seeds

import embryo
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.structure_error import StructureError
from embryo.models.cellular.settings import CellularConfig
from embryo.pixels import as_colours
from embryo.viewer.drawing import OUTLINE

variable_models = st.builds(
    replace, models, grid=st.just("variable"), width=st.integers(1, 11), height=st.integers(1, 9),
    merge=st.sampled_from(["squares", "rectangles"]), window=st.just(99),
)  # fmt: skip
STEPS = np.indices((9, 13)).sum(0) > 9


def restless(config, seed):
    """An embryo whose cells keep merging and dividing."""
    automaton, rng = Automaton.of(config), np.random.default_rng(seed)
    genome = rng.normal(0, 0.6, automaton.controller.size)
    genome[0] = 0.4
    body = embryo.Embryo.of(automaton, genome)
    body.add_noise(0.5, rng)
    return body, genome


def cells_of(body):
    return {(cell.x, cell.y, cell.width, cell.height): cell.values.copy() for cell in body.cells}


@given(variable_models, seeds)
def test_cells_follow_the_rules_tile_the_picture_and_conserve_their_values(config, seed):
    body, genome = restless(config, seed)
    for _ in range(6):
        stepped = reference.mesh_step(config, genome, cells_of(body))
        expected = reference.restructure(config, genome, stepped)
        body.step()
        found, cover = cells_of(body), np.zeros((config.height, config.width))
        assert list(found) == list(expected)
        np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=1e-11)
        for x, y, width, height in found:
            cover[y : y + height, x : x + width] += 1
        assert (cover == 1).all()
        totals = (sum(w * h * v for (_, _, w, h), v in cells.items()) for cells in (stepped, found))
        np.testing.assert_allclose(*totals, atol=1e-9)


@given(variable_models, seeds)
def test_a_grid_of_pixels_steps_as_the_static_grid(config, seed):
    static = Automaton.of(replace(config, grid="static"))
    genome = np.random.default_rng(seed).normal(0, 0.5, static.controller.size)
    pixels = Automaton.of(config).on(Tiling.of_pixels(config.width, config.height))
    action = np.zeros(1 + config.states + config.chemicals)
    pair = embryo.Embryo.of(static, genome), embryo.Embryo.of(pixels, np.append(action, genome))
    for body in pair * 4:
        body.target = config.targets - 1
        body.step()
    np.testing.assert_allclose(*(body.values.ravel() for body in pair), atol=1e-12)


@settings(max_examples=20)
@given(variable_models, seeds)
def test_the_structure_error_and_the_gradient_on_a_frozen_grid(config, seed):
    config = replace(config, width=config.width + 1, monitor="fixed", fixed_steps=3)
    (body, genome), rng = restless(config, seed), np.random.default_rng(seed)
    for _ in range(3):
        body.step()
    target, tiles = rng.random(body.picture().shape), body.tiling.tiles
    colours = np.array([as_colours(target)] * config.targets)
    found = StructureError(colours, config.width).errors(tiles, np.array([len(tiles)]))
    assert found[0, 0] == pytest.approx(reference.structure_error(target, tiles))
    unrolled = exact_loss(Problem(body.automaton, colours))
    direction = rng.normal(size=len(genome))
    gradient = first_gradient(unrolled, genome)[1]
    expected = derivative_along(
        direction, lambda point: first_gradient(unrolled, point)[0].mean(), genome
    )
    assert gradient @ direction == pytest.approx(expected, 1e-4, 1e-7)


def test_neighbours_share_an_edge():
    genome = np.zeros(115)
    genome[0] = 1  # always willing
    body = embryo.Embryo(3, 3, embryo.MLP(actions=1).with_genome(genome))
    body.step()
    assert [cell.size for cell in body.cells] == [2, 1, 1, 1, 1, 1]
    assert [(c.x, c.y) for c in body.cells[0].neighbours] == [(0, 2), (1, 2), (2, 0), (2, 1)]


def test_the_best_quadtree_is_shifted_to_suit():
    target = np.zeros((8, 9))
    target[:, 5:] = 1
    problem = Problem(
        Automaton.of(CellularConfig(width=9, height=8, grid="variable")), as_colours(target)[None]
    )
    best = [(0, y, 1, 1) for y in range(8)] + [(x, y, 4, 4) for x in (1, 5) for y in (0, 4)]
    assert problem.quadtree_error == pytest.approx(reference.structure_error(target, best))


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    return embryo.optimize(
        STEPS, grid="variable", seed=1, output=tmp_path_factory.mktemp("runs") / "a"
    )


def test_the_files_regrow_what_was_reported(shaped):
    steps, *genome = np.loadtxt(shaped.folder / "best.cells.params")
    config, found = shaped.structure.config, result_in(shaped.folder)["structure"]
    start = np.zeros(config.states + config.chemicals)
    cells = {(x, y, 1, 1): start for y in range(9) for x in range(13)}
    for _ in range(int(steps)):
        cells = reference.restructure(config, genome, reference.mesh_step(config, genome, cells))
    assert np.array_equal(list(cells), np.loadtxt(shaped.folder / "cells.params"))
    assert found["error"] == pytest.approx(reference.structure_error(STEPS * 1.0, list(cells)))
    assert (found["cells"], found["constructed"], shaped.solved) == (len(cells), False, True)
    assert found["quadtree_error"] < found["error"] * 1.01
    assert len(cells) < 70
    body = embryo.load(shaped.folder)
    assert body.develop()
    assert reference.colour_error(STEPS * 1.0, body.picture()) == pytest.approx(
        shaped.targets[0].error
    )


def test_exports_outline_the_cells_and_a_mixed_pair_is_refused(command, refusal, shaped):
    for flags, outlined in ([], True), (["--no-outlines"], False):
        command("view", shaped.folder, "--export", "x.png", *flags)
        assert (np.asarray(Image.open("x.png").convert("RGB")) == OUTLINE).all(2).any() == outlined
    command("view", shaped.folder, "--export", "x.npz")
    counts = np.load("x.npz")["cells"].max((1, 2)) + 1
    assert (counts[0], counts[-1]) == (STEPS.size, len(shaped.structure.tiling.tiles))
    file = Path(shutil.copytree(shaped.folder, "run"), "best.cells.params")
    file.write_text(file.read_text().replace('"run": "a"', '"run": "b"'))
    assert "different runs" in refusal("view", "run", "--export", "y.png")


def test_a_2010_folder_runs_unchanged(command, bands):
    Path("embryo.conf").write_text("width = 12 height = 10 target.pic = bands|")
    Path("cmaes.conf").write_text("lambda 100\nstopMaxFunEvals 20000")
    old = {"best.cells.params": "7 " + "0.5 " * 115, "best.params": "0.5 " * 115}
    for name, text in old.items():
        Path(name).write_text(text)
    flags = "-e", "embryo.conf", "-p", "best.params", "-s", "best.cells.params", "--export", "x.png"
    assert command("view", *flags)[2].count("grow differently") == 1
    status, output, _ = command("optim", "-c", "cmaes.conf", "-p", ".", "-s", 1)
    marks = [line[:4] for line in output.splitlines() if line[0] in "=%"]
    assert (status, marks) == (0, ["====", "%% c", "===="])
    (run,) = (file.parent for file in Path().glob("runs/*/result.json"))
    assert result_in(run)["solved"]
    assert result_in(run)["structure"]["cells"] < 60
    assert all(genome_in(".", name) == genome_in(run, name) for name in old)
    assert {file.name: file.read_text() for file in Path().glob("runs/*saved*/*")} == old


@pytest.mark.parametrize("extra", [
    {"search": "pareto", "signal": "cutting"}, {"colour_error": "sampled"}, {"merge": "rectangles"},
    {"stages": "direct"}, {"search": "gradient", "stages": "growing"},
])  # fmt: skip
def test_every_search_serves_the_colour_phase(extra):
    targets = [BANDS, 1 - BANDS]
    result = embryo.optimize(targets, grid="variable", hidden=8, evaluations=200, seed=1, **extra)
    for j, target in enumerate(targets):
        found = reference.colour_error(target, result.embryo(j).picture())
        assert found == pytest.approx(result.targets[j].error, abs=1e-7)


def test_one_genome_for_structure_and_colour():
    embryo.optimize(
        BANDS, grid="variable", phases="simultaneous", evaluations=640, seed=1, output="run"
    )
    front = np.loadtxt("run/front.csv", delimiter=",", skiprows=1, usecols=(1, 2), ndmin=2)
    assert (np.diff(front[:, 0]) > 0).all()
    assert (np.diff(front[:, 1]) < 0).all()
    assert genome_in("run", "best.cells.params").split(" ", 1)[1] == genome_in("run")
    assert Image.open("run/front.png").width > 500
