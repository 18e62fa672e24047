"""Learns a whole genome from a random start, by back-propagation through its development.

One *climb* has these steps. A small network is trained on a small grid, which is then enlarged a
pixel or two at a time, and at full size it is trained to settle. If its pictures are not yet good
enough, it is *widened*: it becomes the core of a larger network, whose read-out is fitted to it
(see `development/split.py`). Last, *joining* trains all weights of the larger network together.

Widening is quick, as fine detail is learnt by curve fitting and not through a development.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from embryo.fitness import flat_error
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.split import Split
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.cores import grow_core
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.models.cellular.objectives.unrolled import KEPT, NOISY, UnrolledLoss, Unrolling
from embryo.models.cellular.training.curriculum import DESCENT_CURRICULUM
from embryo.models.cellular.training.readout_fitting import ReadoutFitting
from embryo.search.descent import Batches, Rate, descend
from embryo.search.objective import Differentiable
from embryo.search.optimiser import Attempt
from embryo.search.soap import Soap
from embryo.search.tracker import Tracker


@dataclass(frozen=True)
class LearningHyperparameters:
    # The rate falls with the side, as a longer development is more sensitive to its weights.
    rate_times_side: float = 0.2
    least_side: int = 8  # smaller grids get no higher a rate
    heads_rate: float = 0.07  # the heads take no part in development, so they may move fast
    # A loss that rises by more than this at a new size has leapt. Smaller rises are usual, as each
    # size samples the picture's edges differently.
    leap: float = 0.05
    rate_after_leap: float = 0.6  # a factor, for the rest of the climb

    first_grid_iterations: int = 240
    border_effort: float = 3  # multiplies those, if only the border tells the targets apart
    enlarging_iterations: int = 360  # for each e-fold of the side
    settling_iterations: int = 168
    settling_motion_weight: float = 8  # so that the embryo comes to rest as the monitor demands

    # A fine texture blurs on a small grid, and teaches the cells nothing about where they are.
    # A *probed* climb therefore adds `position_loss`, which `objectives/probe.py` explains.
    hopeless: float = 0.5  # any other is dropped if it keeps this share of a flat picture's error
    position_weight: float = 1  # high enough to outweigh the colours

    # With `sizes`, the embryo has to find out how large it is, which is slow to learn.
    sizes_effort: float = 3  # a factor for the iterations of enlarging
    sizes_settling_effort: float = 6
    sizes_steps_per_side: float = 2

    readouts: tuple[tuple[int, int], ...] = ((4, 16), (12, 48), (24, 96))  # states and neurons
    worthwhile_readout: float = 0.65  # a larger one must bring the loss below this share
    readout_noise: float = 0.003  # more makes the picture steadier under noise, and less exact

    # Joining starts close to a minimum, and the read-out amplifies any change of the core. So its
    # rate is scaled down by this factor times the root of the error that is left.
    joining_rate: float = 0.3
    joining_iterations: int = 48


HYPERPARAMETERS = LearningHyperparameters()


def learning_rates(loss: UnrolledLoss, side: int) -> np.ndarray:
    """A rate for each weight of the loss's genome, on a grid of this side."""
    hyper = HYPERPARAMETERS
    rates = np.full(loss.size, hyper.rate_times_side / max(side, hyper.least_side))
    rates[: loss.problem.automaton.controller.heads_size] = hyper.heads_rate
    return rates


def joining_factor(error: float, problem: Problem) -> float:
    """The factor for `learning_rates` that suits a genome which has only this error left."""
    # Each size waits long for its turn, and so is slow to correct a step that harms it.
    return float(HYPERPARAMETERS.joining_rate * error**0.5 / len(problem.sides))


