"""`noise` and `update_rate`: their statistics, their seeds and their gradients."""

from unittest import mock

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from test_kernels import models, seeds

import embryo
from embryo.models.cellular.development import tape
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.kernels.development import StoppingRule


def random_embryo(side=40, controller=None, **settings):
    genome = np.random.default_rng(0).normal(0, 0.3, 111)
    body = embryo.Embryo(side, side, (controller or embryo.MLP()).with_genome(genome), **settings)
    body.add_noise(0.5, seed=1)
    return body


def steps_beside_quiet_ones(body, count=60):
    """The values (step, variable, y, x) before each step, after it, and after a quiet one."""
    found = []
    for _ in range(count):
        before = body.values.copy()
        body.step()
        quiet = reference.step(body.automaton.config, body.controller.genome, before)
        found.append([before, body.values.copy(), quiet])
    return np.swapaxes(found, 0, 1)


def assert_uncorrelated(draws):
    for axis in range(draws.ndim):
        neighbours = np.roll(draws, 1, axis)
        assert abs(np.corrcoef(draws.ravel(), neighbours.ravel())[0, 1]) < 0.02


def test_the_noise_is_gaussian_and_independent():
    _, after, quiet = steps_beside_quiet_ones(random_embryo(noise=0.05))
    noise = (after - quiet) / 0.05
    moments = [np.mean(noise**power) for power in (1, 2, 3, 4)]
    assert moments == pytest.approx([0, 1, 0, 3], abs=0.1)
    assert_uncorrelated(noise)


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_a_cell_updates_whole_or_not_at_all(rate):
    before, after, quiet = steps_beside_quiet_ones(random_embryo(update_rate=rate), 20)
    idle = (after == before).all(1)
    updated = (abs(after - quiet) < 1e-12).all(1)
    assert (idle ^ updated).all()
    assert updated.mean() == pytest.approx(rate, abs=0.01)
    assert_uncorrelated(updated)


def test_idle_cells_get_noise_too():
    before, after, _ = steps_beside_quiet_ones(random_embryo(noise=0.05, update_rate=0.01), 5)
    assert np.median(abs(after - before)) == pytest.approx(0.6745 * 0.05, rel=0.05)


def test_a_seed_gives_one_development_however_it_is_run():
    class InPython(embryo.MLP):
        def react(self, inputs, chemicals):
            return super().react(inputs, chemicals)

    rough = {"side": 9, "noise": 0.05, "update_rate": 0.5}
    bodies = [random_embryo(**rough), random_embryo(controller=InPython(), **rough)]
    bodies.append(random_embryo(**rough))
    automaton = bodies[0].automaton
    start = bodies[0].values.reshape(3, -1).copy()
    for body, seed in zip(bodies, (7, 7, 8), strict=True):
        body.seed = seed
        for _ in range(6):
            body.step()
    compiled, in_python, other_seed = (body.values.ravel() for body in bodies)
    np.testing.assert_allclose(in_python, compiled, atol=1e-12)
    assert not np.allclose(other_seed, compiled, atol=0.01)
    genomes = bodies[0].controller.genome[None]
    noise = automaton.new_noise(7, np.float64)
    with mock.patch.object(Automaton, "steps_per_call", 4):
        growth = Simulator(automaton).grow(genomes, StoppingRule.exactly(6), start, noise)
    np.testing.assert_array_equal(growth.values.ravel(), compiled)


@settings(max_examples=20)
@given(models, seeds, st.integers(1, 9), st.sampled_from([0, 1 << 25]), st.integers(1, 20))
def test_the_gradient_under_noise(config, seed, steps, tape_bytes, steps_per_call):
    automaton = Automaton.of(replace(config, noise=0.1, update_rate=0.6))
    rng = np.random.default_rng(seed)
    simulator = Simulator(automaton)
    genomes = rng.normal(0, 0.3, (2, automaton.controller.size))
    weights, weights_direction = simulator.kernel_weights(genomes)[:: config.targets]
    start, start_direction, importance = rng.normal(size=(3, *automaton.start.shape))
    noise = automaton.new_noise(5, np.float64)

    def loss(distance):
        values = (start + distance * start_direction)[None]
        moved = (weights + distance * weights_direction)[None]
        simulator.develop(moved, values, [0], StoppingRule.exactly(steps), noise)
        return np.vdot(importance, values)

    with (
        mock.patch.object(tape, "_TAPE_BYTES", tape_bytes),
        mock.patch.object(Automaton, "steps_per_call", steps_per_call),
    ):
        recorded = tape.Tape(automaton, steps, np.float64, lambda: None)
    recorded.forward(weights, automaton.rings[0], start, noise)
    grad_weights, grad_start = recorded.backward(0, importance)
    found = grad_weights @ weights_direction + np.vdot(grad_start, start_direction)
    assert found == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, 1e-5, 1e-6)
