"""What the searches of the cellular model share: stages, start points and restarts.

A *schedule* decides which optimiser runs on which objective, and from where. Each such run is an
*attempt*. The tracker drives the attempts, keeps the best verified genome, and ends the schedule by
raising `Finished`.

A grid's *side* is the longer of its width and its height.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.whole_genome import PublishedFitness
from embryo.models.cellular.scaffold import holds_scaffold
from embryo.models.cellular.settings import Plan
from embryo.models.cellular.training.curriculum import BestScores
from embryo.provenance import most_aided
from embryo.search.clock import Finished
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox, Objective, Outcome
from embryo.search.optimiser import Patience
from embryo.search.tracker import Tracker
from embryo.settings import Settings

WARM_STEP = 0.01  # the first step size of an evolution from a given genome: small, to stay near it


@dataclass(frozen=True)
class ScheduleHyperparameters:
    typical_x_spread: float = 0.1  # of a start point around `typical_x`, without `step_sizes`
    restart_gain: float = 0.1  # a restart that lowers the fitness by a smaller share is idle
    patience_once_solved: int = 3  # idle restarts, in the hope of reproducing the pictures too


HYPERPARAMETERS = ScheduleHyperparameters()


def inherit_provenance(objective: Objective, ancestor: Outcome) -> None:
    """Change the objective, so that the genomes found on it count as the ancestor's descendants.

    Evolving a constructed genome further, for instance, must not report the result as evolved.
    """
    objective.provenance = most_aided(objective.provenance, ancestor.provenance)


class Schedule(ABC):
    """One value of the setting `search`, with a method for each value of the setting `stages`.

    `scaffold`, `growing` and `direct` never return: each goes on until `Finished` is raised.
    """

    def __init__(self, problem: Problem, settings: Settings, tracker: Tracker) -> None:
        self.problem = problem
        self.settings = settings
        self.tracker = tracker
        self.rng = tracker.rng
        self.plan = settings[Plan]
        self.cmaes = settings[CmaesSettings]
        self.best_scores = BestScores(problem)
        self._has_started = False  # whether an attempt has had the settings' start point

    def search(self) -> None:
        """Go on from the genome that the phase starts with, if any; then follow the stages."""
        tracker = self.tracker
        stages = str(self.plan.stages)
        point = self.cmaes.initial_x
        size = self.problem.automaton.controller.size
        if point and (stages != "scaffold" or len(point) == size):  # else it is a read-out
            self._offer_start(np.resize(point, size))
        if tracker.start and stages != "direct" and not self.start_on_scaffold:
            self.improve(tracker.start)
        routes = {"scaffold": self.scaffold, "growing": self.growing, "direct": self.direct}
        routes[stages]()

    @abstractmethod
    def scaffold(self) -> None:
        """Fit read-outs to the constructed ramps, and refine whole genomes if that is needed."""

    @abstractmethod
    def growing(self) -> None:
        """Search the whole genome on a small grid, then carry it to ever larger ones."""

    @abstractmethod
    def direct(self) -> None:
        """Search the whole genome at full size, with no restarts."""

    @abstractmethod
    def improve(self, start: Outcome) -> None:
        """Search near a whole genome, at full size."""

    def published_objective(self) -> BlackBox:
        """A new objective that scores whole genomes at full size, by the published fitness.

        It has none of the shortcuts that guide the other stages. Evolution minimises it under
        `direct`, and every schedule uses it to verify a genome that it did not find itself.
        """
        return PublishedFitness(self.problem)

    def zero_outcome(self) -> Outcome:
        """The outcome of a genome of zeros, for a phase that ends before it verifies any genome."""
        return self.published_objective().verify(self.problem.automaton.controller.genome)

    @property
    def start_on_scaffold(self) -> Verdict | None:
        """The genome that the phase starts with, if `scaffold` can go on with its read-out."""
        start = self.tracker.start
        if self.plan.stages != "scaffold" or not isinstance(start, Verdict):
            return None
        return start if holds_scaffold(start.problem.automaton, start.genome) else None

    @property
    def fragile(self) -> bool:
        """Whether the best genome grows its pictures, but fails to repair them."""
        return isinstance(self.tracker.best, Verdict) and self.tracker.best.fragile

    @property
    def solved(self) -> bool:
        """Whether the best genome solves its pictures, and repairs them if that is asked for."""
        best = self.tracker.best
        if not isinstance(best, Verdict) or self.problem.custom_error:
            return False
        return bool(best.solved.all()) and not best.fragile

    def restarts(self, patience: int, gain: float = HYPERPARAMETERS.restart_gain) -> Iterator[int]:
        """Count restarts from 0. Without a budget, end the search after `patience` idle ones.

        Restarts are idle until the best fitness has fallen by the share `gain`. Once the pictures
        are solved, the patience is at most `patience_once_solved`.
        """
        tracker = self.tracker
        stalled = Patience(patience, gain)
        for restart in itertools.count():
            yield restart
            if self.solved:
                stalled.shorten(HYPERPARAMETERS.patience_once_solved)
            exhausted = tracker.best and stalled.exhausted_by(tracker.best.fitness)
            if exhausted and not tracker.has_budget:
                raise Finished("stalled")

    def start_point(self, size: int, spread: float = 0.0) -> np.ndarray:
        """At first, the settings' start point if any; else Gaussian noise with this deviation."""
        cmaes = CmaesSettings() if self._has_started else self.cmaes
        self._has_started = True
        if cmaes.initial_x:
            return np.resize(cmaes.initial_x, size)
        if cmaes.typical_x:
            steps = np.resize(cmaes.step_sizes or HYPERPARAMETERS.typical_x_spread, size)
            return self.rng.normal(np.resize(cmaes.typical_x, size), steps)
        return self.rng.normal(0, spread, size)

    def direct_start(self, spread: float = 0.0) -> np.ndarray:
        """Where `direct` begins: at the phase's start genome, or else at `start_point`."""
        if start := self.tracker.start:
            return start.genome
        return self.start_point(self.problem.automaton.controller.size, spread)

    def _offer_start(self, genome: np.ndarray) -> None:
        """Make `initial_x` a candidate. One that holds the scaffold serves as a warm start."""
        objective = self.published_objective()
        is_constructed = holds_scaffold(self.problem.automaton, genome)
        if is_constructed:
            objective.provenance = "constructed"
        outcome = self.tracker.offer(objective, genome)
        if is_constructed:
            self.tracker.start = self.tracker.start or outcome
            self._has_started = True
        self.tracker.check()