class Climb:
    """One genome's way from a random start to a result."""

    def __init__(self, problem: Problem, tracker: Tracker, effort: float, probed: bool) -> None:
        """`effort` multiplies the usual iterations. `probed` adds `position_loss` to the loss."""
        hyper = HYPERPARAMETERS
        self._problem = problem
        self._tracker = tracker
        self._effort = effort
        self._probed = probed
        self._unrolling = Unrolling(position_weight=hyper.position_weight if probed else 0)
        if problem.sizes:
            self._unrolling = replace(self._unrolling, steps_per_side=hyper.sizes_steps_per_side)
        self._full_side = problem.sides[-1]
        self._rate_factor = 1.0

    def run(self, point: np.ndarray, may_widen: bool) -> bool:
        """Climb from a point. Return False if it failed in a way that widening cannot mend."""
        self._verify(self._grow(point))
        verdict = self._latest
        too_large = HYPERPARAMETERS.hopeless * flat_error(self._problem.targets)
        is_hopeless = not self._probed and (verdict.errors > too_large + self._problem.limits).any()
        if is_hopeless or not verdict.monitor_content.all():
            return False
        if may_widen and not self._widen(verdict.genome):
            return False
        return not self._latest.fragile

    def _grow(self, point: np.ndarray) -> Attempt[Differentiable]:
        """Train from this point up to the full size, and return the last attempt."""
        hyper = HYPERPARAMETERS
        config = self._problem.automaton.config
        opening = self._effort * hyper.first_grid_iterations
        if config.targets > 1 and config.signal != "input":
            opening *= hyper.border_effort
        enlarging = self._effort * hyper.enlarging_iterations
        settling = self._effort * hyper.settling_iterations
        if self._problem.sizes:
            enlarging *= hyper.sizes_effort
            settling *= hyper.sizes_settling_effort
        first, *later = DESCENT_CURRICULUM.sides(self._problem)
        loss = UnrolledLoss(self._problem, first, self._unrolling)
        soap = Soap(loss.shapes)
        attempt: Attempt[Differentiable] = Attempt(f"growing at {first}", loss, point)
        rate = Rate(learning_rates(loss, first), cooling=0)
        descend(attempt, round(opening), rate, self._tracker, soap)

        for previous, side in zip([first, *later], later, strict=False):
            iterations = math.ceil(enlarging * math.log(side / previous))
            attempt = self._enlarge(attempt, side, iterations, soap)

        unrolling = replace(self._unrolling, motion_weight=hyper.settling_motion_weight)
        loss = UnrolledLoss(self._problem, self._full_side, unrolling)
        rates = self._rate_factor * learning_rates(loss, self._full_side)
        attempt = Attempt("settling", loss, attempt.point)
        rate = Rate(rates, warms_up=False, cooling=1)
        return descend(attempt, round(settling), rate, self._tracker, soap)

    def _widen(self, core_genome: np.ndarray) -> bool:
        """Try ever larger read-outs on a genome that `_grow` found, until one ends the search.

        Return False as soon as it shows that the core is to blame.
        """
        hyper = HYPERPARAMETERS
        tracker = self._tracker
        network = self._problem.automaton.network
        assert isinstance(network, MLP)
        whole = Split(network, network.states, network.hidden)
        # A variable grid's few cells are to be coloured almost exactly, which noise would prevent.
        noise = 0 if self._problem.automaton.tiling else hyper.readout_noise
        core = grow_core(self._problem, whole, core_genome, "learnt", noise)
        losses: list[float] = []
        for readout in hyper.readouts:
            has_stalled = len(losses) > 1 and losses[-1] > hyper.worthwhile_readout * losses[-2]
            if has_stalled or (self._latest.reproduced.all() and self._latest.fragile):
                return False
            states, neurons = readout
            hidden = [count + neurons for count in network.hidden]
            problem = self._problem.with_network(network.states + states, network.chemicals, hidden)
            loss = ReadoutLoss(problem, core, tracker.rng)
            loss.verify_below = 0  # only joined genomes are to become results
            is_last = readout is hyper.readouts[-1]
            losses.append(ReadoutFitting(loss, tracker, self._join, is_last).run())
        return True

    def _enlarge(
        self, previous: Attempt[Differentiable], side: int, iterations: int, soap: Soap
    ) -> Attempt[Differentiable]:
        """Go on at the next size. If the loss leaps, try once more at a lower rate."""
        loss = UnrolledLoss(self._problem, side, self._unrolling)
        for _ in range(2):
            attempt: Attempt[Differentiable] = Attempt(f"growing at {side}", loss, previous.point)
            rate = Rate(self._rate_factor * learning_rates(loss, side), warms_up=False, cooling=0)
            descend(attempt, iterations, rate, self._tracker, soap)
            if attempt.score < previous.score + HYPERPARAMETERS.leap:
                break
            self._rate_factor *= HYPERPARAMETERS.rate_after_leap
            soap.reset_momentum()
        return attempt

    def _join(self, fit: Attempt[Differentiable]) -> None:
        """Train the core, the read-out and their cross links together, and verify the genome."""
        hyper = HYPERPARAMETERS
        assert isinstance(fit.objective, ReadoutLoss)
        genome = fit.objective.genome(fit.point)
        unrolling = Unrolling(motion_weight=0, starts=(KEPT, NOISY))
        loss = UnrolledLoss(fit.objective.problem, self._full_side, unrolling)
        batches = Batches(loss)
        batches.position = loss.grown_state(genome)
        factor = joining_factor(fit.score, self._problem)
        rate = Rate(factor * learning_rates(loss, self._full_side))
        attempt = Attempt("joining", loss, genome)
        descend(attempt, hyper.joining_iterations, rate, self._tracker, batches=batches)
        self._verify(attempt)

    def _verify(self, attempt: Attempt[Differentiable]) -> None:
        verdict = self._tracker.offer(attempt.objective, attempt.point)
        assert isinstance(verdict, Verdict)
        attempt.verified = attempt.score
        self._latest = verdict
        self._tracker.check()
