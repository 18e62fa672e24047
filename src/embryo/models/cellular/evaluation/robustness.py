"""How much damage a genome survives.

A *dose* is one strength of one kind of damage: Gaussian noise, or the wipe of a random rectangle.
"""

import math
from collections.abc import Callable

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.trials import trials_of
from embryo.settings.values import Entry, Seed, Trials, convert
from embryo.viewer.robustness import Dose, Robustness
from embryo.workers import Workers, available_cores

SIGMAS = 0.01, 0.1, 0.3, 1.0, 3.0, 10.0  # from slight, to far beyond the range of the values
AREAS = 0.05, 0.1, 0.25, 0.5, 0.75, 1.0  # the shares of the picture that are wiped

# By default, a dose gets as many trials as are affordable. More give a finer share of recoveries.
_AFFORDABLE = 1.5e9  # weights times cells times steps
_FEWEST_TRIALS = 2  # for each target
_MOST_TRIALS = 40  # over all targets
_BATCH_VALUES = 1 << 22  # trials run in batches of about so many values, to save memory


def robustness(embryo: Embryo, trials: int | None = None, seed: int = 0) -> Robustness:
    """Grow the embryo's genome, and give it each dose `trials` times for each target.

    A trial recovers if it settles again, on a picture that would count as solved if the undamaged
    one were the target. By default a dose gets about 40 trials over all targets, and fewer if the
    genome is costly. An embryo in its structure phase is first stepped to the end of that phase.
    """
    while embryo.shaping:
        embryo.step()
    automaton = embryo.automaton
    config = automaton.config
    genome = embryo.controller.genome
    rng = np.random.default_rng(convert("seed", Entry(seed), Seed))
    workers = Workers(available_cores())
    no_targets = np.zeros((config.targets, config.channels, config.width * config.height))
    problem = Problem(automaton, no_targets, workers=workers)
    replay = trials_of(problem, genome)
    values = replay.grown.values[0]
    pictures = problem.pictures(genome[None], replay.grown.values)
    limits = fitness.solved_limit(pictures[0])
    most = math.ceil(_MOST_TRIALS / config.targets)
    usual = np.clip(_AFFORDABLE / replay.cost, _FEWEST_TRIALS, most)
    count = convert("trials", Entry(int(usual) if trials is None else trials), Trials)
    batch = max(_BATCH_VALUES // values.size, _FEWEST_TRIALS)

    def noisy(sigma: float) -> np.ndarray:
        return rng.normal(values, sigma)

    def wiped(area: float) -> np.ndarray:
        return values * ~automaton.random_region(area, rng)

    def dose(damaged: Callable[[float], np.ndarray], level: float) -> Dose:
        steps: list[int] = []  # of each trial that recovers
        for first in range(0, count, batch):
            starts = [damaged(level) for _ in range(min(batch, count - first))]
            growth = replay.regrow(np.array(starts))
            errors = fitness.colour_error(pictures, problem.pictures(genome[None], growth.values))
            steps += growth.steps[growth.settled & (errors <= limits)].tolist()
        share = len(steps) / (count * config.targets)
        return Dose(level, share, float(np.median(steps)) if steps else math.nan)

    noise = [dose(noisy, sigma) for sigma in SIGMAS]
    wipes = [dose(wiped, area) for area in AREAS]
    workers.close()
    return Robustness(count * config.targets, noise, wipes)
