"""The compiled kernels against the plain reference."""

import os
import subprocess
import sys

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.development.networks import run_layers
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.settings import CellularConfig
from embryo.workers import Workers

models = st.builds(
    CellularConfig,
    width=st.integers(1, 70),
    height=st.integers(1, 20),
    states=st.integers(0, 5),
    chemicals=st.integers(1, 4),
    hidden=st.integers(1, 11) | st.tuples(*[st.integers(1, 6)] * 2),
    channels=st.sampled_from([1, 3]),
    targets=st.integers(1, 3),
    diffuse=st.booleans(),
    signal=st.sampled_from(["input", "scaling", "alternation", "cutting"]),
    border=st.sampled_from(["signal", "signal", "ones"]),
)
seeds = st.integers(0, 2**32)


@given(models, seeds)
def test_kernels_follow_the_equations(config, seed):
    automaton, rng = Automaton.of(config), np.random.default_rng(seed)
    genomes = rng.normal(0, 0.4, (2, automaton.controller.size))
    start = rng.normal(size=(config.states + config.chemicals, config.height, config.width))
    expected = [
        [reference.develop(config, genome, 3, j, start) for j in range(config.targets)]
        for genome in genomes
    ]
    for dtype, tolerance in (np.float64, 1e-12), (np.float32, 2e-3):
        growth = Simulator(automaton, dtype).grow(
            genomes, StoppingRule.exactly(3), start.reshape(len(start), -1)
        )
        np.testing.assert_allclose(growth.values.ravel(), np.ravel(expected), atol=tolerance)


@given(models, seeds)
def test_an_embryo_follows_the_equations(config, seed):
    automaton = Automaton.of(config)
    genome = np.random.default_rng(seed).normal(0, 0.4, automaton.controller.size)
    embryo = Embryo.of(automaton, genome)
    embryo.target = config.targets - 1
    for _ in range(3):
        embryo.step()
    values = reference.develop(config, genome, 3, config.targets - 1)
    np.testing.assert_allclose(embryo.values, values, atol=1e-12)
    np.testing.assert_allclose(
        embryo.picture(), reference.picture(config, genome, values), atol=1e-12
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 6e-5), (np.float64, 3e-15)])
def test_tanh_has_a_small_relative_error_everywhere(dtype, tolerance):
    x = np.concatenate([np.geomspace(1e-15, 1e6, 5000), -np.linspace(0, 20, 5000)]).astype(dtype)
    through_one_neuron = np.array([[0, 1, 0, 1]], dtype)
    found = run_layers(through_one_neuron, [1, 1, 1], x[None])[0, 0]
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=tolerance)


@given(seeds, st.integers(1, 9))
def test_the_compiled_monitor_stops_where_the_library_does(seed, window):
    automaton = Automaton.of(CellularConfig(width=9, height=7, window=window, max_steps=120))
    genome = np.random.default_rng(seed).normal(0, 0.3, 111)
    growth = Simulator(automaton).grow(genome[None], automaton.monitor.rule(63, np.float64))
    embryo = Embryo.of(automaton, genome)
    assert (embryo.develop(), embryo.steps) == (growth.settled.item(), growth.steps.item())


def test_threads_do_not_change_a_bit():
    automaton = Automaton.of(CellularConfig(width=33, height=20))
    genomes = np.random.default_rng(0).normal(0, 0.3, (30, 111))
    rule = automaton.monitor.rule(automaton.cells, np.float32)
    one, three = (Simulator(automaton, np.float32, Workers(n)).grow(genomes, rule) for n in (1, 3))
    assert all(map(np.array_equal, one, three, strict=True))


def test_kernels_are_right_on_a_cpu_without_wide_vectors(tmp_path):
    test = f"{__file__}::test_kernels_follow_the_equations"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-n0", test], env=os.environ | generic, check=True
    )
