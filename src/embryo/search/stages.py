"""What the searches share: three routes to a genome, start points and restarts."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from embryo.cellular.objectives.base import Sampled
from embryo.cellular.objectives.development import Published
from embryo.cellular.problem import Problem
from embryo.objective import Outcome
from embryo.search.optimiser import Patience
from embryo.search.tracker import Finished, Tracker
from embryo.settings import Settings


class Stages(ABC):
    """A search. `scaffold`, `growing` and `direct` each go on until they raise `Finished`."""

    def __init__(self, problem: Problem, settings: Settings, tracker: Tracker) -> None:
        self.problem, self.settings, self.tracker, self.rng = (
            problem,
            settings,
            tracker,
            tracker.rng,
        )
        self.records = Records(problem)

    @abstractmethod
    def scaffold(self) -> None:
        """Fit read-outs to the constructed ramps, and refine whole genomes if that is needed."""

    @abstractmethod
    def growing(self) -> None:
        """Search the whole genome on a small grid, then carry it to ever larger ones."""

    @abstractmethod
    def direct(self) -> None:
        """Search the whole genome at full size, with no restarts."""

    def published(self) -> Sampled:
        """The objective of an evolution's `direct`."""
        return Published(self.problem)

    def restarts(self, patience: int, gain: float = 0.1) -> Iterator[int]:
        """Count attempts. Without a budget, end after `patience` of them bring little."""
        stalled, tracker = Patience(patience, gain), self.tracker
        for restart in itertools.count():
            yield restart
            if (
                tracker.best
                and stalled.exhausted_by(tracker.best.fitness)
                and not tracker.has_budget
            ):
                raise Finished("stalled")

    def start(self, size: int, scatter: float = 0.0) -> np.ndarray:
        """The start point that the settings give; else zeros, scattered."""
        cmaes = self.settings.cmaes
        if cmaes.initial_x:
            return np.resize(cmaes.initial_x, size)
        if cmaes.typical_x:
            steps = np.resize(cmaes.step_sizes or 0.1, size)
            return self.rng.normal(np.resize(cmaes.typical_x, size), steps)
        return self.rng.normal(0, scatter, size)

    def ladder(self, smallest: int, ratio: float) -> list[int]:
        """Sides from about `smallest` to the full one: small steps keep more of what was learnt."""
        side = self.problem.side
        if self.problem.species.tiling:  # a frozen grid has one size
            return [side]
        rungs = max(round(np.log(side / smallest) / np.log(ratio)), 0)
        return sorted({round(rung) for rung in np.geomspace(side, smallest, rungs + 1)})


class Records:
    """The best score that each rung of a ladder has seen, by which to drop a poor start early."""

    def __init__(self, problem: Problem) -> None:
        self._best: dict[int, float] = {}
        self._harmless = 2 * problem.limits.max()

    def outclassed(self, side: int, score: float, best: Outcome | None = None) -> bool:
        """Whether an earlier start did clearly better here, or `best` does at full size."""
        self._best[side] = min(self._best.get(side, score), score)
        rival = min(self._best[side], best.fitness if best else np.inf)
        return score > max(1.3 * rival, self._harmless)
