"""CMA-ES under unusual settings, and what it assumes of pycma's internals."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from embryo.errors import InputError
from embryo.search.cmaes import CmaEs, _learning_rate, _options, check_size, default_population
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.optimiser import Attempt

TWO_POINT_SIZE = 310  # from 300 weights, pycma adapts the step size in another way


def strategy_for(size, **options):
    settings = CmaesSettings(**options)
    objective = SimpleNamespace(size=size, goals=1, combined=lambda scores: scores[:, 0])
    attempt = Attempt("", objective, np.resize(settings.initial_x or 1.0, size))
    population = settings.population or default_population(size)
    rng = np.random.default_rng(1)
    return CmaEs(attempt, settings.step_sizes or 0.3, population, settings, rng)


def evolve(size, generations=12, **options):
    return advance(strategy_for(size, **options), generations)


def advance(strategy, generations):
    """The last generation on a sphere."""
    for _ in range(generations):
        points = strategy.ask()
        strategy.tell((points**2).sum(1, keepdims=True))
    return points


@pytest.mark.parametrize("size", [10, TWO_POINT_SIZE])
@pytest.mark.parametrize("options", [
    {}, {"diagonal_generations": 5}, {"diagonal_generations": 0.5}, {"diagonal_generations": 1},
    {"population": 4},
])  # fmt: skip
def test_the_seed_decides_and_the_global_generator_is_left_alone(size, options):
    found = []
    for seed in 1, 2:
        np.random.seed(seed)
        found.append(evolve(size, **options))
        assert np.random.random() == np.random.RandomState(seed).random()
    assert np.array_equal(*found)


def test_minus_one_diagonal_generations_follow_the_size():
    assert _options(CmaesSettings(diagonal_generations=-1), 30, 25)["CMA_diagonal"] == 602


@pytest.mark.parametrize("population", [2, 3])
def test_the_smallest_populations_search_a_large_network(population):
    early, late = (evolve(TWO_POINT_SIZE, n, population=population) for n in (3, 12))
    assert np.linalg.matrix_rank(np.vstack([early, late]) - 1) > 3  # not along one line


@pytest.mark.parametrize("size", [3, 30])
@pytest.mark.parametrize("diagonal", [0, 1, 5])
@pytest.mark.parametrize("factor", [0, 10, 200, 1e300])
def test_any_covariance_factor_works(size, diagonal, factor):
    points = evolve(size, 30, covariance_factor=factor, diagonal_generations=diagonal)
    assert (points**2).mean() < 1


def test_a_breakdown_names_the_settings():
    with pytest.raises(InputError, match="less extreme values of initial_x, step_sizes, parents"):
        evolve(TWO_POINT_SIZE, initial_x=(1e6,), step_sizes=(1e-12,), parents=1)


@pytest.mark.parametrize(("weights", "population", "settings", "message"), [
    (1_845_255, None, CmaesSettings(), "a population of 47 times 1,845,255 weights"),
    (1001, None, CmaesSettings(population=10_000), "lower population"),
    (200_000, 64, CmaesSettings(), "a population of 64"),
    (4001, None, CmaesSettings(diagonal_generations=0), "diagonal_generations"),
    (4001, None, CmaesSettings(diagonal_generations=5), "diagonal_generations"),
])  # fmt: skip
def test_what_would_not_fit_in_memory_is_refused(weights, population, settings, message):
    with pytest.raises(InputError, match=message):
        check_size(weights, population, settings)


def test_what_fits_is_not():
    check_size(200_000, None, CmaesSettings())
    check_size(200_000, 50, CmaesSettings(diagonal_generations=1))
    check_size(4000, None, CmaesSettings(diagonal_generations=0))


QUICK_IMPORT = """
import sys
from embryo.search.cmaes import _pycma

_pycma().CMAEvolutionStrategy([0, 0], 1, {"verbose": -10}).ask()
assert not {"scipy.stats", "matplotlib.pyplot"} & sys.modules.keys()
import matplotlib.pyplot, scipy.stats
"""


def test_pycma_loads_without_its_optional_libraries_and_leaves_them_importable():
    subprocess.run([sys.executable, "-c", QUICK_IMPORT], check=True)


def test_the_consistency_check_is_what_draws_on_the_global_generator():
    strategy = strategy_for(TWO_POINT_SIZE)
    advance(strategy, 1)
    del strategy._es.adapt_sigma.check_consistency  # pycma's own is back
    np.random.seed(1)
    advance(strategy, 11)
    assert np.random.random() != np.random.RandomState(1).random()


def test_the_sampler_of_the_full_matrix_keeps_our_generator_and_our_wait():
    strategy = strategy_for(10, diagonal_generations=2, decompose_every=5)
    advance(strategy, 1)
    diagonal = strategy._es.sm
    advance(strategy, 3)
    full = strategy._es.sm
    assert full is not diagonal
    assert full.randn is strategy._es.opts["randn"]
    before = full.count_eigen
    advance(strategy, 20)
    assert 3 <= full.count_eigen - before <= 5


def test_the_learning_rates_are_those_of_the_literature():
    size = 100
    options = _options(CmaesSettings(recombination="equal"), size, 20)
    parents = 10
    rank_one = 2 / ((size + 1.3) ** 2 + parents)
    rank_mu = 2 * (parents - 2 + 1 / parents) / ((size + 2) ** 2 + parents)
    full = _learning_rate(options, size, diagonal=False)
    assert full == pytest.approx(rank_one + rank_mu, rel=0.1)
    assert 10 * full < _learning_rate(options, size, diagonal=True) < 1
