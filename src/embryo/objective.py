"""The interface between a search and a model: score genomes, and verify one."""

from abc import ABC, abstractmethod
from typing import Literal, Self, get_args

import numpy as np

from embryo.settings import AnyModel
from embryo.stateful import Stateful

Provenance = Literal["evolved", "learnt", "constructed"]
"""How weights came about: by an evolutionary search alone, with gradients, or partly by design."""


def most_aided(*provenances: Provenance) -> Provenance:
    """The provenance of a genome that has been through all of these."""
    return max(provenances, key=get_args(Provenance).index)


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
    provenance: Provenance = "evolved"

    def beats(self, other: Self) -> bool:
        return self.fitness < other.fitness

    @property
    def success(self) -> str | None:
        """If it meets the search's aim: the name of that reason to stop."""
        return None

    def is_final(self, has_budget: bool) -> bool:
        """Whether it is a success that is not worth improving, so the search may stop at once."""
        return False


class Objective(Stateful, ABC):
    """Scores points. Lower is better.

    Attributes:
        verify_below: a point is worth verifying once the score falls to this share of the last.
        provenance: that of the genomes which are found on it.
    """

    verify_below: float
    provenance: Provenance = "evolved"

    @property
    @abstractmethod
    def model(self) -> AnyModel:
        """What its genomes are genomes of."""

    def genome(self, point: np.ndarray) -> np.ndarray:
        return point

    @abstractmethod
    def verify(self, genome: np.ndarray) -> Outcome:
        """Find out how good a genome really is."""
