"""What the searches share: three routes to a genome, start points and restarts."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.whole_genome import PublishedFitness
from embryo.models.cellular.scaffold.ramps import holds_scaffold
from embryo.models.cellular.settings import Plan
from embryo.provenance import most_aided
from embryo.search.clock import Finished
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox, Differentiable, Outcome
from embryo.search.optimiser import Attempt, Patience
from embryo.search.tracker import Tracker
from embryo.settings import Settings

WARM_STEP = 0.01  # the first step size of an evolution that goes on from a genome
_RESTARTS_ONCE_SOLVED = 3  # that may gain little, in the hope of reproducing the pictures

Kind = TypeVar("Kind", bound=BlackBox | Differentiable)


def attempt_from(start: Outcome, stage: str, objective: Kind) -> Attempt[Kind]:
    """An attempt on whole genomes, which descend from `start` and so share its provenance."""
    objective.provenance = most_aided(objective.provenance, start.provenance)
    return Attempt(stage, objective, start.genome)


class Schedule(ABC):
    """A search. `scaffold`, `growing` and `direct` each go on until they raise `Finished`."""

    def __init__(self, problem: Problem, settings: Settings, tracker: Tracker) -> None:
        self.problem, self.settings, self.tracker, self.rng = (
            problem,
            settings,
            tracker,
            tracker.rng,
        )
        self.plan = settings[Plan]
        self.cmaes = settings[CmaesSettings]
        self.records = Records(problem)

    def search(self) -> None:
        """Go on from the genome that the phase starts with, if any; then follow the stages."""
        tracker = self.tracker
        stages = str(self.plan.stages)
        point = self.cmaes.initial_x
        size = self.problem.automaton.controller.size
        if point and (stages != "scaffold" or len(point) == size):
            tracker.offer(self.published(), np.resize(point, size))
            tracker.check()
        if tracker.start and stages != "direct" and not self.start_on_scaffold:
            self.improve(tracker.start)
        getattr(self, stages)()

    def blank(self) -> Outcome:
        """The outcome of a genome of zeros, which settles at once."""
        return self.published().verify(self.problem.automaton.controller.genome)

    @abstractmethod
    def improve(self, start: Outcome) -> None:
        """Search near a whole genome, at full size."""

    @property
    def start_on_scaffold(self) -> Verdict | None:
        """The genome that the phase starts with, if `scaffold` can go on with its read-out."""
        start = self.tracker.start
        if self.plan.stages != "scaffold" or not isinstance(start, Verdict):
            return None
        return start if holds_scaffold(start.problem.automaton, start.genome) else None

    @property
    def fragile(self) -> bool:
        """The best genome grows its pictures, but fails to repair them."""
        return isinstance(self.tracker.best, Verdict) and self.tracker.best.fragile

    @property
    def solved(self) -> bool:
        """The best genome solves its pictures, and repairs them if that is asked for."""
        best = self.tracker.best
        if not isinstance(best, Verdict) or self.problem.custom_error:
            return False
        return bool(best.solved.all()) and not best.fragile

    def first_attempt(self, stage: str, objective: Kind, scatter: float = 0.0) -> Attempt[Kind]:
        """From the genome that the phase starts with, or else from `start`."""
        if start := self.tracker.start:
            return attempt_from(start, stage, objective)
        return Attempt(stage, objective, self.start(objective.size, scatter))

    @abstractmethod
    def scaffold(self) -> None:
        """Fit read-outs to the constructed ramps, and refine whole genomes if that is needed."""

    @abstractmethod
    def growing(self) -> None:
        """Search the whole genome on a small grid, then carry it to ever larger ones."""

    @abstractmethod
    def direct(self) -> None:
        """Search the whole genome at full size, with no restarts."""

    def published(self) -> BlackBox:
        """The objective of an evolution's `direct`."""
        return PublishedFitness(self.problem)

    def restarts(self, patience: int, gain: float = 0.1) -> Iterator[int]:
        """Count attempts. Without a budget, end after `patience` of them bring little."""
        stalled, tracker = Patience(patience, gain), self.tracker
        for restart in itertools.count():
            yield restart
            if self.solved:
                stalled.shorten(_RESTARTS_ONCE_SOLVED)
            if (
                tracker.best
                and stalled.exhausted_by(tracker.best.fitness)
                and not tracker.has_budget
            ):
                raise Finished("stalled")

    def start(self, size: int, scatter: float = 0.0) -> np.ndarray:
        """The start point that the settings give; else zeros, scattered."""
        cmaes = self.cmaes
        if cmaes.initial_x:
            return np.resize(cmaes.initial_x, size)
        if cmaes.typical_x:
            steps = np.resize(cmaes.step_sizes or 0.1, size)
            return self.rng.normal(np.resize(cmaes.typical_x, size), steps)
        return self.rng.normal(0, scatter, size)

    def ladder(self, smallest: int, ratio: float) -> list[int]:
        """Sides from about `smallest` to the full one: small steps keep more of what was learnt."""
        side = self.problem.side
        if self.problem.automaton.tiling:  # a frozen grid has one size
            return [side]
        rungs = max(round(np.log(side / smallest) / np.log(ratio)), 0)
        return sorted({round(rung) for rung in np.geomspace(side, smallest, rungs + 1)})


class Records:
    """The best score that each rung of a ladder has seen, by which to drop a poor start early."""

    def __init__(self, problem: Problem) -> None:
        self._best: dict[int, float] = {}
        self._harmless = 2 * (problem.limits + problem.least_errors).max()

    def outclassed(self, side: int, score: float, best: Outcome | None = None) -> bool:
        """Whether an earlier start did clearly better here, or `best` does at full size."""
        self._best[side] = min(self._best.get(side, score), score)
        rival = min(self._best[side], best.fitness if best else np.inf)
        return score > max(1.3 * rival, self._harmless)
