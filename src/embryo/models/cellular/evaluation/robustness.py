"""How much damage a genome survives."""

import math

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.trials import trials_of
from embryo.settings.values import Entry, Seed, Trials, convert
from embryo.viewer.robustness import Dose, Robustness
from embryo.workers import Workers, available_cores

SIGMAS = 0.01, 0.1, 0.3, 1.0, 3.0, 10.0
AREAS = 0.05, 0.1, 0.25, 0.5, 0.75, 1.0
_AFFORDABLE = 1.5e9  # weights times cells times steps, for each dose
_BATCH_VALUES = 1 << 22


def robustness(embryo: Embryo, trials: int | None = None, seed: int = 0) -> Robustness:
    """Damage the embryo's genome's grown forms in many ways, `trials` times for each target.

    One has recovered when it has settled again, on a picture that counts as solved with the one
    that it had as the target. By default there are up to 40 trials, and fewer of a costly genome.
    """
    while embryo.shaping:
        embryo.step()
    automaton, genome, rng = (
        embryo.automaton,
        embryo.controller.genome,
        np.random.default_rng(convert("seed", Entry(seed), Seed)),
    )
    config, workers = automaton.config, Workers(available_cores())
    blank = np.zeros((config.targets, config.channels, config.width * config.height))
    problem = Problem(automaton, blank, workers=workers)
    ordeal = trials_of(problem, genome)
    grown, pictures = ordeal.grown, problem.pictures(genome[None], ordeal.grown)
    values, limits = grown.values[0], fitness.solved_below(pictures[0])
    usual = np.clip(_AFFORDABLE / ordeal.cost, 2, math.ceil(40 / config.targets))
    count = convert("trials", Entry(int(usual) if trials is None else trials), Trials)

    def dose(level: float, noise: bool) -> Dose:
        steps, batch = list[int](), max(_BATCH_VALUES // values.size, 2)
        for first in range(0, count, batch):
            starts = [
                rng.normal(values, level)
                if noise
                else values * ~automaton.random_region(level, rng)
                for _ in range(min(batch, count - first))
            ]
            growth = ordeal.regrow(np.array(starts))
            errors = fitness.colour_error(pictures, problem.pictures(genome[None], growth))
            steps += growth.steps[growth.settled & (errors <= limits)].tolist()
        share = len(steps) / (count * config.targets)
        return Dose(level, share, float(np.median(steps)) if steps else math.nan)

    noise, wipes = [dose(sigma, True) for sigma in SIGMAS], [dose(area, False) for area in AREAS]
    workers.close()
    return Robustness(count * config.targets, noise, wipes)
