"""One run of gradient descent."""

import math

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.objectives.base import Differentiable
from embryo.search.soap import Soap
from embryo.search.tracker import Attempt, Tracker

_GENERATION = 24  # iterations
_COOLING = 0.6  # the last share of a run, over which the rate falls to 0


@np.errstate(over="ignore", invalid="ignore")
def descend(
    attempt: Attempt[Differentiable],
    iterations: int,
    rate: float,
    tracker: Tracker,
    soap: Soap | None = None,
) -> Attempt[Differentiable]:
    """Descend from the attempt's point. An iteration counts as one evaluation.

    If the budget will end first, the rate cools by then instead. If the loss leaps, as it does
    when a development turns unstable, descent goes back to its best point at a lower rate.
    """
    objective, point = attempt.objective, attempt.point.copy()
    soap = soap or Soap(objective.shapes)
    generations = tracker.plan.generations or math.inf
    iterations = int(
        min(tracker.allow(iterations), (generations - tracker.generation) * _GENERATION)
    )
    seconds, caution, alarm = tracker.seconds_left, 1.0, math.inf
    for first in range(0, iterations, _GENERATION):
        losses = []
        for i in range(first, min(first + _GENERATION, iterations)):
            loss, gradient = objective.slope(point)
            losses.append(loss)
            left = min(
                1 - i / iterations, tracker.seconds_left / seconds if seconds < math.inf else 1
            )
            point -= (
                caution * rate * min(1, (i + 1) / 24, left / _COOLING) * soap.direction(gradient)
            )
        score = float(fitness.combine(np.mean(losses, 0), objective.problem.combine))
        tracker.record(attempt, point.copy(), score, len(losses))
        if score <= attempt.score:
            caution, alarm = min(1.1 * caution, 1), 2 * score + 0.003
        elif score > alarm:
            point, caution, alarm = attempt.point.copy(), 0.6 * caution, 1.1 * alarm
            soap.halt()
            objective.forget()
    return attempt
