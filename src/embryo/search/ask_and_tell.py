"""Ask-and-tell optimisers from libraries. One is resumed by telling it its scores again."""

import zlib
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from embryo.search.journal import DivergedError
from embryo.search.objective import BlackBox
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.state import Log


class AskAndTell(Optimiser):
    """A subclass sets up its library from `changing` attributes alone, when first asked."""

    changing: tuple[str, ...] = "objective", "seed", "done", "_told", "_checksum"
    not_saved = "_learnt", "_asked"

    def __init__(self, objective: BlackBox, rng: np.random.Generator) -> None:
        self.objective, self.seed = objective, int(rng.integers(1 << 62))
        self._told, self._learnt = Log(objective.goals), 0
        self._rng = rng
        self._checksum = 0  # of the points whose scores were told last

    @abstractmethod
    def ask(self) -> np.ndarray:
        """The next points."""

    @abstractmethod
    def tell(self, scores: np.ndarray) -> None:
        """Their scores, as (point, goal)."""

    def catch_up(self, check: Callable[[], None]) -> None:
        """Another version of the library, or another CPU, may ask for other points."""
        points = None
        while self._learnt < len(self._told.rows):
            check()
            points = self.ask()
            scores = self._told.rows[self._learnt :][: len(points)]
            if len(scores) < len(points):
                raise DivergedError
            self._learn(scores)
        if points is not None and zlib.crc32(points.tobytes()) != self._checksum:
            raise DivergedError

    def advance(self, allowed: int) -> Generation:
        points = self.ask()
        scores = self._score(points[:allowed])
        if len(scores) == len(points):
            self._told.extend(scores)
            self._checksum = zlib.crc32(points.tobytes())
            self._learn(scores)
        combined = self.objective.combined(scores)
        return Generation(points[combined.argmin()], float(combined.min()), len(scores))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self.objective.score(points, self._rng)

    def _learn(self, scores: np.ndarray) -> None:
        self.tell(scores)
        self._learnt += len(scores)
