"""Objectives for evolution that score genomes by the variable grid that they grow.

A grid's *mixture* is how far its cells are from covering one colour each: see
`evaluation/structure_error.py`. Its *niche* is the bin of MAP-Elites that it falls in, by its
number of cells, its mixture and its steps.
"""

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.structure_simulator import Grids, StructureSimulator
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective, unsettled_scores
from embryo.models.cellular.objectives.whole_genome import GuidingFitness
from embryo.search.map_elites import NO_NICHE, NicheObjective
from embryo.search.objective import Outcome

UNCHANGED = -1
"""In the `moves` of a `Variation`: a weight that stays as it is."""

_STEPS_PER_SIDE = 2  # the cap on a guiding development: time to cross the grid and come back

# Finer niches keep more stepping stones, and leave fewer variations for each.
_CELL_BINS = 44
_MIXTURE_BINS = 9
_STEP_BINS = 16
# Mixture and steps are binned by their logarithms, as they span orders of magnitude.
_MIXTURE_BINS_PER_DOUBLING = 1.5
_STEP_BINS_PER_DOUBLING = 2
_MIXTURE_SCALE = 1000  # a mixture per pixel well below 1 / _MIXTURE_SCALE counts as none


class StructureFitness(CellularObjective, NicheObjective):
    """The structure error of a genome's grid, grown in float32, with the step penalty.

    Unless `published`, steps are capped by the grid's size, and an unsettled embryo is still ranked
    by its error.
    """

    def __init__(self, problem: Problem, published: bool = False) -> None:
        super().__init__(problem)
        config = problem.automaton.config
        self._published = published
        self._quick = StructureSimulator(problem.automaton, "f4", problem.workers)
        self._exact = StructureSimulator(problem.automaton, "f8", problem.workers)
        cap = _STEPS_PER_SIDE * problem.side + config.window
        self._max_steps = config.max_steps if published else min(config.max_steps, cap)

    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        described = [self._describe_grids(self._grow(batch)) for batch in self.batches(points)]
        scores, niches = zip(*described, strict=True)
        return np.vstack(scores), np.hstack(niches)

    def verify(self, genome: np.ndarray) -> Outcome:
        return StructureVerdict(self.problem, genome, self._exact)

    def _grow(self, genomes: np.ndarray) -> Grids:
        return self._quick.develop_grids(genomes, self._max_steps)

    def _describe_grids(self, grids: Grids) -> tuple[np.ndarray, np.ndarray]:
        """The grids' scores (grid, target), and their niches."""
        config = self.problem.automaton.config
        structure_error = self.problem.structure_error
        counts = grids.counts
        tiles = np.vstack([own[:count] for own, count in zip(grids.tiles, counts, strict=True)])
        mixtures = structure_error.mixtures(tiles, counts)
        errors = structure_error.errors_of(mixtures, counts)
        settled = grids.quiet >= config.window

        if_settled = fitness.with_step_penalty(errors, grids.steps[:, None], config.max_steps)
        if_unsettled = 1.0 if self._published else unsettled_scores(errors)
        scores = np.where(settled[:, None], if_settled, if_unsettled)

        pixels = config.width * config.height
        niches = _niches(counts / pixels, mixtures.mean(1) / pixels, grids.steps)
        return scores, np.where(settled, niches, NO_NICHE)


def _niches(cells: np.ndarray, mixture: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each grid's niche, from its cells and its mixture, both per pixel, and its steps."""
    bins = [
        _CELL_BINS * cells,
        _MIXTURE_BINS_PER_DOUBLING * np.log2(1 + _MIXTURE_SCALE * mixture),
        _STEP_BINS_PER_DOUBLING * np.log2(steps),
    ]
    shape = _CELL_BINS, _MIXTURE_BINS, _STEP_BINS
    return np.asarray(np.ravel_multi_index(np.array(bins, int), shape, "clip"))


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
        colour_scores = []
        for i, point in enumerate(points):
            on_own_grid = GuidingFitness(problem.on(self._quick.tiling(grids, i)), problem.side)
            colour_scores.append(on_own_grid.score(point[None], rng))
        structure_scores, _ = self._describe_grids(grids)
        per_target = np.stack([structure_scores, np.vstack(colour_scores)], 1)
        return fitness.combine(per_target, problem.combine)


class Variation(CellularObjective, NicheObjective):
    """The objective `whole`, seen from a parent genome: a point is a change to some of its weights.

    `moves` has, for each weight, the index of the point's number that is added to it, or
    `UNCHANGED`. Weights with the same index move together.
    """

    # `_parent` is saved and restored. It is picked from an archive, and a resumed search does not
    # have that archive until it has caught up.
    changing = ("_parent",)

    def __init__(self, whole: StructureFitness, parent: np.ndarray, moves: np.ndarray) -> None:
        super().__init__(whole.problem)
        self.size = int(moves.max()) + 1
        self._whole = whole
        self._parent = parent
        self._moves = moves

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self._parent + np.where(self._moves != UNCHANGED, point[..., self._moves], 0)

    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._whole.describe(self.genome(points))

    def verify(self, genome: np.ndarray) -> Outcome:
        return self._whole.verify(genome)
