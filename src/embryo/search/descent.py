"""One run of gradient descent."""

import math

import numpy as np

from embryo import fitness
from embryo.cellular.objectives.base import Differentiable
from embryo.search.optimiser import Attempt, Generation, Optimiser
from embryo.search.soap import Soap
from embryo.search.tracker import Tracker

_GENERATION = 24  # iterations
_COOLING = 0.6  # the last share of a run, over which the rate falls to 0


def descend(
    attempt: Attempt[Differentiable],
    iterations: int,
    rate: float,
    tracker: Tracker,
    soap: Soap | None = None,
) -> Attempt[Differentiable]:
    """Descend from the attempt's point. An iteration counts as one evaluation."""
    soap = soap or Soap(attempt.objective.shapes)
    tracker.run(attempt, _Descent(attempt, iterations, rate, tracker, soap))
    return attempt


class _Descent(Optimiser):
    """If the budget will end first, the rate cools by then instead. If the loss leaps, as it does
    when a development turns unstable, descent goes back to its best point at a lower rate."""

    changing = "_objective", "_soap", "_point", "_taken", "_caution", "_alarm"

    def __init__(
        self,
        attempt: Attempt[Differentiable],
        iterations: int,
        rate: float,
        tracker: Tracker,
        soap: Soap,
    ) -> None:
        self._attempt, self._objective, self._point = (
            attempt,
            attempt.objective,
            attempt.point.copy(),
        )
        self._rate, self._tracker, self._soap = rate, tracker, soap
        generations = (tracker.plan.generations or math.inf) - tracker.generation
        self._iterations = int(min(iterations, tracker.evaluations_left, generations * _GENERATION))
        self._seconds, self._taken, self._caution, self._alarm = (
            tracker.clock.seconds_left,
            0,
            1.0,
            math.inf,
        )

    @np.errstate(over="ignore", invalid="ignore")
    def advance(self, allowed: int) -> Generation:
        losses = [self._iterate() for _ in range(min(_GENERATION, self._iterations - self._taken))]
        score = float(fitness.combine(np.mean(losses, 0), self._objective.problem.combine))
        generation = Generation(self._point.copy(), score, len(losses))
        if score <= self._attempt.score:
            self._caution, self._alarm = min(1.1 * self._caution, 1), 2 * score + 0.003
        elif score > self._alarm:
            self._point = self._attempt.point.copy()
            self._caution, self._alarm = 0.6 * self._caution, 1.1 * self._alarm
            self._soap.halt()
            self._objective.forget()
        self.done = self._taken >= self._iterations
        return generation

    def _iterate(self) -> np.ndarray:
        loss, gradient = self._objective.slope(self._point)
        left = 1 - self._taken / self._iterations
        if self._seconds < math.inf:
            left = min(left, self._tracker.clock.seconds_left / self._seconds)
        self._taken += 1
        warmth = min(1, self._taken / _GENERATION, left / _COOLING)
        self._point -= self._caution * self._rate * warmth * self._soap.direction(gradient)
        return loss
