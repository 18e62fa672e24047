"""Verdicts on genomes that grow a variable grid."""

import numpy as np

from embryo import fitness
from embryo.cellular.problem import Problem
from embryo.cellular.shaper import Shaper
from embryo.cellular.verdict import Verdict
from embryo.objective import Outcome

_NUDGE = 1e-11  # far above rounding, far below anything that evolution tells apart


class StructureVerdict(Outcome):
    """The grid that a genome grows in float64, and its structure error per target."""

    def __init__(self, problem: Problem, genome: np.ndarray, shaper: Shaper) -> None:
        self.problem, self.genome = problem, genome
        self.model = model = problem.species.model
        nudged = genome * (1 + _NUDGE * np.cos(np.arange(len(genome))))
        bodies = shaper.shape(np.array([genome, nudged]), model.max_steps)
        self.tiling, self.steps = shaper.tiling(bodies), int(bodies.steps[0])
        self.errors = problem.mixture.errors(self.tiling.tiles, bodies.counts[:1])[0]
        self.settled = bool(bodies.quiet[0] >= model.window)
        # A grid that hangs on the last bits would come out differently on another machine.
        sturdy = np.array_equal(self.tiling.tiles, shaper.tiling(bodies, 1).tiles)
        scores = fitness.with_haste(self.errors, bodies.steps[0], model.max_steps)
        self.scores = scores if self.settled and sturdy else np.maximum(scores, 1.0)
        self.fitness = float(fitness.combine(self.scores, problem.combine))


class JointVerdict(Outcome):
    """One genome that grows a grid and then, from fresh start values, colours it."""

    def __init__(self, problem: Problem, genome: np.ndarray, shaper: Shaper) -> None:
        self.model, self.genome = problem.species.model, genome
        self.structure = StructureVerdict(problem, genome, shaper)
        self.colour = Verdict(problem.on(self.structure.tiling, self.structure), genome)
        parts = self.structure, self.colour
        self.scores = np.array([part.fitness for part in parts])
        self.errors, self.fitness = self.colour.errors, float(self.scores.mean())
