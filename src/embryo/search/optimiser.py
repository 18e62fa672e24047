"""The interface of an optimiser, and the records that the tracker keeps while it drives one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from embryo.search.objective import Objective
from embryo.search.state import State, Stateful

# Declared, since a dataclass's variance would be inferred as invariant.
Kind_co = TypeVar("Kind_co", bound=Objective, covariant=True)


@dataclass
class Attempt(Stateful, Generic[Kind_co]):  # noqa: UP046
    """One run of an optimiser on one objective, and the best that it has found.

    Attributes:
        stage: its name in the output and in history.csv.
        point: where it starts, and later its best point, (size,).
        score: the score of the best point.
        verified: what `score` was when the point was last verified.
    """

    stage: str
    objective: Kind_co
    point: np.ndarray
    score: float = math.inf
    verified: float = math.inf
    changing = "point", "score", "verified"

    def rescore(self, stage: str) -> None:
        """Go on under a changed objective, whose scores do not compare with the old ones."""
        self.stage = stage
        self.score = math.inf
        self.verified = math.inf


class Generation(NamedTuple):
    """The best point of one generation, and what the generation cost."""

    point: np.ndarray
    score: float
    evaluations: int


class Optimiser(Stateful, ABC):
    """One run of an algorithm. It lists its state in `changing`, so that it can be resumed."""

    done = False
    not_saved: tuple[str, ...] = ("done",)  # the journal records it in `carried_state`

    @abstractmethod
    def advance(self, allowed: int) -> Generation:
        """Run one generation, with at most `allowed` evaluations."""

    def catch_up(self, check: Callable[[], None]) -> None:
        """After `restore`, rebuild whatever was not saved. Call `check` between long steps."""

    def carried_state(self) -> State:
        """What the schedule needs from the optimiser once it has ended.

        The journal drops the rest of an optimiser when it records the next attempt.
        """
        return {"done": self.done}


class Patience(Stateful):
    """Early stopping: notices when a series of scores no longer improves enough.

    It is exhausted after `length` scores in a row have failed to beat the last improvement by
    the share `gain`.
    """

    changing = "_last_improvement", "_idle"

    def __init__(self, length: float, gain: float = 0.1) -> None:
        self._length = length
        self._gain = gain
        self._last_improvement = math.inf
        self._idle = 0

    def shorten(self, length: float) -> None:
        self._length = min(self._length, length)

    def exhausted_by(self, score: float) -> bool:
        """Count the next score, and say whether it is time to stop."""
        if score < self._last_improvement * (1 - self._gain):
            self._last_improvement = score
            self._idle = 0
        else:
            self._idle += 1
        return self._idle >= self._length
