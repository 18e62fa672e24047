"""One run of gradient descent."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embryo.search.objective import Differentiable
from embryo.search.optimiser import Attempt, Generation, Optimiser
from embryo.search.soap import Soap
from embryo.search.state import Stateful
from embryo.search.tracker import Tracker


@dataclass(frozen=True)
class DescentHyperparameters:
    generation: int = 24  # iterations whose losses are averaged; also the warm-up of the rate
    # A loss above `leap_ratio` times the best plus `leap_margin` means an unstable development.
    leap_ratio: float = 2.0
    leap_margin: float = 0.003
    rate_after_leap: float = 0.6  # multiplies the rate, so that the leap is not repeated
    recovery: float = 1.1  # the factor by which the rate comes back after each new best
    leniency: float = 1.1  # multiplies that threshold after a leap, in case the best was luck
    # The clock sets the rate only once its share left is so many times less than the iterations'.
    # A time limit that is not going to be reached then leaves a seed's genome as it is.
    time_margin: float = 2.0


HYPERPARAMETERS = DescentHyperparameters()


class Rate(NamedTuple):
    """A learning rate, and how it changes during one run.

    Attributes:
        peak: one for all weights, or one for each.
        warms_up: whether it rises from 0 in the first generation.
        cooling: the last share of the run, over which it falls to 0.
    """

    peak: float | np.ndarray
    warms_up: bool = True
    cooling: float = 0.6


class Batches(Stateful):
    """The position in an objective's series of batches, which several descents can share."""

    changing = ("position",)

    def __init__(self, objective: Differentiable) -> None:
        self.position = objective.first_state()


def descend(
    attempt: Attempt[Differentiable],
    iterations: int,
    rate: Rate,
    tracker: Tracker,
    soap: Soap | None = None,
    batches: Batches | None = None,
    goal: float = -math.inf,
) -> Attempt[Differentiable]:
    """Descend from the attempt's point. An iteration counts as one evaluation.

    Pass an earlier descent's `soap` to keep its moments, and its `batches` to go on from its last
    batch. It ends early at a loss of `goal`. Returns `attempt`, updated with the best point.
    """
    soap = soap or Soap(attempt.objective.shapes)
    batches = batches or Batches(attempt.objective)
    tracker.run(attempt, _Descent(attempt, iterations, rate, tracker, soap, batches), goal=goal)
    return attempt


class _Descent(Optimiser):
    """Descent with SOAP, under a `Rate`.

    A rate that cools reaches 0 at the last iteration, or at the end of the budget if that comes
    first. If the loss leaps, descent goes back to its best point at a lower rate.
    """

    changing = "_objective", "_soap", "_batches", "_point", "_taken", "_rate_factor", "_leap"
    not_saved = *Optimiser.not_saved, "_attempt"  # the tracker saves it

    def __init__(
        self,
        attempt: Attempt[Differentiable],
        iterations: int,
        rate: Rate,
        tracker: Tracker,
        soap: Soap,
        batches: Batches,
    ) -> None:
        self._attempt = attempt
        self._objective = attempt.objective
        self._tracker = tracker
        self._rate = rate
        generations = (tracker.settings.generations or math.inf) - tracker.generation
        affordable = min(tracker.evaluations_left, generations * HYPERPARAMETERS.generation)
        self._iterations = int(min(iterations, affordable))
        self._seconds = tracker.clock.seconds_left
        self._soap = soap
        self._batches = batches
        self._point = attempt.point.copy()
        self._taken = 0
        self._rate_factor = 1.0
        self._leap = math.inf  # a loss above this counts as a leap

    @np.errstate(over="ignore", invalid="ignore")
    def advance(self, allowed: int) -> Generation:
        hyper = HYPERPARAMETERS
        count = min(hyper.generation, self._iterations - self._taken)
        losses = [self._iterate() for _ in range(count)]
        score = float(self._objective.combined(np.mean(losses, 0)))
        generation = Generation(self._point.copy(), score, count)
        if score <= self._attempt.score:
            self._rate_factor = min(hyper.recovery * self._rate_factor, 1)
            self._leap = hyper.leap_ratio * score + hyper.leap_margin
        elif score > self._leap:
            self._point = self._attempt.point.copy()
            self._rate_factor *= hyper.rate_after_leap
            self._leap *= hyper.leniency
            self._soap.reset_momentum()
            self._batches.position = self._objective.after_setback(self._batches.position)
        self.done = self._taken >= self._iterations
        return generation

    def _iterate(self) -> np.ndarray:
        found = self._objective.gradient(self._point, self._batches.position, self._tracker.rng)
        self._batches.position = found.state
        self._point -= self._rate.peak * self._rate_share() * self._soap.direction(found.gradient)
        self._taken += 1
        return found.losses

    def _rate_share(self) -> float:
        """The share of the peak rate that this iteration has."""
        share = 1.0
        if self._rate.warms_up:
            share = min(share, (self._taken + 1) / HYPERPARAMETERS.generation)
        if self._rate.cooling:
            share_left = 1 - self._taken / self._iterations
            if self._seconds < math.inf:
                time_left = self._tracker.clock.seconds_left / self._seconds
                share_left = min(share_left, HYPERPARAMETERS.time_margin * time_left)
            share = min(share, share_left / self._rate.cooling)
        return self._rate_factor * share
