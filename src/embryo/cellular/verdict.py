"""How good a genome really is: its replay in float64, at full size, against the targets."""

from functools import cached_property
from typing import Self

import numpy as np

from embryo import fitness
from embryo.cellular.problem import Problem
from embryo.cellular.trials import Trials, trials_of
from embryo.objective import Outcome


class Verdict(Outcome):
    """A genome's results, one per target. The costly checks run when first asked for.

    Attributes:
        pictures: what it grew, as (target, channel, pixel).
        errors, psnr: how far those are from the targets, in colour.
        scores: each target's published fitness, with the user's error if there is one.
        fitness: their combination.
    """

    def __init__(
        self, problem: Problem, genome: np.ndarray, earlier: Outcome | None = None
    ) -> None:
        self.problem, self.model, self.genome = problem, problem.species.model, genome
        self._trials: Trials = trials_of(
            problem, genome, earlier._trials if isinstance(earlier, Verdict) else None
        )
        growth = self._trials.grown
        self.pictures, self.steps = self._pictures(growth.values), growth.steps[0]
        self.errors = fitness.colour_error(problem.targets, self.pictures)
        self.psnr = fitness.psnr(problem.targets, self.pictures)
        self.scores = problem.scores(problem.errors(self.pictures[None]), growth)[0]
        self.fitness = float(fitness.combine(self.scores, problem.combine))

    def beats(self, other: Self) -> bool:
        """Solved beats unsolved and, among the solved, self-repair beats none; then fitness."""
        fitter = self.fitness < other.fitness
        if (self if fitter else other).sound:
            return fitter
        mine, theirs = ((verdict.all_solved, verdict.sound) for verdict in (self, other))
        return fitter if mine == theirs else mine > theirs

    @property
    def sound(self) -> bool:
        """Every picture is solved and, if that is asked for, repairs itself."""
        return self.all_solved and (not self.problem.repair or bool(self.repairs.all()))

    @property
    def all_solved(self) -> bool:
        """Never so under the user's own error, whose goal is unknown."""
        close = not self.problem.custom_error and (self.errors <= self.problem.limits).all()
        return bool(close and self.solved.all())

    @property
    def sharpness(self) -> float:
        return float(fitness.psnr(self.problem.attainable, self.pictures).min())

    @cached_property
    def solved(self) -> np.ndarray:
        """The embryo settles, and its error is as small as the grid allows, and stays so."""
        solved = self.settled & (self.errors <= self.problem.limits)
        if solved.any():
            solved &= self._errors(self._trials.held.values) <= self.problem.limits
        return solved

    @property
    def settled(self) -> np.ndarray:
        """The monitor was content, and the embryo comes to a true fixed point."""
        finished = self._trials.grown.settled[0]
        return finished & self._trials.held.settled[0] if finished.any() else finished

    @cached_property
    def repairs(self) -> np.ndarray:
        """The picture comes back after a quarter of it is wiped, and after noise of σ = 1."""
        repairs, limits = (
            np.ones(len(self.errors), bool),
            np.fmax(self.problem.limits, 2 * self.errors),
        )
        for values in self._trials.recoveries():
            repairs &= self._errors(values) <= limits
            if not repairs.any():
                break
        return repairs

    def _pictures(self, values: np.ndarray) -> np.ndarray:
        species = self.problem.species
        return species.to_pixels(species.controller.colours(self.genome, values[0]))

    def _errors(self, values: np.ndarray) -> np.ndarray:
        return fitness.colour_error(self.problem.targets, self._pictures(values))
