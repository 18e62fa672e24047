"""What an optimiser is to the tracker that drives it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from embryo.search.objective import Objective
from embryo.search.state import State, Stateful

Kind_co = TypeVar("Kind_co", bound=Objective, covariant=True)


@dataclass
class Attempt(Stateful, Generic[Kind_co]):
    """One run of an optimiser on one objective, and the best that it has found."""

    stage: str
    objective: Kind_co
    point: np.ndarray
    score: float = math.inf
    verified: float = math.inf  # the score when its point was last verified
    changing = "point", "score", "verified"

    def rescore(self, stage: str) -> None:
        """Go on under a changed objective, whose scores do not compare with the old ones."""
        self.stage, self.score, self.verified = stage, math.inf, math.inf


class Generation(NamedTuple):
    """The best point of one generation, and what the generation cost."""

    point: np.ndarray
    score: float
    evaluations: int


class Optimiser(Stateful, ABC):
    """One run of an algorithm. It lists its state in `changing`, so that it can be resumed."""

    done = False
    not_saved: tuple[str, ...] = ("done",)  # the journal has it

    @abstractmethod
    def advance(self, allowed: int) -> Generation:
        """Take a generation of at most so many evaluations."""

    def catch_up(self, check: Callable[[], None]) -> None:
        """After `restore`, rebuild whatever was not saved. Call `check` between long steps."""

    def carried_state(self) -> State:
        """What its caller needs of it afterwards. A resumed run restores nothing else."""
        return {"done": self.done}


class Patience(Stateful):
    """Notices when a falling series has stopped falling by a worthwhile share."""

    changing = "_mark", "_idle"

    def __init__(self, length: float, gain: float = 0.1) -> None:
        self._length, self._gain = length, gain
        self._mark, self._idle = math.inf, 0

    def shorten(self, length: float) -> None:
        self._length = min(self._length, length)

    def exhausted_by(self, score: float) -> bool:
        if score < self._mark * (1 - self._gain):
            self._mark, self._idle = score, 0
        else:
            self._idle += 1
        return self._idle >= self._length
