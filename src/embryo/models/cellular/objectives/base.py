"""What the cellular model's objectives share."""

from collections.abc import Iterator

import numpy as np

from embryo import fitness
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.range_verdict import verdict_on
from embryo.search.objective import Objective, Outcome

CROSS_ENTROPY = 0.1
"""The share of cross-entropy in the gradient of a colour error.

At a saturated head the squared error's gradient vanishes, however wrong the colour is. The
cross-entropy's gradient does not.
"""

NOISY_STEPS_PER_SIDE = 2
"""After so many noisy steps, a grown embryo shows the full effect of the noise."""

_BATCH_VALUES = 1 << 23  # a population is scored in batches of about so many values, to save memory
_SMOOTHING = 0.1  # the newest loss's share in a running mean, so that one batch cannot sway it
_UNSETTLED_FACTOR = 2  # the largest factor by which the step penalty multiplies a settled error
_UNSETTLED_OFFSET = 0.02  # keeps an unsettled embryo behind a solved one, however good it looks


class CellularObjective(Objective):
    """An objective whose scores are like errors: from 0 up, with one for each target.

    Attributes:
        problem: the full-size problem on which its genomes are verified, in float64.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.config = problem.automaton.config
        self.size = problem.automaton.controller.size
        self.goals = len(problem.targets)

    def combined(self, scores: np.ndarray) -> np.ndarray:
        return fitness.combine(scores, self.problem.combine)

    def verify(self, genome: np.ndarray) -> Outcome:
        return verdict_on(self.problem, genome)

    def batches(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """A population (point, size), in parts that fit in memory."""
        count = max(_BATCH_VALUES // self.values_per_genome, self.problem.workers.count)
        return (points[first : first + count] for first in range(0, len(points), count))

    @property
    def values_per_genome(self) -> int:
        """How many states and chemicals one genome's embryos have, over all targets."""
        return len(self.problem.targets) * self.problem.automaton.start.size


def unsettled_scores(errors: np.ndarray) -> np.ndarray:
    """The scores of embryos that did not settle.

    The published fitness gives them all 1, which leaves a search nothing to follow.
    """
    return _UNSETTLED_FACTOR * errors + _UNSETTLED_OFFSET


def running_mean(mean: np.ndarray, newest: np.ndarray) -> np.ndarray:
    """Update each target's mean loss, by which the targets get their shares of a gradient."""
    return mean + _SMOOTHING * (newest - mean)


def new_seed(rng: np.random.Generator) -> int:
    """A seed for the noise of one development."""
    return int(rng.integers(1 << 32))
