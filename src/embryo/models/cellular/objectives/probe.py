"""Objectives that reward cells for knowing where they are, with no read-out yet.

A *probe* is a ridge regression from the cells' values to what a read-out would need to know. It is
fitted anew to each embryo, and then thrown away, so no genome contains it. It only shapes the
score: how the cells find out their places is left to the search.
"""

import numpy as np

from embryo.models.cellular.development.split import Split
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.whole_genome import GuidingFitness

_RIDGE = 1e-3  # keeps a probe from reading differences so faint that noise would drown them
_FEATURES = 16  # random tanh neurons, which let a probe read what a small read-out could
_LEAST_SPREAD = 0.01  # of a value over the cells; a fainter one is not scaled up to 1
_POSITION_WEIGHT = 4  # for evolution, against 1 for the colours, which a probe reads only roughly


def position_loss(values: np.ndarray, positions: np.ndarray) -> tuple[float, np.ndarray]:
    """The loss of a linear probe from values to positions, and its gradient for the values.

    Both are (variable, cell). The probe is at its optimum, so its change adds nothing to that.
    """
    weights, residuals = _regression(values, positions)
    cells = values.shape[1]
    loss = np.vdot(residuals, residuals) / cells + _RIDGE * np.vdot(weights, weights)
    return float(loss), 2 / cells * weights @ residuals


def _regression(inputs: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A ridge regression's weights (..., input, output) and residuals (..., output, cell)."""
    inputs = inputs - inputs.mean(-1, keepdims=True)
    outputs = outputs - outputs.mean(-1, keepdims=True)
    cells = inputs.shape[-1]
    covariance = inputs @ inputs.mT / cells + _RIDGE * np.eye(inputs.shape[-2], dtype=inputs.dtype)
    weights = np.linalg.solve(covariance, inputs @ outputs.mT / cells)
    return weights, weights.mT @ inputs - outputs


class CoreFitness(GuidingFitness):
    """For evolution: how well a probe can tell colours and positions from a core's chemicals.

    A point is the weights of the core's layers. Its genome has zeros for the read-out.
    """

    def __init__(self, problem: Problem, side: int, split: Split) -> None:
        super().__init__(
            problem.with_automaton(problem.automaton.with_controller(split.core)), side
        )
        self.problem = problem
        self.config = problem.automaton.config
        self.size = split.core.reaction_size
        self.verify_below = 0.0
        self._split = split
        shape = _FEATURES, 1 + split.core.outputs
        self._neurons = np.random.default_rng(0).standard_normal(shape, np.float32)

    def core_genomes(self, points: np.ndarray) -> np.ndarray:
        """Points (..., size) as genomes of the core, whose heads are zero."""
        heads = np.zeros((*points.shape[:-1], self._split.core.heads_size))
        return np.concatenate([heads, points], -1)

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self._split.with_core(self.core_genomes(point))

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return super().score(self.core_genomes(points), rng)

    def _errors(
        self, problem: Problem, genomes: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        automaton = problem.automaton
        values = values - values.mean(-1, keepdims=True)
        values /= values.std(-1, keepdims=True) + _LEAST_SPREAD
        features = np.tanh(self._neurons[:, 1:] @ values + self._neurons[:, :1])
        colours = automaton.to_cells(problem.targets)
        positions = np.broadcast_to(automaton.positions, (self.goals, 2, automaton.cells))
        wanted = np.concatenate([positions, colours], 1).astype(np.float32)
        errors = np.square(_regression(features, wanted)[1]).mean(-1)
        return _POSITION_WEIGHT * errors[..., :2].mean(-1) + errors[..., 2:].mean(-1)
