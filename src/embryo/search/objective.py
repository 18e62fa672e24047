"""The interface between a search and a model: score points, and verify a genome.

A *point* is the vector that an optimiser moves. It is the genome, or stands for one. Scoring is
quick and may be approximate, as in float32 or on a small grid. *Verifying* replays a genome as
users will, and only verified genomes become results.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from embryo.provenance import Provenance
from embryo.search.state import State, Stateful


class Outcome:
    """A verified genome's results. A model's subclass may add its own, and rank by them.

    Attributes:
        config: the settings that the genome needs to be replayed.
        genome: its numbers.
        fitness: lower is better.
        errors: one for each target.
        scores: the fitnesses that a Pareto search keeps apart.
        provenance: how its weights came about.
        phase: which phase of a run it is a result of, from 0.
    """

    provenance: Provenance = "evolved"
    phase = 0

    def __init__(self, config: Struct, genome: np.ndarray, fitness: float) -> None:
        self.config = config
        self.genome = genome
        self.fitness = fitness
        self.errors = np.array([fitness])
        self.scores = np.array([fitness])

    def beats(self, other: Self) -> bool:
        return self.fitness < other.fitness

    @property
    def success(self) -> str | None:
        """The name of the reason to stop if the genome meets the search's aim, or else None."""
        return None

    def is_final(self, has_budget: bool) -> bool:
        """Whether it is a success that is not worth improving, so the search may stop at once."""
        return False


class Objective(Stateful, ABC):
    """What an optimiser minimises. Scoring a point changes nothing that a later score depends on.

    Attributes:
        config: the settings that its genomes need to be replayed.
        verify_below: a point is worth verifying once its score is below this share of the last
            verified one's. With 0, points are verified only when the schedule asks.
        provenance: that of the genomes which are found on it.
    """

    config: Struct
    verify_below = 1.0
    provenance: Provenance = "evolved"

    def genome(self, point: np.ndarray) -> np.ndarray:
        """The genome that a point stands for."""
        return point

    def combined(self, scores: np.ndarray) -> np.ndarray:
        """One score from those of several goals, which lie along the last axis."""
        return scores.mean(-1)

    @abstractmethod
    def verify(self, genome: np.ndarray) -> Outcome:
        """Find out how good a genome really is."""

    def labelled_outcome(self, genome: np.ndarray) -> Outcome:
        """Verify a genome that was found on this objective, and give it the same provenance."""
        outcome = self.verify(genome)
        outcome.provenance = self.provenance
        return outcome


class BlackBox(Objective):
    """An objective for evolution: it scores whole populations.

    Attributes:
        size: the length of a point.
        goals: how many scores a point gets, such as one for each target.
    """

    size: int
    goals = 1

    @abstractmethod
    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The scores (point, goal) of points (point, size). A noisy objective draws from `rng`."""


class Gradient(NamedTuple):
    """What `Differentiable.gradient` returns."""

    losses: np.ndarray  # one for each goal
    gradient: np.ndarray  # of the combined loss, with respect to the point
    state: State  # to pass to the next call


class Differentiable(Objective):
    """An objective for gradient descent.

    Each gradient may be taken on another batch of the problem. What decides the batch, such as a
    pool of grown embryos, is in the argument `state`, which the optimiser keeps between calls.

    Attributes:
        size: the length of a point.
        shapes: the matrices that a point consists of, in order.
    """

    size: int
    shapes: list[tuple[int, ...]]
    provenance: Provenance = "learnt"

    def first_state(self) -> State:
        """The state to pass to the first call of `gradient`."""
        return {}

    @abstractmethod
    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        """The loss and its gradient on the next batch. `state` is left as it is."""

    def after_setback(self, state: State) -> State:
        """The state with which to go on from an earlier point, after the loss has leapt."""
        return state
