"""A user's own controller, monitor and fitness."""

import numpy as np
import pytest
from conftest import BANDS

import embryo
from embryo import MLP, Controller, Embryo, EnergyMonitor, InputError, Monitor

FIVE = embryo.FixedMonitor(5)


class Linear(Controller):
    @property
    def reaction_size(self):
        return self.outputs * (1 + self.inputs)

    def react(self, inputs, chemicals):
        weights = self.weights.reshape(self.outputs, -1)
        return np.tanh(weights[:, :1] + weights[:, 1:] @ inputs)


class Quiet(Monitor):
    def settled(self, embryo):
        return embryo.change < 1e-3


def test_a_controller_of_ones_own_is_evolved_saved_and_loaded():
    edge = np.pad(np.ones((4, 4)), ((0, 0), (1, 0)))
    result = embryo.optimize(edge, controller=Linear(), seed=1, evaluations=1500, output="run")
    assert result.plan.stages == "growing"
    assert len(result.genome) == 34
    assert result.targets[0].error < 0.05  # a flat picture has 0.16
    body = embryo.load("run", controller=Linear())
    body.develop()
    assert np.array_equal(body.picture(), result.embryo().picture())
    with pytest.raises(InputError, match="custom controller"):
        embryo.load("run")


def test_a_subclass_of_the_mlp_gets_its_own_reaction():
    calls = []

    class Watched(MLP):
        def react(self, inputs, chemicals):
            calls.append(inputs.shape)
            return super().react(inputs, chemicals)

    genome = np.random.default_rng(0).normal(0, 0.3, MLP(signals=2).size)
    grids = [Embryo(7, 5, kind(signals=2).with_genome(genome), FIVE) for kind in (MLP, Watched)]
    for body in grids:
        body.develop()
    assert calls == [(11, 35)] * 5
    np.testing.assert_allclose(grids[0].values, grids[1].values, atol=1e-13)


def test_a_monitor_of_ones_own_decides_the_steps():
    result = embryo.optimize(BANDS, monitor=Quiet(), seed=1)
    assert result.solved
    body = result.embryo()
    assert body.steps == result.targets[0].steps
    assert 1e-5 < body.change < 1e-3


def test_a_subclass_of_a_built_in_monitor_is_not_bypassed():
    class Hasty(EnergyMonitor):
        def settled(self, embryo):
            return embryo.steps == 3

    result = embryo.optimize(BANDS, monitor=Hasty(), stages="direct", seed=1, evaluations=20)
    assert result.targets[0].steps == 3


def test_a_fitness_of_ones_own_steers_the_search():
    def negative(target, picture):
        assert target.shape == picture.shape == BANDS.shape
        return np.square(1 - target - picture).sum()

    result = embryo.optimize(BANDS, fitness=negative, seed=1, stop_fitness=0.03)
    assert abs(result.embryo().picture() - (1 - BANDS)).max() < 0.2
    with pytest.raises(InputError, match="fitness must return"):
        embryo.optimize(BANDS, fitness=lambda target, picture: np.nan)
