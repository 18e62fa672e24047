"""What a genome really does: its replay in float64, at full size."""

from functools import cached_property

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.kernels.development import Rule
from embryo.cellular.problem import Problem

_HOLD_STEPS = 4096
_NOISE_TRIALS = 4


class Verdict:
    """A genome's results, one per target. The costly checks run when first asked for.

    Attributes:
        pictures: what it grew, as (target, channel, cell).
        errors, psnr: how far those are from the targets, in colour.
        fitness: the published fitness over all targets, with the user's error if there is one.
    """

    def __init__(self, problem: Problem, genome: np.ndarray) -> None:
        self.problem, self.genome = problem, genome
        growth = problem.grow(genome[None], np.float64)
        pictures = problem.pictures(genome[None], growth)
        self._values, self.steps, self._finished = (array[0] for array in growth)
        self.pictures = pictures[0]
        self.errors = fitness.colour_error(problem.targets, self.pictures)
        self.psnr = fitness.psnr(problem.targets, self.pictures)
        self.fitness = float(problem.fitness(problem.errors(pictures), growth)[0])

    def beats(self, other: "Verdict") -> bool:
        """Solved beats unsolved and, among the solved, self-repair beats none; then fitness."""
        if not self.problem.custom_error:
            if self.fitness < other.fitness and self.sound:
                return True
            if self.fitness >= other.fitness and other.sound:
                return False
            if self._standing != other._standing:
                return self._standing > other._standing
        return self.fitness < other.fitness

    @property
    def sound(self) -> bool:
        """Every picture is solved, and repairs itself."""
        return self.all_solved and bool(self.repairs.all())

    @property
    def all_solved(self) -> bool:
        return bool((self.errors <= self.problem.limits).all() and self.solved.all())

    @property
    def solved(self) -> np.ndarray:
        """The embryo settles, and its error is small and stays so."""
        return self.settled & (np.maximum(self.errors, self._held[0]) <= self.problem.limits)

    @property
    def settled(self) -> np.ndarray:
        """The monitor was content, and the embryo is at a true fixed point."""
        return self._finished & self._held[1]

    @cached_property
    def repairs(self) -> np.ndarray:
        """The picture comes back after noise of σ = 1, and after a quarter of it is wiped."""
        model, rng = self.problem.species.model, np.random.default_rng(0)
        wiped = self._values.reshape(-1, model.height, model.width).copy()
        wiped[:, model.height // 4 : -model.height // 4, model.width // 4 : -model.width // 4] = 0
        repairs = self._recovers(wiped.reshape(self._values.shape))
        for _ in range(_NOISE_TRIALS):
            if repairs.any():
                repairs &= self._recovers(self._values + rng.normal(size=self._values.shape))
        return repairs

    @property
    def _standing(self) -> tuple[bool, bool]:
        return self.all_solved, self.sound

    @cached_property
    def _held(self) -> tuple[np.ndarray, np.ndarray]:
        """The errors much later, and whether the embryo then stands still."""
        if not self._finished.any():
            return self.errors, self._finished
        errors, values, _ = self._go_on(self._values, "f8", Rule(_HOLD_STEPS, 1, np.inf, 1e-12))
        return errors, self._go_on(values, "f8", Rule(1, 1, np.inf, 1e-5))[2]

    def _recovers(self, damaged: np.ndarray) -> np.ndarray:
        errors = self._go_on(damaged, "f4", None)[0]
        return errors <= np.maximum(self.problem.limits, 2 * self.errors)

    def _go_on(self, values: np.ndarray, dtype: str, rule: Rule | None) -> tuple[np.ndarray, ...]:
        growth = self.problem.grow(self.genome[None], dtype, values, rule)
        pictures = self.problem.pictures(self.genome[None], growth)[0]
        errors = fitness.colour_error(self.problem.targets, pictures)
        return errors, growth.values[0], growth.settled[0]
