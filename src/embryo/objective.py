"""All that the books of a search know of a model."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from embryo.settings import AnyModel
from embryo.stateful import Stateful


class Outcome:
    """A verified genome's results.

    Attributes:
        model: what it is a genome of.
        errors: one per target.
        scores: the fitnesses that a Pareto search keeps apart.
        fitness: their combination.
    """

    model: AnyModel
    genome: np.ndarray
    errors: np.ndarray
    scores: np.ndarray
    fitness: float

    def beats(self, other: Self) -> bool:
        return self.fitness < other.fitness

    @property
    def all_solved(self) -> bool:
        return False

    @property
    def sound(self) -> bool:
        """Whether it is good enough to end a search."""
        return False

    @property
    def sharpness(self) -> float:
        """The lowest PSNR against the best pictures that the model allows."""
        return 0.0


class Objective(Stateful, ABC):
    """Scores points. Lower is better.

    Attributes:
        verify_below: a point is worth verifying once the score falls to this share of the last.
        constructed: whether its genomes hold, or descend from, a scaffold.
    """

    verify_below: float
    constructed = False

    @property
    @abstractmethod
    def model(self) -> AnyModel:
        """What its genomes are genomes of."""

    def genome(self, point: np.ndarray) -> np.ndarray:
        return point

    @abstractmethod
    def verify(self, genome: np.ndarray, earlier: Outcome | None) -> Outcome:
        """Find out how good a genome really is, reusing what can be of an earlier outcome."""
