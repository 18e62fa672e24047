"""Genomes scored by the variable grid that they grow."""

import numpy as np

from embryo import fitness
from embryo.cellular.elites import Elites
from embryo.cellular.objectives.base import Sampled
from embryo.cellular.objectives.development import Development
from embryo.cellular.problem import Problem
from embryo.cellular.shaper import Bodies, Shaper
from embryo.cellular.structure import JointVerdict, StructureVerdict
from embryo.objective import Outcome


class Structure(Sampled):
    """The structure error. Unless `published`, steps are capped by the grid's size, and an
    unsettled embryo is still ranked by its error.

    Attributes:
        elites: of two lineages: the free, and those that cannot tell one side from another.
        isotropic: whether the genomes now being scored are of the second.
    """

    verify_below = 1.0
    changing = ("elites",)

    def __init__(self, problem: Problem, published: bool = False) -> None:
        self.problem, self.size = problem, problem.species.controller.size
        self.elites, self.isotropic = [Elites(self.size), Elites(self.size)], False
        self._published = published
        self._quick, self._exact = (
            Shaper(problem.species, t, problem.workers) for t in ("f4", "f8")
        )
        cap = 2 * problem.side + self.model.window
        self._max_steps = self.model.max_steps if published else min(self.model.max_steps, cap)

    def score(self, points: np.ndarray) -> np.ndarray:
        return self._rate(points, self._quick.shape(points, self._max_steps))

    def verify(self, genome: np.ndarray) -> Outcome:
        return StructureVerdict(self.problem, genome, self._exact)

    def _rate(self, genomes: np.ndarray, bodies: Bodies) -> np.ndarray:
        model, mixture, counts = self.model, self.problem.mixture, bodies.counts
        mixed = mixture.sums(
            np.vstack([own[:n] for own, n in zip(bodies.tiles, counts, strict=True)]), counts
        )
        errors, settled = mixture.errors_of(mixed, counts), bodies.quiet >= model.window
        scores = fitness.with_haste(errors, bodies.steps[:, None], model.max_steps)
        pixels = model.width * model.height
        traits = counts / pixels, mixed.mean(1) / pixels, bodies.steps
        combined = fitness.combine(scores, self.problem.combine)
        self.elites[self.isotropic].add(
            genomes[settled], combined[settled], [trait[settled] for trait in traits]
        )
        return np.where(settled[:, None], scores, 1.0 if self._published else 2 * errors + 0.02)


class Joint(Structure):
    """Two scores per genome: for its grid, and for its colours on that grid."""

    goals = 2

    def combined(self, scores: np.ndarray) -> np.ndarray:
        return scores.mean(-1)

    def score(self, points: np.ndarray) -> np.ndarray:
        problem, bodies = self.problem, self._quick.shape(points, self._max_steps)
        colours = [
            Development(problem.on(self._quick.tiling(bodies, i)), problem.side)(point[None])[0]
            for i, point in enumerate(points)
        ]
        return np.column_stack(
            [fitness.combine(self._rate(points, bodies), problem.combine), colours]
        )

    def verify(self, genome: np.ndarray) -> Outcome:
        return JointVerdict(self.problem, genome, self._exact)


class Variation(Sampled):
    """Changes to some of a genome's weights. `moves` says which of a point's numbers, if any
    (else -1), is added to each weight."""

    verify_below = 1.0
    changing = "_whole", "_genome", "_moves"

    def __init__(self, whole: Structure, genome: np.ndarray, moves: np.ndarray) -> None:
        self._whole, self._genome, self._moves = whole, genome, moves
        self.problem, self.size = whole.problem, int(moves.max()) + 1

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self._genome + np.where(self._moves >= 0, point[..., self._moves], 0)

    def score(self, points: np.ndarray) -> np.ndarray:
        return self._whole.score(self.genome(points))

    def verify(self, genome: np.ndarray) -> Outcome:
        return self._whole.verify(genome)
