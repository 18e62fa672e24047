"""Verdicts on genomes that grow a variable grid."""

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.structure_simulator import StructureSimulator
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.search.objective import Outcome

# A grid is scored as unsettled if it changes when each weight moves by up to this share of itself.
_NUDGE = 1e-11  # far above rounding, far below anything that evolution tells apart


class StructureVerdict(Outcome):
    """The grid that a genome grows in float64, and its structure error per target.

    Attributes:
        tiling: its cells.
        steps: how many steps it took.
        settled: whether its cells had stopped merging and dividing.
    """

    def __init__(
        self, problem: Problem, genome: np.ndarray, structure_simulator: StructureSimulator
    ) -> None:
        self.problem = problem
        self.genome = genome
        config = problem.automaton.config
        self.config = config
        nudged = genome * (1 + _NUDGE * np.cos(np.arange(len(genome))))
        grids = structure_simulator.develop_grids(np.array([genome, nudged]), config.max_steps)
        self.tiling = structure_simulator.tiling(grids)
        self.steps = int(grids.steps[0])
        self.errors = problem.structure_error.errors(self.tiling.tiles, grids.counts[:1])[0]
        self.settled = bool(grids.quiet[0] >= config.window)
        # A grid that depends on rounding errors would come out differently on another machine.
        repeatable = np.array_equal(self.tiling.tiles, structure_simulator.tiling(grids, 1).tiles)
        scores = fitness.with_step_penalty(self.errors, grids.steps[0], config.max_steps)
        self.scores = scores if self.settled and repeatable else np.maximum(scores, 1.0)
        self.fitness = float(fitness.combine(self.scores, problem.combine))


class JointVerdict(Outcome):
    """One genome that grows a grid and then, from fresh start values, colours it."""

    def __init__(
        self, problem: Problem, genome: np.ndarray, structure_simulator: StructureSimulator
    ) -> None:
        self.config = problem.automaton.config
        self.genome = genome
        self.structure = StructureVerdict(problem, genome, structure_simulator)
        self.colour = Verdict(problem.on(self.structure.tiling, self.structure), genome)
        self.scores = np.array([self.structure.fitness, self.colour.fitness])
        self.errors = self.colour.errors
        self.fitness = float(self.scores.mean())
