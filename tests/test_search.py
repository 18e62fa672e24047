"""Searches, their budgets and their seeds."""

import itertools
import multiprocessing
import os

import numpy as np
import pytest
import reference
from conftest import BANDS, NOISE

import embryo
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import run_layers
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.cores import grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.settings import CellularConfig

STAGES = ["scaffold", "growing", "direct"]
TRICOLOUR = np.repeat([[[0, 0.3, 0.6]] * 3 + [[1, 1, 1]] * 3 + [[0.9, 0.2, 0.2]] * 3], 5, 0)


@pytest.mark.parametrize(
    ("target", "stages"), [(BANDS, "scaffold"), (TRICOLOUR, "scaffold"), (BANDS, "growing")]
)
def test_the_reported_error_is_that_of_an_independent_replay(target, stages):
    result = embryo.optimize(target, search="cmaes", stages=stages, seed=1)
    config, genome = result.embryo().automaton.config, result.genome
    values = reference.develop(config, genome, 1024)
    error = reference.colour_error(target, reference.picture(config, genome, values))
    assert (result.solved, result.stop) == (True, "reproduced")
    assert result.targets[0].error == pytest.approx(error, abs=1e-8)
    assert error < 0.01
    assert abs(reference.step(config, genome, values) - values).max() < 1e-8
    assert result.fitness == pytest.approx(
        error * (1 + (result.targets[0].steps / 1024) ** 2), abs=1e-8
    )


@pytest.mark.parametrize("config", [
    CellularConfig(width=9, height=14),
    CellularConfig(width=6, height=5, states=2, chemicals=5, hidden=(9, 7), channels=3, targets=2),
    CellularConfig(width=7, height=7, targets=3, signal="cutting", start="random"),
    CellularConfig(width=7, height=7, monitor="fixed"),
])  # fmt: skip
def test_a_readout_predicts_what_its_genome_grows(config):
    automaton = Automaton.of(config)
    problem = Problem(automaton, np.zeros((config.targets, config.channels, automaton.cells)))
    scaffold = ReadoutFitness(problem, grown_scaffold(problem)).readouts
    readout = np.random.default_rng(0).normal(0, 0.5, scaffold.size)
    drives = run_layers(readout[None], scaffold.widths, scaffold.features)[0]
    body = embryo.Embryo.of(automaton, scaffold.genome(readout))
    body.target = config.targets - 1
    assert body.develop()
    grown = body.picture().reshape(automaton.cells, -1).T
    np.testing.assert_allclose(grown, (1 + np.tanh(drives[:, -automaton.cells :])) / 2, atol=1e-6)


@pytest.mark.parametrize("stages", STAGES)
def test_a_seed_fixes_the_genome_whatever_the_threads(stages):
    target = np.kron(NOISE, np.ones((2, 2), np.uint8))
    runs = [(0, 1), (0, 2), (1, 2), (-1, 2)]
    zero, again, one, minus_one = (
        embryo.optimize(
            target, search="cmaes", stages=stages, seed=seed, threads=n, evaluations=400
        ).genome
        for seed, n in runs
    )
    assert np.array_equal(zero, again)
    assert not any(
        np.array_equal(a, b) for a, b in itertools.combinations([zero, one, minus_one], 2)
    )


def test_a_library_call_leaves_no_trace(tmp_path):
    (tmp_path / "cma_signals.in").write_text("{'timeout': 0, 'maxiter': 1}")
    np.random.seed(5)
    result = embryo.optimize(NOISE, search="cmaes", stages="direct", evaluations=100)
    assert result.stop == "evaluations"
    assert np.random.random() == np.random.RandomState(5).random()
    assert os.listdir() == ["cma_signals.in"]


@pytest.mark.parametrize("stages", STAGES)
@pytest.mark.parametrize("budget", [1, 250])
def test_a_budget_is_never_exceeded(stages, budget):
    result = embryo.optimize(
        NOISE, search="cmaes", stages=stages, population=100, evaluations=budget
    )
    assert (result.evaluations, result.stop) == (budget, "evaluations")


def test_other_reasons_to_stop():
    assert embryo.optimize(NOISE, generations=3).generations == 3
    assert embryo.optimize(NOISE, search="cmaes", time_limit=0.05).stop == "time_limit"
    result = embryo.optimize(BANDS, stop_fitness=0.05, seed=1)
    assert result.stop == "stop_fitness"
    assert result.fitness <= 0.05
    result = embryo.optimize(NOISE, search="cmaes", stages="scaffold", hidden=3, seed=1)
    assert (result.stop, result.solved) == ("stalled", False)


def test_the_search_goes_on_while_every_genome_scores_1():
    scores = []
    result = embryo.optimize(
        BANDS,
        search="cmaes",
        stages="direct",
        max_steps=8,
        generations=40,
        seed=1,
        progress=lambda progress: scores.append(progress.score),
    )
    assert (scores, result.stop) == ([1] * 40, "generations")


def test_ctrl_c_returns_the_best_so_far():
    seen = []

    def interrupt(progress):
        seen.append(progress.best.fitness)
        if progress.generation == 5:
            raise KeyboardInterrupt

    result = embryo.optimize(NOISE, progress=interrupt, seed=1)
    assert result.stop == "interrupted"
    assert result.fitness <= min(seen)


def test_the_start_and_step_sizes_repeat_to_fill_the_genome():
    settings = {"initial_x": [0.1, -0.2], "step_sizes": [1e-9, 1e-8]}
    result = embryo.optimize(BANDS, search="cmaes", stages="direct", generations=1, **settings)
    np.testing.assert_allclose(result.genome, np.resize([0.1, -0.2], 111), atol=1e-6)


@pytest.mark.parametrize("settings", [
    {"recombination": "lin", "parents": 4}, {"recombination": "equal"}, {"parents": 3},
    {"population": 2}, {"population": 3, "recombination": "equal"},
    {"population": 10, "parents": 9},
    {"diagonal_generations": 1}, {"diagonal_generations": 5}, {"min_step_sizes": [0.05]},
    {"typical_x": 0.01}, {"damping_factor": 0.5, "covariance_factor": 2, "decompose_every": 5},
])  # fmt: skip
def test_cmaes_settings_reach_pycma(settings):
    common = {
        "search": "cmaes",
        "stages": "direct",
        "generations": 12,
        "seed": 1,
        "step_sizes": 0.02,
    }
    plain, changed = (embryo.optimize(BANDS, **common | extra) for extra in ({}, settings))
    assert changed.stop == "generations"
    assert not np.array_equal(plain.genome, changed.genome)


def _threaded_run(seed):
    return embryo.optimize(
        np.kron(BANDS, np.ones((3, 3))), stages="direct", generations=2, threads=2, seed=seed
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_run_after_a_threaded_search():
    here = _threaded_run(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        there = pool.apply_async(_threaded_run, [1]).get(timeout=60)
    assert np.array_equal(here.genome, there.genome)


def test_a_time_limit_that_is_not_reached_leaves_the_seed_its_genome():
    common = {"seed": 1, "stop_fitness": 1e-3}
    unlimited = embryo.optimize(NOISE, evaluations=10**6, **common)
    assert np.array_equal(unlimited.genome, embryo.optimize(NOISE, time_limit=600, **common).genome)
