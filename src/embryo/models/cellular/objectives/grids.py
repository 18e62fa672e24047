"""Genomes scored by the variable grid that they grow."""

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.structure_simulator import Grids, StructureSimulator
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective
from embryo.models.cellular.objectives.whole_genome import GuidingFitness
from embryo.search.map_elites import NO_NICHE, Described
from embryo.search.objective import Outcome

_NICHES = 44, 9, 16  # bins of a grid's cells, of its mixture, and of its steps


class StructureFitness(CellularObjective, Described):
    """The structure error. Unless `published`, steps are capped by the grid's size, and an
    unsettled embryo is still ranked by its error."""

    def __init__(self, problem: Problem, published: bool = False) -> None:
        super().__init__(problem)
        config = problem.automaton.config
        self._published = published
        self._quick = StructureSimulator(problem.automaton, "f4", problem.workers)
        self._exact = StructureSimulator(problem.automaton, "f8", problem.workers)
        cap = 2 * problem.side + config.window
        self._max_steps = config.max_steps if published else min(config.max_steps, cap)

    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rated = [self._rate(self._grow(batch)) for batch in self.batches(points)]
        scores, niches = zip(*rated, strict=True)
        return np.vstack(scores), np.hstack(niches)

    def verify(self, genome: np.ndarray) -> Outcome:
        return StructureVerdict(self.problem, genome, self._exact)

    def _grow(self, genomes: np.ndarray) -> Grids:
        return self._quick.develop_grids(genomes, self._max_steps)

    def _rate(self, grids: Grids) -> tuple[np.ndarray, np.ndarray]:
        """The grids' scores (grid, target), and their niches."""
        config = self.problem.automaton.config
        mixture = self.problem.mixture
        counts = grids.counts
        tiles = np.vstack([own[:count] for own, count in zip(grids.tiles, counts, strict=True)])
        mixed = mixture.sums(tiles, counts)
        errors = mixture.errors_of(mixed, counts)
        settled = grids.quiet >= config.window
        scores = fitness.with_step_penalty(errors, grids.steps[:, None], config.max_steps)
        unsettled_scores = 1.0 if self._published else 2 * errors + 0.02
        pixels = config.width * config.height
        niches = _niches(counts / pixels, mixed.mean(1) / pixels, grids.steps)
        return np.where(settled[:, None], scores, unsettled_scores), np.where(
            settled, niches, NO_NICHE
        )


def _niches(cells: np.ndarray, mixture: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """From the cells and the mixture, both per pixel, and the steps."""
    bins = _NICHES[0] * cells, 1.5 * np.log2(1 + 1000 * mixture), 2 * np.log2(steps)
    return np.asarray(np.ravel_multi_index(np.array(bins, int), _NICHES, "clip"))


class JointFitness(StructureFitness):
    """Two scores per genome: for its grid, and for its colours on that grid."""

    def __init__(self, problem: Problem, published: bool = False) -> None:
        super().__init__(problem, published)
        self.goals = 2

    def combined(self, scores: np.ndarray) -> np.ndarray:
        return scores.mean(-1)

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.vstack([self._score_batch(batch, rng) for batch in self.batches(points)])

    def verify(self, genome: np.ndarray) -> Outcome:
        return JointVerdict(self.problem, genome, self._exact)

    def _score_batch(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        problem = self.problem
        grids = self._grow(points)
        colours = [
            GuidingFitness(problem.on(self._quick.tiling(grids, i)), problem.side).score(
                point[None], rng
            )
            for i, point in enumerate(points)
        ]
        per_target = np.stack([self._rate(grids)[0], np.vstack(colours)], 1)
        return fitness.combine(per_target, problem.combine)


class Variation(CellularObjective, Described):
    """Changes to some weights of a parent genome.

    `moves` says which of a point's numbers, if any (else -1), is added to each weight.
    """

    # The parent comes from an archive, which a resumed search has only once it has caught up.
    changing = ("_parent",)

    def __init__(self, whole: StructureFitness, parent: np.ndarray, moves: np.ndarray) -> None:
        super().__init__(whole.problem)
        self.size = int(moves.max()) + 1
        self._whole = whole
        self._parent = parent
        self._moves = moves

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self._parent + np.where(self._moves >= 0, point[..., self._moves], 0)

    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._whole.describe(self.genome(points))

    def verify(self, genome: np.ndarray) -> Outcome:
        return self._whole.verify(genome)
