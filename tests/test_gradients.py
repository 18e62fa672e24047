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
from embryo.models.cellular.development import tape
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.cores import grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.models.cellular.objectives.unrolled import FRESH, NOISY, WIPED, UnrolledLoss, Unrolling
from embryo.models.cellular.settings import CellularConfig
from embryo.pixels import as_picture
from embryo.search.soap import Soap


def problem_of(config, rng):
    targets = rng.random((config.targets, config.channels, config.width * config.height))
    return Problem(Automaton.of(config), targets)


def exact_loss(problem, **unrolling):
    """Without cross-entropy, the gradient is that of the loss which is reported."""
    unrolling = Unrolling(**{"cross_entropy": 0, "starts": (FRESH,)} | unrolling)
    return UnrolledLoss(problem, problem.side, unrolling, np.float64)


def first_gradient(objective, point):
    return objective.gradient(point, objective.first_state(), np.random.default_rng(0))


def derivative_along(direction, loss, point, step=1e-6):
    return (loss(point + step * direction) - loss(point - step * direction)) / (2 * step)


@settings(max_examples=30)
@given(models, seeds, st.integers(1, 9), st.sampled_from([0, 1 << 25]), st.integers(1, 20))
def test_the_gradient_through_development(config, seed, steps, tape_bytes, steps_per_call):
    config, rng = replace(config, monitor="fixed", fixed_steps=steps), np.random.default_rng(seed)
    problem = problem_of(config, rng)
    genome, direction = rng.normal(0, 0.3, (2, problem.automaton.controller.size))

    def loss(genome):
        total = 0
        for j, target in enumerate(as_picture(each, config.width) for each in problem.targets):
            before = reference.develop(config, genome, steps - 1, j)
            after = reference.step(config, genome, before, j)
            motion = ((after - before) ** 2).sum() / (np.maximum(target, 1 - target) ** 2).sum()
            total += reference.colour_error(target, reference.picture(config, genome, after))
            total += 0.5 * np.sqrt(motion + 1e-11)
        return total / config.targets

    with (
        mock.patch.object(tape, "_TAPE_BYTES", tape_bytes),
        mock.patch.object(Automaton, "steps_per_call", steps_per_call),
    ):
        unrolled = exact_loss(problem, motion_weight=0.5)
        losses, gradient, _ = first_gradient(unrolled, genome)
    assert losses.mean() == pytest.approx(loss(genome))
    assert gradient @ direction == pytest.approx(
        derivative_along(direction, loss, genome), 1e-5, 1e-8
    )


def test_the_gradient_of_an_echo_state_network():
    rng = np.random.default_rng(0)
    config = CellularConfig(
        width=9, height=5, states=6, controller="esn", targets=2, monitor="fixed"
    )
    unrolled = exact_loss(problem_of(config, rng))
    genome, direction = rng.normal(0, 0.3, (2, unrolled.size))
    expected = derivative_along(
        direction, lambda point: first_gradient(unrolled, point)[0].mean(), genome
    )
    assert first_gradient(unrolled, genome)[1] @ direction == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("settings", [{"position_weight": 1}, {"starts": (NOISY, WIPED)}])
def test_the_gradient_with_a_probe_and_after_damage(settings):
    rng = np.random.default_rng(0)
    unrolled = exact_loss(problem_of(CellularConfig(width=9, height=5), rng), **settings)
    genome, direction = rng.normal(0, 0.3, (2, unrolled.size))
    state = unrolled.grown_state(genome)

    def gradient_at(point):
        return unrolled.gradient(point, state, np.random.default_rng(0))

    expected = derivative_along(direction, lambda point: gradient_at(point)[0].mean(), genome)
    assert gradient_at(genome)[1] @ direction == pytest.approx(expected, 1e-4)


def test_repeating_hard_cells_leaves_the_reported_error_as_it_is():
    rng = np.random.default_rng(0)
    problem = problem_of(CellularConfig(width=100, height=90), rng)
    fit = ReadoutLoss(problem, grown_scaffold(problem), rng)
    point = fit.random_point(rng)
    errors = fit.pixel_errors(point)
    fit.focus_on(point, rng)
    state = fit.first_state()
    losses = [fit.gradient(point, state | {"turn": turn}, rng).losses for turn in range(6)]
    largest = fitness.largest_error(problem.targets)
    assert np.mean(losses) == pytest.approx(np.square(errors).sum() / largest[0], 1e-3)


@pytest.mark.parametrize("config", [
    CellularConfig(width=9, height=14),
    CellularConfig(width=40, height=33, states=40, hidden=(90, 7), channels=3, targets=3),
])  # fmt: skip
def test_the_gradient_of_a_readout(config):
    rng = np.random.default_rng(0)
    problem = problem_of(config, rng)
    fit = ReadoutLoss(problem, grown_scaffold(problem), rng, cross_entropy=0)
    point, direction = fit.random_point(rng), rng.normal(size=fit.size)

    def loss(point):
        genomes = fit.genome(point)[None]
        pictures = problem.pictures(genomes, problem.grow(genomes, np.float64).values)
        return fitness.colour_error(problem.targets, pictures).mean()

    losses, gradient, _ = first_gradient(fit, point)
    assert losses.mean() == pytest.approx(loss(point), 1e-3)
    assert gradient @ direction == pytest.approx(
        derivative_along(direction, loss, point, 1e-4), 1e-2
    )


def test_a_long_development_keeps_few_of_its_steps():
    rng = np.random.default_rng(0)
    problem = problem_of(CellularConfig(width=160, height=160), rng)
    tracemalloc.start()
    unrolled = UnrolledLoss(problem, 160, Unrolling(steps_per_side=4, starts=(FRESH,)))
    first_gradient(unrolled, rng.normal(0, 0.1, 111))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < unrolled.steps * 3 * 160**2 * 4 / 3


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 40), seeds)
def test_no_step_of_soap_is_huge(rows, columns, rank, seed):
    rng = np.random.default_rng(seed)
    soap = Soap([(rows, columns)])
    for _ in range(12):
        gradient = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))
        assert np.sqrt(np.mean(soap.direction(gradient.ravel()) ** 2)) < 2
