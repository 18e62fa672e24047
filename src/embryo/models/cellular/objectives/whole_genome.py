"""Whole genomes, scored by developing them."""

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.simulator import Growth
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective
from embryo.search.objective import BlackBox


class PublishedFitness(CellularObjective, BlackBox):
    """The whole genome at full size, with the published fitness.

    Attributes:
        damage: a factor and a noise for each regrowth whose score is averaged in.
    """

    verify_below = 0.95

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.damage: list[tuple[np.ndarray, np.ndarray]] = []
        self._grid, self._rule = problem, problem.rule(np.float32)

    def demand_repair(self, rng: np.random.Generator) -> None:
        automaton = self._grid.automaton
        noise = rng.normal(size=(len(self._grid.targets), *automaton.start.shape))
        spared = ~automaton.random_region(0.25, rng)
        self.damage = [(np.ones(automaton.cells), noise), (spared, 0 * noise)]

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.vstack([self._score_batch(batch, rng) for batch in self.batches(points)])

    def _score_batch(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        grid = self._grid
        grown = grid.grow(points, np.float32, None, self._rule)
        hurt = (grown.values * factor + noise for factor, noise in self.damage)
        growths = [grown, *(grid.grow(points, np.float32, start, self._rule) for start in hurt)]
        errors = (grid.guiding_errors(grid.pictures(points, growth), rng) for growth in growths)
        return np.mean(list(map(self._rate, errors, growths)), 0)

    def _rate(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        return self.problem.scores(errors, growth)


class GuidingFitness(PublishedFitness):
    """The whole genome on a grid whose longer side is `side`, scored to guide a search.

    Steps are capped by the grid's size, and an unsettled embryo is still ranked by its error.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        super().__init__(problem)
        self.verify_below = 0.8 if side == problem.side else 0.0
        self._grid = problem.shrunk(side)
        self._rule, self._max_steps = (
            self._grid.rule(np.float32),
            problem.automaton.monitor.max_steps,
        )
        if self._rule and problem.automaton.config.monitor == "energy":
            self._max_steps = min(self._max_steps, 8 * side + 16)
            self._rule = self._rule._replace(max_steps=self._max_steps)

    def _rate(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        settled = fitness.with_step_penalty(errors, growth.steps, self._max_steps)
        return np.where(growth.settled, settled, 2 * errors + 0.02)
