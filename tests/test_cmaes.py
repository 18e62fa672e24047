"""CMA-ES under unusual settings."""

from types import SimpleNamespace

import numpy as np
import pytest

from embryo.errors import InputError
from embryo.search.cmaes import CmaEs, _options, check_size, default_population
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.optimiser import Attempt

TWO_POINT_SIZE = 310  # from 300 weights, pycma adapts the step size in another way


def evolve(size, generations=12, **options):
    """The last generation on a sphere."""
    settings = CmaesSettings(**options)
    objective = SimpleNamespace(size=size, goals=1, combined=lambda scores: scores[:, 0])
    attempt = Attempt("", objective, np.resize(settings.initial_x or 1.0, size))
    population = settings.population or default_population(size)
    rng = np.random.default_rng(1)
    strategy = CmaEs(attempt, settings.step_sizes or 0.3, population, settings, rng)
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
