"""How much damage a genome survives, and how it grows when its steps are noisy.

A *dose* is one strength of one kind of trouble. Two kinds strike a grown embryo once: Gaussian
noise, and the wipe of a random rectangle. Two last for a whole development: the settings `noise`
and `update_rate`. Each kind is tried alone, whatever the genome was trained under.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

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
STEP_SIGMAS = 0.001, 0.003, 0.01, 0.03, 0.1
UPDATE_RATES = 0.9, 0.75, 0.5, 0.25

# By default, a dose gets as many trials as are affordable. More give a finer share of recoveries.
_AFFORDABLE = 1.5e9  # weights times cells times steps
_FEWEST_TRIALS = 2  # for each target
_MOST_TRIALS = 40  # over all targets
_BATCH_VALUES = 1 << 22  # trials run in batches of about so many values, to save memory
_LOOKS = 32  # at a healing embryo: at every step at first, and then ever more rarely


def robustness(embryo: Embryo, trials: int | None = None, seed: int = 0) -> Robustness:
    """Grow the embryo's genome, and give it each dose `trials` times for each target.

    By default a dose gets about 40 trials over all targets, and fewer if the genome is costly. An
    embryo in its structure phase is first stepped to the end of that phase.
    """
    while embryo.shaping:
        embryo.step()
    config = embryo.automaton.config
    rng = np.random.default_rng(convert("seed", Entry(seed), Seed))
    workers = Workers(available_cores())
    sweep = _Sweep(embryo, trials, rng, workers)
    found = Robustness(
        trials=sweep.count * config.targets,
        noise=[sweep.noise(sigma) for sigma in SIGMAS],
        wipes=[sweep.wipe(area) for area in AREAS],
        step_noise=[sweep.noisy_growth(sigma, sigma, 1.0) for sigma in STEP_SIGMAS],
        update_rates=[sweep.noisy_growth(rate, 0.0, rate) for rate in UPDATE_RATES],
    )
    workers.close()
    return found


class _Sweep:
    """The trials of one genome. Its own quiet pictures serve as the targets."""

    def __init__(
        self, embryo: Embryo, trials: int | None, rng: np.random.Generator, workers: Workers
    ) -> None:
        config = embryo.automaton.config
        no_targets = np.zeros((config.targets, config.channels, config.width * config.height))
        self._problem = Problem(embryo.automaton, no_targets, workers=workers)
        self._genome = embryo.controller.genome
        self._rng = rng
        self._replay = trials_of(self._problem, self._genome)
        self._values = self._replay.grown.values[0]
        self._steps = int(self._replay.grown.steps.max())
        self._pictures = self._pictures_of(self._replay.grown.values)[0]
        self._limits = fitness.solved_limit(self._pictures)
        most = math.ceil(_MOST_TRIALS / config.targets)
        usual = int(np.clip(_AFFORDABLE / self._replay.cost, _FEWEST_TRIALS, most))
        self.count = convert("trials", Entry(usual if trials is None else trials), Trials)

    def noise(self, sigma: float) -> Dose:
        """Add noise to the grown embryos, once."""
        steps = []
        for size in self._batch_sizes():
            steps += self._recover(
                self._rng.normal(self._values, sigma, (size, *self._values.shape))
            )
        return self._recoveries(sigma, steps)

    def wipe(self, area: float) -> Dose:
        """Wipe a share of the grown embryos, and watch the rest of them while they heal."""
        automaton = self._problem.automaton
        steps = []
        disturbances = []
        for size in self._batch_sizes():
            intact = np.array([~automaton.random_region(area, self._rng) for _ in range(size)])
            starts = self._values * intact[:, None, None]
            steps += self._recover(starts)
            if intact.any(1).all():
                disturbances += self._disturbances(starts, automaton.to_pixels(intact))
        return self._recoveries(area, steps)._replace(error=_median(disturbances))

    def noisy_growth(self, level: float, noise: float, update_rate: float) -> Dose:
        """Grow from the start, until a cell has had as many updates as in quiet growth."""
        problem = self._problem
        automaton = problem.automaton.with_noise(noise, update_rate)
        is_fixed = automaton.config.monitor == "fixed"
        steps = self._steps if is_fixed else round(self._steps / update_rate)
        seeds = self._rng.integers(1 << 32, size=self.count).tolist()
        errors = np.empty((self.count, len(self._pictures)))
        # A development has one seed for all its embryos, so each thread has its own trials.
        problems = (
            replace(problem, automaton=automaton, workers=Workers(), memo={})
            for _ in range(problem.workers.count)
        )
        own = [trials_of(each, self._genome) for each in problems]

        def work(worker: int, trial: int) -> None:
            values = own[worker].after_steps(steps, seed=seeds[trial])
            errors[trial] = fitness.colour_error(self._pictures, self._pictures_of(values))

        problem.workers.run(work, self.count, alone=not automaton.network)
        share = float(np.mean(errors <= self._limits))
        return Dose(level, share, math.nan, float(np.median(errors)))

    def _batch_sizes(self) -> Iterator[int]:
        batch = max(_BATCH_VALUES // self._values.size, _FEWEST_TRIALS)
        return (min(batch, self.count - first) for first in range(0, self.count, batch))

    def _recover(self, starts: np.ndarray) -> list[int]:
        """The steps of each embryo that settles again, on a picture that counts as solved."""
        growth = self._replay.regrow(starts)
        errors = fitness.colour_error(self._pictures, self._pictures_of(growth.values))
        return growth.steps[growth.settled & (errors <= self._limits)].tolist()

    def _recoveries(self, level: float, steps: list[int]) -> Dose:
        return Dose(level, len(steps) / (self.count * len(self._pictures)), _median(steps))

    def _disturbances(self, values: np.ndarray, intact: np.ndarray) -> list[float]:
        """Each healing embryo's largest colour error in its `intact` pixels (trial, pixel)."""
        mask = intact[:, None, None]
        largest = (np.maximum(self._pictures, 1 - self._pictures) ** 2 * mask).sum((-2, -1))
        worst = np.zeros(largest.shape)
        looks = np.unique(np.geomspace(1, self._steps, _LOOKS).round().astype(int))
        for steps in np.diff(looks, prepend=0).tolist():
            values = self._replay.after_steps(steps, values)
            squares = (self._pictures_of(values) - self._pictures) ** 2 * mask
            worst = np.maximum(worst, squares.sum((-2, -1)) / largest)
        return worst.ravel().tolist()

    def _pictures_of(self, values: np.ndarray) -> np.ndarray:
        return self._problem.pictures(self._genome[None], values)


def _median(numbers: Sequence[float]) -> float:
    return float(np.median(numbers)) if numbers else math.nan
