"""What the cellular model's objectives share."""

from collections.abc import Iterator

import numpy as np

from embryo import fitness
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.search.objective import Objective, Outcome

_BATCH_VALUES = 1 << 23  # a population is scored in batches that hold about this many values


class CellularObjective(Objective):
    """Its scores are like errors, from 0 up, with one for each target.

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
        return Verdict(self.problem, genome)

    def batches(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """A population, in parts that fit in memory."""
        values = len(self.problem.targets) * self.problem.automaton.start.size
        count = max(_BATCH_VALUES // values, self.problem.workers.count)
        return (points[first : first + count] for first in range(0, len(points), count))
