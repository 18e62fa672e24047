"""CMA-ES, by pycma."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from embryo.cellular.objectives.base import Sampled
from embryo.search.tracker import Attempt, Tracker
from embryo.settings import Cmaes

_FULL_COVARIANCE_UP_TO = 1000  # weights; beyond, the matrix costs more than it can learn


def default_population(size: int) -> int:
    return 4 + int(3 * math.log(size))


class Strategy:
    """One run of CMA-ES from an attempt's start point. `advance` takes a generation."""

    def __init__(
        self,
        attempt: Attempt[Sampled],
        steps: ArrayLike,
        population: int,
        settings: Cmaes,
        rng: np.random.Generator,
    ) -> None:
        self._attempt, size = attempt, attempt.objective.size
        steps = np.resize(steps, size)
        # Numbers only: pycma evaluates any option that is text.
        options = _options(settings, size, population) | {
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leaves NumPy's global generator alone
            "signals_filename": "",
            "verbose": -10,
        }
        if np.ptp(steps):
            options["CMA_stds"] = steps / steps.max()
        with warnings.catch_warnings(action="ignore"):
            import cma

            self._es = cma.CMAEvolutionStrategy(attempt.point, steps.max(), options)

    def advance(self, tracker: Tracker) -> bool:
        """Sample, score and learn. Return whether the strategy has converged."""
        samples = self._es.ask()
        points = np.array(samples[: tracker.allow(len(samples))])
        scores = self._attempt.objective(points)
        best = scores.argmin()
        tracker.record(self._attempt, points[best], float(scores[best]), len(points))
        with warnings.catch_warnings(action="ignore"):
            self._es.tell(samples, scores.tolist())
            # Equal scores mean a plateau, such as no embryo settling, and not convergence.
            return bool(np.ptp(scores) and self._es.stop())


def _options(settings: Cmaes, size: int, population: int) -> dict[str, Any]:
    diagonal = settings.diagonal_generations
    lazy = size**2 / (50 * population + 200)  # generations in which the covariance moves by 1%
    options: dict[str, Any] = {
        "popsize": population,
        "CMA_diagonal": size > _FULL_COVARIANCE_UP_TO
        if diagonal is None
        else diagonal == 1 or diagonal,
        "CMA_on": settings.covariance_factor,
        "CSA_dampfac": settings.damping_factor,
        "updatecovwait": settings.decompose_every or lazy,
        "tolfun": settings.tol_fun,
        "tolfunhist": settings.tol_fun_hist,
        "tolx": settings.tol_x,
        "tolfacupx": settings.tol_up_x,
        "maxiter": np.inf,
        "tolflatfitness": np.inf,
        "tolstagnation": 0,
        "tolxstagnation": False,
    }
    if settings.min_step_sizes:
        options["minstd"] = np.resize(settings.min_step_sizes, size)
    parents = min(settings.parents or population // 2, population - 1)
    if settings.recombination == "log":
        options["CMA_mu"] = parents if settings.parents else None
    else:
        shares = range(parents, 0, -1) if settings.recombination == "lin" else [1] * parents
        options["CMA_recombination_weights"] = [
            *map(float, shares),
            *[0.0] * (population - parents),
        ]
    return options
