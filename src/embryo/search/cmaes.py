"""CMA-ES (Hansen, 2016), by pycma: its options, and the limits on what it is asked to search.

It samples each generation from a Gaussian, and adapts that Gaussian's mean, step size and
covariance matrix to the best samples, the *parents*. A *diagonal* matrix scales each weight alone,
which is far cheaper than a *full* one.

This file relies on some of pycma's internals: how it imports optional libraries, and the
attributes `adapt_sigma`, `sm` and `sp` of a strategy. So pyproject.toml caps its version, and
tests/test_cmaes.py checks each of them.
"""

import contextlib
import functools
import importlib
import math
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from embryo.errors import InputError, short_repr
from embryo.search.ask_and_tell import AskAndTell
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox
from embryo.search.optimiser import Attempt

_FULL_COVARIANCE_UP_TO = 1000  # weights; with more, a full matrix costs more than it gains
# From 300 weights, pycma spends two samples on its two-point adaptation of the step size (TPA),
# and in a small population one on a mirrored sample. At least one more has to be random.
_SMALLEST_TWO_POINT_POPULATION = 4
# The share of the covariance matrix that a generation replaces. Near 1, the matrix turns singular.
_FASTEST_LEARNING_RATE = 0.5
# pycma holds some ten copies of a population (pymoo, 17) and eight of a full covariance matrix,
# so a search at either of these limits takes about 1 GB.
MAX_POPULATION_WEIGHTS = 10_000_000
MAX_FULL_COVARIANCE_WEIGHTS = 4000


def default_population(size: int) -> int:
    """Hansen's rule, for points of this length."""
    return 4 + int(3 * math.log(size))


def check_size(weights: int, population: int | None, settings: CmaesSettings) -> None:
    """Refuse a search that would not fit in memory.

    `population` defaults to that of the settings, or else to CMA-ES's usual one. For NSGA-II, which
    has no covariance matrix, pass its population and `CmaesSettings()`.
    """
    population = population or settings.population or default_population(weights)
    if population * weights > MAX_POPULATION_WEIGHTS:
        raise InputError(
            f"a population of {population:,} times {weights:,} weights is over the limit of "
            f"{MAX_POPULATION_WEIGHTS:,}; lower population, hidden, states or chemicals"
        )
    always_diagonal = _diagonal_generations(settings, weights, population) is True
    if weights > MAX_FULL_COVARIANCE_WEIGHTS and not always_diagonal:
        raise InputError(
            f"diagonal_generations asks for a full covariance matrix of {weights:,} weights, over "
            f"the limit of {MAX_FULL_COVARIANCE_WEIGHTS:,}; set it to 1, or leave it out"
        )


