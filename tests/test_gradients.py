"""The compiled backward passes against finite differences of the plain reference."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from test_kernels import models, seeds

from embryo import fitness
from embryo.cellular import tape
from embryo.cellular.objectives.readout import ReadoutFit
from embryo.cellular.objectives.unrolled import Unrolled
from embryo.cellular.problem import Problem
from embryo.cellular.species import Species
from embryo.pixels import as_picture
from embryo.settings.cellular import Model


def problem_of(model, rng):
    targets = rng.random((model.targets, model.channels, model.width * model.height))
    return Problem(Species.of(model), targets)


def slope_along(direction, loss, point, step=1e-6):
    return (loss(point + step * direction) - loss(point - step * direction)) / (2 * step)


@settings(max_examples=30)
@given(models, seeds, st.integers(1, 9), st.sampled_from([0, 1 << 25]), st.integers(1, 20))
def test_the_gradient_through_development(model, seed, steps, tape_bytes, steps_per_call):
    model, rng = replace(model, monitor="fixed", fixed_steps=steps), np.random.default_rng(seed)
    problem = problem_of(model, rng)
    genome, direction = rng.normal(0, 0.3, (2, problem.species.controller.size))

    def loss(genome):
        total = 0
        for j, target in enumerate(as_picture(each, model.width) for each in problem.targets):
            before = reference.develop(model, genome, steps - 1, j)
            after = reference.step(model, genome, before, j)
            motion = ((after - before) ** 2).sum() / (np.maximum(target, 1 - target) ** 2).sum()
            total += reference.colour_error(target, reference.picture(model, genome, after))
            total += 0.5 * np.sqrt(motion + 1e-11)
        return total / model.targets

    with (
        mock.patch.object(tape, "_TAPE_BYTES", tape_bytes),
        mock.patch.object(Species, "steps_per_call", steps_per_call),
    ):
        unrolled = Unrolled(problem, problem.side, rng, calm=0.5, softness=0, dtype=np.float64)
    losses, gradient = unrolled.slope(genome)
    assert losses.mean() == pytest.approx(loss(genome))
    assert gradient @ direction == pytest.approx(slope_along(direction, loss, genome), 1e-5, 1e-8)


def test_the_gradient_of_an_echo_state_network():
    rng = np.random.default_rng(0)
    model = Model(width=9, height=5, states=6, controller="esn", targets=2, monitor="fixed")
    unrolled = Unrolled(problem_of(model, rng), 9, rng, softness=0, dtype=np.float64)
    genome, direction = rng.normal(0, 0.3, (2, unrolled.size))
    expected = slope_along(direction, lambda point: unrolled.slope(point)[0].mean(), genome)
    assert unrolled.slope(genome)[1] @ direction == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("model", [
    Model(width=9, height=14),
    Model(width=40, height=33, states=40, hidden=(90, 7), channels=3, targets=3),
])  # fmt: skip
def test_the_gradient_of_a_readout(model):
    rng = np.random.default_rng(0)
    problem = problem_of(model, rng)
    fit = ReadoutFit(problem, rng, softness=0)
    point, direction = fit.random_point(), rng.normal(size=fit.size)

    def loss(point):
        genomes = fit.genome(point)[None]
        pictures = problem.pictures(genomes, problem.grow(genomes, np.float64))
        return fitness.colour_error(problem.targets, pictures).mean()

    losses, gradient = fit.slope(point)
    assert losses.mean() == pytest.approx(loss(point), 1e-3)
    assert gradient @ direction == pytest.approx(slope_along(direction, loss, point, 1e-4), 1e-2)


def test_a_long_development_keeps_few_of_its_steps():
    rng = np.random.default_rng(0)
    problem = problem_of(Model(width=160, height=160), rng)
    tracemalloc.start()
    unrolled = Unrolled(problem, 160, rng)
    unrolled.slope(rng.normal(0, 0.1, 111))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < unrolled.steps * 3 * 160**2 * 4 / 3
