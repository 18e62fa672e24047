"""What searches know of a cellular objective."""

from abc import abstractmethod

import numpy as np

from embryo import fitness
from embryo.cellular.problem import Problem
from embryo.cellular.verdict import Verdict
from embryo.objective import Objective, Outcome, Provenance
from embryo.settings.cellular import Model

_BATCH_VALUES = 1 << 23  # a population is scored in batches that hold about this many values


class CellularObjective(Objective):
    """Scores are like errors, from 0 up.

    Attributes:
        problem: the full-size problem on which this objective's genomes are verified, in float64.
        size: the length of a point.
    """

    problem: Problem
    size: int

    @property
    def model(self) -> Model:
        return self.problem.species.model

    def verify(self, genome: np.ndarray) -> Outcome:
        return Verdict(self.problem, genome)


class Sampled(CellularObjective):
    """Scores whole populations, for evolution."""

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.combined(self.by_target(points))

    @property
    def goals(self) -> int:
        """How many scores `by_target` gives a point."""
        return len(self.problem.targets)

    def combined(self, scores: np.ndarray) -> np.ndarray:
        return fitness.combine(scores, self.problem.combine)

    def by_target(self, points: np.ndarray) -> np.ndarray:
        """(point, target): the scores that a Pareto search keeps apart."""
        values = len(self.problem.targets) * self.problem.species.start.size
        batch = max(_BATCH_VALUES // values, self.problem.workers.count)
        return np.vstack([self.score(points[i : i + batch]) for i in range(0, len(points), batch)])

    @abstractmethod
    def score(self, points: np.ndarray) -> np.ndarray:
        """`by_target` for one batch."""


class Differentiable(CellularObjective):
    """Gives a slope to descend.

    Attributes:
        shapes: the matrices that a point consists of, in order.
    """

    shapes: list[tuple[int, ...]]
    provenance: Provenance = "learnt"

    @abstractmethod
    def slope(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each target's loss on the next sample of the problem, and their joint gradient."""

    def forget(self) -> None:
        """Drop whatever was carried over from earlier points."""
