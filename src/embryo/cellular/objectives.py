"""The things that a search minimises. Each scores points, and can turn one into a genome."""

from abc import ABC, abstractmethod

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.controller import shade
from embryo.cellular.incubator import Growth
from embryo.cellular.networks import run_layers
from embryo.cellular.problem import Problem
from embryo.cellular.scaffold import Scaffold

_BATCH_VALUES = 1 << 23  # a population is scored in batches that hold about this many values


class Objective(ABC):
    """Scores are like errors: from 0 up, and lower is better.

    Attributes:
        problem: the full-size problem on which this objective's genomes are verified.
        size: the length of a point.
        verify_below: a point is worth verifying once the score falls to this share of the last.
    """

    problem: Problem
    size: int
    verify_below: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        problem = self.problem
        values = len(problem.targets) * problem.species.start.size
        batch = max(_BATCH_VALUES // values, problem.workers.count)
        starts = range(0, len(points), batch)
        return np.concatenate([self.score(points[i : i + batch]) for i in starts])

    @abstractmethod
    def score(self, points: np.ndarray) -> np.ndarray: ...

    def genome(self, point: np.ndarray) -> np.ndarray:
        return point


class Published(Objective):
    """The whole genome at full size, with the published fitness."""

    verify_below = 0.95

    def __init__(self, problem: Problem) -> None:
        self.problem, self.size = problem, problem.species.controller.size

    def score(self, points: np.ndarray) -> np.ndarray:
        problem = self.problem
        growth = problem.grow(points, np.float32)
        return problem.fitness(problem.errors(problem.pictures(points, growth)), growth)


class Development(Objective):
    """The whole genome on a grid whose longer side is `side`, scored to guide a search.

    Steps are capped by the grid's size, and an unsettled embryo is still ranked by its error.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        model = problem.species.model
        full_size = side == max(model.width, model.height)
        self.problem, self.size = problem, problem.species.controller.size
        self.verify_below = 0.8 if full_size else 0.0
        self._small = problem if full_size else problem.shrunk(side)
        self._rule = self._small.rule(np.float32)
        self._max_steps = problem.species.monitor.max_steps
        if self._rule and model.monitor == "energy":
            self._max_steps = min(self._max_steps, 8 * side + 16)
            self._rule = self._rule._replace(max_steps=self._max_steps)

    def score(self, points: np.ndarray) -> np.ndarray:
        growth = self._small.grow(points, np.float32, rule=self._rule)
        return fitness.combine(self._scores(points, growth), self.problem.combine)

    def _scores(self, points: np.ndarray, growth: Growth) -> np.ndarray:
        errors = self._small.errors(self._small.pictures(points, growth))
        settled = fitness.with_haste(errors, growth.steps, self._max_steps)
        return np.where(growth.settled, settled, 2 * errors + 0.02)


class Readout(Objective):
    """The scaffold's read-out alone: an evaluation is one pass, not a development."""

    verify_below = 0.25

    def __init__(self, problem: Problem) -> None:
        self.problem, self.scaffold = problem, Scaffold(problem.species)
        self.size = self.scaffold.size
        self._features = self.scaffold.features.astype(np.float32)

    def score(self, points: np.ndarray) -> np.ndarray:
        problem = self.problem
        problem.workers.before_job()
        drives = run_layers(points.astype(np.float32), self.scaffold.widths, self._features)
        pictures = shade(drives).reshape(*drives.shape[:2], len(problem.targets), -1)
        errors = fitness.combine(problem.errors(pictures.swapaxes(1, 2)), problem.combine)
        # A slight pull on the weights keeps neurons out of saturation, where a search goes blind.
        return errors + np.minimum(errors, 0.01) * 1e-3 * np.square(points).sum(1)

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self.scaffold.genome(point)
