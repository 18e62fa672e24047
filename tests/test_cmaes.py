"""CMA-ES under unusual settings."""

from types import SimpleNamespace

import numpy as np
import pytest

from embryo.search.cmaes import Strategy, _options, default_population
from embryo.search.optimiser import Attempt
from embryo.settings.cellular import Cmaes

TWO_POINT_SIZE = 310  # from 300 weights, pycma adapts the step size in another way


def evolve(size, generations=12, **options):
    """The last generation on a sphere."""
    settings = Cmaes(**options)
    objective = SimpleNamespace(size=size, goals=1, combined=lambda scores: scores[:, 0])
    attempt = Attempt("", objective, np.resize(settings.initial_x or 1.0, size))
    population = settings.population or default_population(size)
    rng = np.random.default_rng(1)
    strategy = Strategy(attempt, settings.step_sizes or 0.3, population, settings, rng)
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
    assert _options(Cmaes(diagonal_generations=-1), 30, 25)["CMA_diagonal"] == 602
