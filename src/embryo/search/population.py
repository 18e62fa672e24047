"""Ask-and-tell optimisers from libraries. One is resumed by telling it its scores again."""

from abc import abstractmethod

import numpy as np

from embryo.cellular.objectives.base import Sampled
from embryo.search.optimiser import Generation, Optimiser
from embryo.stateful import Log


class AskAndTell(Optimiser):
    """A subclass sets up its library from `changing` attributes alone, when first asked."""

    changing: tuple[str, ...] = "objective", "seed", "done", "_told"

    def __init__(self, objective: Sampled, rng: np.random.Generator) -> None:
        self.objective, self.seed = objective, int(rng.integers(1 << 62))
        self._told, self._learnt = Log(objective.goals), 0

    @abstractmethod
    def ask(self) -> np.ndarray:
        """The next points."""

    @abstractmethod
    def tell(self, scores: np.ndarray) -> None:
        """Their scores, as (point, goal)."""

    def advance(self, allowed: int) -> Generation:
        points = self.ask()
        while self._learnt < len(self._told.rows):
            self._learn(self._told.rows[self._learnt :][: len(points)])
            points = self.ask()
        scores = self.objective.by_target(points[:allowed])
        if len(scores) == len(points):
            self._told.extend(scores)
            self._learn(scores)
        combined = self.objective.combined(scores)
        return Generation(points[combined.argmin()], float(combined.min()), len(scores))

    def _learn(self, scores: np.ndarray) -> None:
        self.tell(scores)
        self._learnt += len(scores)
