"""The base of optimisers from libraries, which are *asked* for points and *told* their scores.

A library's internals are never saved. To resume a search, the library is set up with the same seed
and told the same scores again, which needs no evaluation.
"""

import zlib
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from embryo.search.journal import DivergedError
from embryo.search.objective import BlackBox
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.state import Log


class AskAndTell(Optimiser):
    """Logs the scores that a library is told, so that they can be replayed.

    A subclass sets up its library when it is first asked, and not in `__init__`: by then a resumed
    run has restored `seed` and the other attributes in `changing`.
    """

    changing: tuple[str, ...] = "objective", "seed", "done", "_scores", "_checksum"
    not_saved = "_told", "_asked"

    def __init__(self, objective: BlackBox, rng: np.random.Generator) -> None:
        self.objective = objective
        self.seed = int(rng.integers(1 << 62))
        self._scores = Log(objective.goals)
        self._told = 0  # how many of the logged scores the library has been told
        self._rng = rng
        self._checksum = 0  # of the points whose scores were told last

    @abstractmethod
    def ask(self) -> np.ndarray:
        """The next population, as (point, size)."""

    @abstractmethod
    def tell(self, scores: np.ndarray) -> None:
        """Tell the library the scores (point, goal) of the population that `ask` returned."""

    def catch_up(self, check: Callable[[], None]) -> None:
        """Replay the logged scores.

        Raises `DivergedError` if the library asks for other points than it did then, as it may in
        another version or on another CPU.
        """
        points = None
        while self._told < len(self._scores.rows):
            check()
            points = self.ask()
            scores = self._scores.rows[self._told :][: len(points)]
            if len(scores) < len(points):
                raise DivergedError
            self._tell_and_count(scores)
        if points is not None and zlib.crc32(points.tobytes()) != self._checksum:
            raise DivergedError

    def advance(self, allowed: int) -> Generation:
        points = self.ask()
        scores = self._score(points[:allowed])
        if len(scores) == len(points):  # or else the budget has cut the generation short
            self._scores.extend(scores)
            self._checksum = zlib.crc32(points.tobytes())
            self._tell_and_count(scores)
        combined = self.objective.combined(scores)
        return Generation(points[combined.argmin()], float(combined.min()), len(scores))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self.objective.score(points, self._rng)

    def _tell_and_count(self, scores: np.ndarray) -> None:
        self.tell(scores)
        self._told += len(scores)
