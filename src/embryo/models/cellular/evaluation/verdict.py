"""How good a genome really is: its replay in float64, at full size, against the targets."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from embryo import fitness
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.trials import trials_of
from embryo.search.objective import Outcome

# A search tries many genomes against the same noise, so a fragile one can pass by luck.
# What is reported therefore rests on noise that no search has seen.
_SELECTING_SEED = 0
_CERTIFYING_SEED = 1


class Verdict(Outcome):
    """A genome's results. Each array has an entry per target.

    Attributes:
        pictures: what it grew, as (target, channel, pixel).
        steps: how many steps that took.
        monitor_content: whether the monitor ended the development, rather than `max_steps`.
        errors: the colour errors of those pictures.
        psnr: their peak signal-to-noise ratios, in dB.
        pixel_errors: how far each pixel is from the best that its cell could show: (target, pixel).
        noisy_errors: the colour errors of a replay under the config's `noise` and `update_rate`.
            Everything above is about quiet steps.
        scores: each target's published fitness, from the noisy replay's error or the user's.
        fitness: their combination.
        solved: it comes to a fixed point whose error is within the limit, and stays so. Its noisy
            error is within the limit too.
        reproduced: it is solved, and no pixel is off by more than `PIXEL_LIMIT`.
    """

    def __init__(self, problem: Problem, genome: np.ndarray) -> None:
        self.problem = problem
        self.config = problem.automaton.config
        self.genome = genome
        self.phase = int(problem.structure is not None)
        self._trials = trials_of(problem, genome)
        growth = self._trials.grown
        self.pictures = self._pictures(growth.values)
        self.steps = growth.steps[0]
        self.monitor_content = growth.settled[0]
        self.errors = fitness.colour_error(problem.targets, self.pictures)
        self.psnr = fitness.psnr(problem.targets, self.pictures)
        self.pixel_errors = fitness.pixel_errors(problem.attainable, self.pictures)
        self._noisy_pictures = self._pictures(self._trials.noisy.values)
        self.noisy_errors = fitness.colour_error(problem.targets, self._noisy_pictures)
        self.scores = problem.scores(problem.errors(self._noisy_pictures[None]), growth)[0]
        self.fitness = float(fitness.combine(self.scores, problem.combine))
        within_limits = np.maximum(self.errors, self.noisy_errors) <= problem.limits
        self.solved = self.monitor_content & within_limits
        if self.solved.any():
            self.solved &= self.settled & self._within_limits(self._trials.held.values)
        self.reproduced = self.solved & self._shows_every_pixel

    def beats(self, other: Self) -> bool:
        """Solved beats unsolved; then reproducing decides, then self-repair, then the fitness.

        Under the user's own error, whose aim is unknown, only the fitness decides.
        """
        fitter = self.fitness < other.fitness
        if self.problem.custom_error:
            return fitter
        mine = self.solved.all(), self.reproduced.all()
        theirs = other.solved.all(), other.reproduced.all()
        if mine != theirs:
            return bool(mine > theirs)
        # The fitter one wins, unless it alone fails to repair. Reading `fragile` runs costly
        # trials, so it is read only where needed.
        if fitter:
            return not self.fragile or other.fragile
        return other.fragile and not self.fragile

    @property
    def fragile(self) -> bool:
        """Every picture is solved, but one does not repair itself although that is asked for."""
        problem = self.problem
        wanted = problem.repair and not problem.custom_error
        return bool(wanted and self.solved.all() and not self._seems_to_repair)

    @property
    def success(self) -> str | None:
        """`reproduced`, or `grid_limit` if the colours are as close as the cells allow, or None.

        It is also None under the user's own error, and for a reproduced but fragile genome.
        """
        problem = self.problem
        if problem.custom_error:
            return None
        if self.reproduced.all():
            return None if self.fragile else "reproduced"
        near = self.errors <= problem.least_errors + problem.limits
        at_limit = problem.unsolvable & self.monitor_content & near & self._shows_every_pixel
        return "grid_limit" if (self.reproduced | at_limit).all() else None

    def is_final(self, has_budget: bool) -> bool:
        # A variable grid's few cells are cheap to colour, so they always get the higher goal.
        goal = fitness.psnr_goal(has_budget or self.problem.automaton.tiling is not None)
        return self._attained_psnr >= goal and self.success is not None

    @property
    def settled(self) -> np.ndarray:
        """The monitor was content, and the embryo comes to a true fixed point."""
        content = self.monitor_content
        return content & self._trials.held.settled[0] if content.any() else content

    @cached_property
    def repairs(self) -> np.ndarray:
        """It is solved, and within the limit again after each wipe and each dose of noise."""
        return self._recovers(_CERTIFYING_SEED)

    @cached_property
    def _seems_to_repair(self) -> bool:
        """Whether it repairs by design, or in the trials whose noise a search may see."""
        return self._trials.repairs_by_design or bool(self._recovers(_SELECTING_SEED).all())

    @cached_property
    def _attained_psnr(self) -> float:
        """The lowest PSNR of any picture, against the best that its cells could show."""
        return float(fitness.psnr(self.problem.attainable, self._noisy_pictures).min())

    @cached_property
    def _shows_every_pixel(self) -> np.ndarray:
        return self.pixel_errors.max(-1) <= fitness.PIXEL_LIMIT

    @cached_property
    def _heals_wipes(self) -> np.ndarray:
        return self._survivors(self.solved, self._trials.after_wipes())

    def _recovers(self, seed: int) -> np.ndarray:
        """Which targets regrow after every wipe, and after every dose of this seed's noise."""
        return self._survivors(self._heals_wipes, self._trials.after_doses(seed))

    def _survivors(self, targets: np.ndarray, recoveries: Iterator[np.ndarray]) -> np.ndarray:
        """Of the targets in a mask, those that always recover. It ends once all have failed."""
        while targets.any() and (values := next(recoveries, None)) is not None:
            targets = targets & self._within_limits(values)
        return targets

    def _pictures(self, values: np.ndarray) -> np.ndarray:
        automaton = self.problem.automaton
        return automaton.to_pixels(automaton.controller.colours(self.genome, values[0]))

    def _within_limits(self, values: np.ndarray) -> np.ndarray:
        errors = fitness.colour_error(self.problem.targets, self._pictures(values))
        return errors <= self.problem.limits
