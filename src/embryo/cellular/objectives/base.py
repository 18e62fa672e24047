"""What searches know of an objective."""

from abc import ABC, abstractmethod

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.problem import Problem

_BATCH_VALUES = 1 << 23  # a population is scored in batches that hold about this many values


class Objective(ABC):
    """Scores are like errors: from 0 up, and lower is better.

    Attributes:
        problem: the full-size problem on which this objective's genomes are verified.
        size: the length of a point.
        verify_below: a point is worth verifying once the score falls to this share of the last.
        constructed: whether its genomes hold, or descend from, the scaffold.
    """

    problem: Problem
    size: int
    verify_below: float
    constructed = False

    def genome(self, point: np.ndarray) -> np.ndarray:
        return point


class Sampled(Objective):
    """Scores whole populations, for evolution."""

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return fitness.combine(self.by_target(points), self.problem.combine)

    def by_target(self, points: np.ndarray) -> np.ndarray:
        """(point, target)"""
        values = len(self.problem.targets) * self.problem.species.start.size
        batch = max(_BATCH_VALUES // values, self.problem.workers.count)
        return np.vstack([self.score(points[i : i + batch]) for i in range(0, len(points), batch)])

    @abstractmethod
    def score(self, points: np.ndarray) -> np.ndarray:
        """`by_target` for one batch."""


class Differentiable(Objective):
    """Gives a slope to descend.

    Attributes:
        shapes: the matrices that a point consists of, in order.
    """

    shapes: list[tuple[int, ...]]

    @abstractmethod
    def slope(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each target's loss on the next sample of the problem, and their joint gradient."""

    def forget(self) -> None:
        """Drop whatever was carried over from earlier points."""
