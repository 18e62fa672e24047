"""The library's classes."""

import numpy as np
import pytest
from conftest import BANDS

import embryo
from embryo import MLP, Embryo, FixedMonitor, InputError, fitness
from embryo.models.cellular.development.simulator import Simulator


def test_the_published_network_has_111_weights():
    assert MLP().size == 111
    with pytest.raises(InputError, match="expected 111 weights, found 5"):
        MLP().with_genome(np.zeros(5))


def test_a_blinker_with_steady_energy_has_not_settled():
    mlp, genome = MLP(), np.zeros(111)
    hidden, outputs = mlp.layers(genome)
    hidden[0, 1], outputs[0, 1] = 3, -3  # the state flips its sign
    blinker = Embryo(4, 4, mlp.with_genome(genome), max_steps=200)
    blinker.states[:] = 1
    assert not blinker.develop()
    assert np.std(blinker.energies[-8:]) < 1e-10
    for dtype in np.float32, np.float64:
        rule, start = blinker.monitor.rule(16, dtype), blinker.values.reshape(3, 16)
        assert not Simulator(blinker.automaton, dtype).grow(genome[None], rule, start).settled


def test_a_fixed_monitor_takes_its_steps():
    body = Embryo(3, 3, monitor=FixedMonitor(17))
    assert body.develop()
    assert body.steps == 17


def test_start_values():
    assert (Embryo(3, 2, start="ones").values == 1).all()
    ramp = Embryo(5, 5, start="ramp").values
    assert ramp[0, 2].tolist() == ramp[2, :, 2].tolist() == [0, 0.5, 1, 0.5, 0]
    first, same, other = (Embryo(start="random", model_seed=seed).values for seed in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)
    assert 0 < first.min() < 0.01 < 0.99 < first.max() < 1


def test_cells_are_live_views():
    body = Embryo(4, 3)
    cell = body.cells[6]
    assert (len(body.cells), cell.x, cell.y, cell.size) == (12, 2, 1, 1)
    cell.chemicals[:] = 0.5
    assert body.values[:, 1, 2].tolist() == [0, 0.5, 0.5]
    assert body.energy == 0.5
    assert [(n.x, n.y) for n in body.cells[-1].neighbours] == [(3, 1), (2, 2)]
    assert cell.colour == body.picture()[1, 2]


def test_noise_is_gaussian_and_seeded():
    one, two = Embryo(), Embryo()
    one.add_noise(2.0, seed=3)
    two.add_noise(2.0, seed=3)
    assert np.array_equal(one.values, two.values)
    assert one.values.std() == pytest.approx(2, rel=0.05)


def test_a_loaded_embryo_grows_and_heals(grown):
    body = embryo.load(grown.folder)
    assert body.develop()
    assert body.steps == grown.targets[0].steps
    for hurt in lambda: body.add_noise(1.0, seed=0), lambda: body.wipe(2, 2, 8, 6):
        hurt()
        assert not body.settled
        assert abs(body.picture() - BANDS).max() > 0.2
        assert body.develop()
        assert abs(body.picture() - BANDS).max() < 0.1


def test_settings_are_checked():
    with pytest.raises(InputError, match="width must be a whole number from 1 to 512, not 0"):
        Embryo(0, 4)
    with pytest.raises(InputError, match="did you mean 'diffuse'"):
        Embryo(difuse=False)


def test_errors_and_their_combinations():
    target = np.array([[0, 1, 0.25]])
    assert fitness.colour_error(target, np.array([[1, 0, 1]])) == 1
    assert fitness.colour_error(target, np.array([[0.5, 1, 0.25]])) == pytest.approx(0.25 / 2.5625)
    assert fitness.with_step_penalty(0.1, 512, 1024) == pytest.approx(0.125)
    scores = np.array([0.1, 0.4])
    combined = [fitness.combine(scores, how) for how in ("mean", "worst", "funnel")]
    assert combined == pytest.approx([0.25, 0.4, 0.55])
