"""Whole genomes, scored by developing them."""

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.incubator import Growth
from embryo.cellular.objectives.base import Sampled
from embryo.cellular.problem import Problem


class Published(Sampled):
    """The whole genome at full size, with the published fitness.

    Attributes:
        noise: if set, the score is averaged with that of regrowth after adding this.
    """

    verify_below = 0.95

    def __init__(self, problem: Problem) -> None:
        self.problem, self.size = problem, problem.species.controller.size
        self.noise: np.ndarray | None = None
        self._grid, self._rule = problem, problem.rule(np.float32)

    def demand_repair(self, rng: np.random.Generator) -> None:
        self.noise = rng.normal(size=(len(self._grid.targets), *self._grid.species.start.shape))

    def score(self, points: np.ndarray) -> np.ndarray:
        grid, scores, start = self._grid, [], None
        for _ in range(1 if self.noise is None else 2):
            growth = grid.grow(points, np.float32, start, self._rule)
            scores.append(self._rate(grid.errors(grid.pictures(points, growth)), growth))
            start = None if self.noise is None else growth.values + self.noise
        return np.mean(scores, 0)

    def _rate(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        return self.problem.scores(errors, growth)


class Development(Published):
    """The whole genome on a grid whose longer side is `side`, scored to guide a search.

    Steps are capped by the grid's size, and an unsettled embryo is still ranked by its error.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        super().__init__(problem)
        self.verify_below = 0.8 if side == problem.side else 0.0
        self._grid = problem.shrunk(side)
        self._rule, self._max_steps = self._grid.rule(np.float32), problem.species.monitor.max_steps
        if self._rule and problem.species.model.monitor == "energy":
            self._max_steps = min(self._max_steps, 8 * side + 16)
            self._rule = self._rule._replace(max_steps=self._max_steps)

    def _rate(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        settled = fitness.with_haste(errors, growth.steps, self._max_steps)
        return np.where(growth.settled, settled, 2 * errors + 0.02)
