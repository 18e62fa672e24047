"""A search's books: the budget, the best verified genome, and when to stop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from embryo.cellular.fitness import largest_error
from embryo.cellular.kernels.compiler import compilations
from embryo.cellular.objectives.base import Objective
from embryo.cellular.problem import Problem
from embryo.cellular.verdict import Verdict
from embryo.settings import Model, Plan

_SHARP_DB = 40.0  # no difference that the eye would find
_EXACT_DB = 54.2  # less than half of one of 255 levels


Kind = TypeVar("Kind", bound=Objective)
Kind_co = TypeVar("Kind_co", bound=Objective, covariant=True)


def _clock() -> float:
    """Stands still while kernels compile, so that a first run gets its full time."""
    return time.monotonic() - compilations.seconds


class Finished(Exception):  # noqa: N818
    """Ends the search. Its argument is the reason."""


@dataclass(frozen=True)
class Progress:
    """The state of a search after a generation.

    Attributes:
        score: the best of this generation on the stage's own objective.
        genome, model: the genome that reached it, and what it is a genome of.
        best: the best genome so far, verified in float64 at full size.
    """

    generation: int
    evaluations: int
    seconds: float
    stage: str
    score: float
    genome: np.ndarray
    model: Model
    best: Verdict


@dataclass
class Attempt(Generic[Kind_co]):
    """One run of an optimiser on one objective, and the best that it has found."""

    stage: str
    objective: Kind_co
    point: np.ndarray
    score: float = math.inf
    verified: float = math.inf  # the score when its point was last verified

    def rescore(self, stage: str) -> None:
        """Go on under a changed objective, whose scores do not compare with the old ones."""
        self.stage, self.score, self.verified = stage, math.inf, math.inf


class Tracker:
    """Optimisers report to it, and it ends them by raising `Finished`.

    Only a time limit or an interruption makes what it does depend on the clock.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.listeners: list[Callable[[Progress], None]] = []
        self.generation = self.evaluations = 0
        self.best: Verdict | None = None
        self.constructed = False  # whether the best genome stems from the scaffold
        self._latest: Verdict | None = None
        self._interrupted = False
        self._attempt: Attempt[Objective] | None = None
        self._started = _clock()

    @property
    def seconds(self) -> float:
        return _clock() - self._started

    @property
    def has_budget(self) -> bool:
        plan = self.plan
        return bool(plan.evaluations or plan.generations or plan.time_limit)

    @property
    def solved(self) -> bool:
        return bool(self.best and not self.best.problem.custom_error and self.best.sound)

    @property
    def sharp(self) -> bool:
        return bool(self.best and self.best.psnr.min() >= _SHARP_DB and self.solved)

    @property
    def fragile(self) -> bool:
        """The best genome grows its pictures, but fails to repair them."""
        return bool(self.best and self.best.all_solved and not self.best.sound)

    @property
    def seconds_left(self) -> float:
        return max((self.plan.time_limit or math.inf) - self.seconds, 1e-9)

    def sharp_error(self, problem: Problem) -> float:
        """About the colour error of a sharp picture."""
        return float(
            10 ** (-_SHARP_DB / 10)
            * problem.targets[0].size
            / largest_error(problem.targets).mean()
        )

    def begin(self, stage: str, objective: Kind, start: np.ndarray) -> Attempt[Kind]:
        self._attempt = attempt = Attempt(stage, objective, start)
        return attempt

    def allow(self, evaluations: int) -> int:
        """How many of these evaluations the budget still has room for."""
        return min(evaluations, (self.plan.evaluations or 1 << 62) - self.evaluations)

    def record(self, attempt: Attempt, point: np.ndarray, score: float, evaluations: int) -> None:
        """Book a generation and its best point."""
        self.generation += 1
        self.evaluations += evaluations
        if score < attempt.score:
            attempt.point, attempt.score = point, score
        if not self.best or self._is_promising(attempt, self.best) or self._spent():
            self.verify(attempt)
        assert self.best
        genome, stage = attempt.objective.genome(point), attempt.stage
        counts, model = (self.generation, self.evaluations), attempt.objective.problem.species.model
        for listener in self.listeners:
            listener(Progress(*counts, self.seconds, stage, score, genome, model, self.best))
        if reason := self._reached() or self._spent():
            raise Finished(reason)
        self.check_clock()

    def verify(self, attempt: Attempt) -> None:
        """Replay the attempt's best point, unless that is done, and keep it if it is the best."""
        if attempt.score < attempt.verified or not self.best:
            objective = attempt.objective
            genome = objective.genome(attempt.point)
            self._latest = verdict = Verdict(objective.problem, genome, self._latest)
            if not self.best or verdict.beats(self.best):
                self.best, self.constructed = verdict, objective.constructed
            attempt.verified = attempt.score

    def conclude(self, attempt: Attempt | None = None) -> None:
        """After an attempt at full size: without a budget, a solved picture is enough."""
        if attempt:
            self.verify(attempt)
        if reason := self._reached():
            raise Finished(reason)
        if self.solved and not self.has_budget and self.plan.stop_fitness is None:
            raise Finished("reproduced")

    def interrupt(self) -> None:
        """Make the search end soon. Safe in a signal handler."""
        self._interrupted = True

    def check_clock(self) -> None:
        """Cheap, and safe in any thread."""
        if self._interrupted:
            raise Finished("interrupted")
        if (
            self.best
            and not compilations.depth
            and self.seconds >= (self.plan.time_limit or math.inf)
        ):
            raise Finished("time_limit")

    def wind_up(self, problem: Problem) -> Verdict:
        """The best genome, the attempt that was cut short included."""
        if self._attempt:
            self.verify(self._attempt)
        return self.best or Verdict(problem, problem.species.controller.genome)

    def _is_promising(self, attempt: Attempt, best: Verdict) -> bool:
        share = attempt.objective.verify_below
        if share and attempt.score <= (self.plan.stop_fitness or 0):
            return True
        return attempt.score < min(share * attempt.verified, best.fitness) if share else False

    def _reached(self) -> str | None:
        assert self.best
        if self.plan.stop_fitness is not None:
            return "stop_fitness" if self.best.fitness <= self.plan.stop_fitness else None
        enough = _EXACT_DB if self.has_budget else _SHARP_DB
        return "reproduced" if self.best.psnr.min() >= enough and self.solved else None

    def _spent(self) -> str | None:
        if self.allow(1) < 1:
            return "evaluations"
        return "generations" if self.generation == self.plan.generations else None


class Patience:
    """Notices when a falling series has stopped falling by a worthwhile share."""

    def __init__(self, length: int, gain: float = 0.1) -> None:
        self._length, self._gain = length, gain
        self._mark, self._idle = math.inf, 0

    def exhausted_by(self, score: float) -> bool:
        if score < self._mark * (1 - self._gain):
            self._mark, self._idle = score, 0
        else:
            self._idle += 1
        return self._idle >= self._length