class CmaEs(AskAndTell):
    """One run of CMA-ES from the attempt's point. It is done when it has converged.

    `steps` are the first step sizes: one number, or several that are repeated over the weights.
    """

    changing = *AskAndTell.changing, "_start", "_steps", "_population"

    def __init__(
        self,
        attempt: Attempt[BlackBox],
        steps: ArrayLike,
        population: int,
        settings: CmaesSettings,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(attempt.objective, rng)
        self._start = attempt.point
        self._steps = np.resize(steps, attempt.objective.size)
        self._population = population
        self._settings = settings

    @functools.cached_property
    def _es(self) -> Any:
        """pycma's evolution strategy, with a random generator of its own."""
        rng = np.random.default_rng(self.seed)
        steps = self._steps
        options = _options(self._settings, len(steps), self._population)
        options["randn"] = lambda *shape: rng.standard_normal(shape)
        if np.ptp(steps):
            options["CMA_stds"] = steps / steps.max()
        es = _pycma().CMAEvolutionStrategy(self._start, steps.max(), options)
        # Turn off a check that only warns, since it draws from NumPy's global random generator.
        es.adapt_sigma.check_consistency = lambda _: None
        return es

    def ask(self) -> np.ndarray:
        with _calling_pycma(self._settings):
            self._asked = self._es.ask()
            points = np.array(self._asked)
            if not np.isfinite(points).all():
                raise FloatingPointError("its samples are not finite")
        return points

    def tell(self, scores: np.ndarray) -> None:
        combined = self.objective.combined(scores)
        with _calling_pycma(self._settings):
            sampler = self._es.sm
            self._es.tell(self._asked, combined.tolist())
            if self._es.sm is not sampler:
                # On switching to the full matrix, pycma builds a sampler without our options, so
                # set them again.
                self._es.sm.randn = self._es.opts["randn"]
                self._es.sm.lazy_update_gap = self._es.opts["updatecovwait"]
            # Equal scores mean a plateau, such as no embryo settling, and not convergence.
            self.done = bool(np.ptp(combined) and self._es.stop())


@contextlib.contextmanager
def _calling_pycma(settings: CmaesSettings) -> Iterator[None]:
    """Silence pycma's warnings. A failure becomes an `InputError` that names changed settings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ArithmeticError, AssertionError, RuntimeError, ValueError) as error:
        usual = asdict(CmaesSettings())
        changed = [key for key, value in asdict(settings).items() if value != usual[key]]
        advice = f"; try less extreme values of {', '.join(changed)}" if changed else ""
        raise InputError(f"CMA-ES broke down with {short_repr(str(error))}{advice}") from error


@functools.cache
def _pycma() -> Any:
    """Import pycma without two optional libraries that no search uses.

    They would take some 40% of the time until a run's first generation, and pycma has no option to
    leave them out. Python refuses to import a name that `sys.modules` maps to None, and pycma then
    does without.
    """
    optional = [name for name in ("scipy.stats", "matplotlib.pyplot") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(optional))  # type: ignore[arg-type]
    try:
        return importlib.import_module("cma")
    finally:
        for name in optional:
            sys.modules.pop(name, None)


def _diagonal_generations(settings: CmaesSettings, size: int, population: int) -> float | bool:
    """For how many generations the covariance matrix is diagonal. True means for ever."""
    generations = settings.diagonal_generations
    if generations is None:
        return size > _FULL_COVARIANCE_UP_TO
    if generations < 0:  # c-cmaes's rule of thumb
        return 2 + 100 * size / math.sqrt(population)
    return True if generations == 1 else generations


def _options(settings: CmaesSettings, size: int, population: int) -> dict[str, Any]:
    """The settings as pycma's options.

    pycma evaluates options that are strings, so no option may hold a user's text.
    """
    diagonal = _diagonal_generations(settings, size, population)
    options = _recombination(settings, population) | {
        "popsize": population,
        "seed": np.nan,  # leaves NumPy's global generator alone
        "signals_filename": "",
        "verbose": -10,
    }
    factor = settings.covariance_factor
    if factor > 1:
        fastest = _FASTEST_LEARNING_RATE / _learning_rate(options, size, bool(diagonal))
        factor = min(factor, max(fastest, 1))
    # Decomposing the matrix is costly, so it waits until the covariance has moved by about 1%.
    usual_wait = size**2 / (50 * population + 200) / max(factor, 1)
    options |= {
        "CMA_diagonal": diagonal,
        "CMA_on": factor,
        "CSA_dampfac": settings.damping_factor,
        "updatecovwait": settings.decompose_every or usual_wait,
        # The active update (negative weights) is off if decompositions are rarer than usual. With
        # a stale decomposition, it can make a variance negative.
        "CMA_active": (settings.decompose_every or 0) <= max(usual_wait, 1),
        "tolfun": settings.tol_fun,
        "tolfunhist": settings.tol_fun_hist,
        "tolx": settings.tol_x,
        "tolfacupx": settings.tol_up_x,
        # Budgets and stalling are the tracker's to judge.
        "maxiter": np.inf,
        "tolflatfitness": np.inf,
        "tolstagnation": 0,
        "tolxstagnation": False,
    }
    if settings.min_step_sizes:
        options["minstd"] = np.resize(settings.min_step_sizes, size)
    if population < _SMALLEST_TWO_POINT_POPULATION:
        options["AdaptSigma"] = _pycma().sigma_adaptation.CMAAdaptSigmaCSA
    return options


def _recombination(settings: CmaesSettings, population: int) -> dict[str, Any]:
    """The options that say how much each sample, by rank, counts toward the next mean."""
    parents = min(settings.parents or population // 2, population - 1)
    if settings.recombination == "log":
        return {"CMA_mu": parents if settings.parents else None}
    if settings.recombination == "lin":
        weights = [float(weight) for weight in range(parents, 0, -1)]
    else:
        weights = [1.0] * parents
    return {"CMA_recombination_weights": weights + [0.0] * (population - parents)}


def _learning_rate(options: dict[str, Any], size: int, diagonal: bool) -> float:
    """pycma's learning rate for the covariance: that of the rank-one plus the rank-mu update.

    If `diagonal`, return the larger of the rates for a full and for a diagonal matrix.
    """
    cheap = options | {"CMA_diagonal": True}  # builds no matrix, but works out both kinds of rate
    rates = _pycma().CMAEvolutionStrategy(np.zeros(size), 1, cheap).sp
    full_rate = rates.c1 + rates.cmu
    if diagonal:
        return max(full_rate, rates.c1_sep + rates.cmu_sep)
    return full_rate
