"""`search: gradient`: descent alone, for each value of `stages`. `schedule.py` has the terms."""

import itertools
import zlib
from dataclasses import dataclass

import numpy as np

from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.cores import grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.models.cellular.objectives.unrolled import UnrolledLoss, Unrolling
from embryo.models.cellular.training.learning import Climb, joining_factor, learning_rates
from embryo.models.cellular.training.readout_fitting import ReadoutFitting
from embryo.models.cellular.training.schedule import Schedule, inherit_provenance
from embryo.search.descent import Batches, Rate, descend
from embryo.search.objective import Outcome
from embryo.search.optimiser import Attempt, Patience
from embryo.search.soap import Soap

NetworkSize = tuple[int, int, int]
"""States, chemicals and hidden neurons."""


@dataclass(frozen=True)
class GradientHyperparameters:
    """The networks serve where the user has left the size open."""

    start_spread: float = 0.1  # enough to make neurons differ, and too little to saturate them

    # stages: scaffold
    scaffold_networks: tuple[NetworkSize, ...] = (
        (1, 2, 8),
        (4, 4, 20),
        (12, 4, 36),
        (24, 4, 68),
        (64, 4, 100),
        (128, 4, 196),
    )
    # Above this side the ramps' steps take most of the time, and two cost a third as much as four.
    two_ramps_side: int = 128
    two_ramps_network: NetworkSize = (12, 2, 34)  # it stands in for the second and the third
    scaffold_restarts: int = 1  # idle ones, before a search without a budget ends

    # stages: growing
    small_network: NetworkSize = (2, 6, 16)  # chemicals matter more than states
    large_network: NetworkSize = (4, 8, 32)  # for detailed pictures, `sizes`, and later climbs
    plain_bytes: int = 600  # pictures are detailed if they compress to more than this
    lengthening: float = 1.5  # each climb takes this many times the previous one's iterations
    longest_effort: float = 8
    failures: int = 3  # failed climbs that count as one restart
    # Idle restarts, before a search without a budget ends. Widened networks all end up much alike.
    widening_restarts: int = 1
    fixed_size_restarts: int = 4
    widening_gain: float = 0.5

    # At full size, descent goes on in rounds. The rate falls to 0 in each, ready for verifying.
    round_iterations: int = 1000
    direct_rounds: int = 4  # idle ones, before a search without a budget ends
    direct_steps_per_side: float = 4  # a random genome moves information slowly
    direct_rate: float = 0.4  # a factor, for those longer developments
    fine_tuning_rate: float = 0.15  # the largest factor, for a warm start
    fine_tuning_iterations: int = 240  # its rounds are short, as a new climb may well do better
    verify_below: float = 0.5  # a verification costs many gradients, so the loss must halve first


HYPERPARAMETERS = GradientHyperparameters()


class GradientSchedule(Schedule):
    """Gradient descent with restarts, on networks from small to large."""

    def scaffold(self) -> None:
        hyper = HYPERPARAMETERS
        sizes = list(hyper.scaffold_networks)
        if self.problem.side > hyper.two_ramps_side:
            sizes[1:3] = [hyper.two_ramps_network]
        problems = [self._with_network(size) for size in sizes]
        problems = problems if self.settings.left_open else [self.problem]
        start = self.start_on_scaffold
        if start:
            size = len(start.genome)
            larger = [each for each in problems if each.automaton.controller.size > size]
            problems = [start.problem, *larger]
        for problem in problems:
            genome = start.genome if start and problem is problems[0] else None
            self._scaffold_fitting(problem, problem is problems[-1]).run(genome)
        for _ in self.restarts(hyper.scaffold_restarts):
            self._scaffold_fitting(problems[-1], is_last=True).run()

    def growing(self) -> None:
        hyper = HYPERPARAMETERS
        climbs = itertools.count()
        restarts = self.restarts(hyper.fixed_size_restarts)
        if self.settings.left_open:
            restarts = self.restarts(hyper.widening_restarts, hyper.widening_gain)
        for _ in restarts:
            for number in itertools.islice(climbs, hyper.failures):
                if self._climb(number):
                    break
            self.refine()

    def direct(self) -> None:
        hyper = HYPERPARAMETERS
        tracker = self.tracker
        loss = self._full_size_loss(self.problem, tracker.start)
        point = self.direct_start(hyper.start_spread)
        rate = Rate(hyper.direct_rate * learning_rates(loss, self.problem.sides[-1]))
        soap = Soap(loss.shapes)
        batches = Batches(loss)
        for _ in self.restarts(hyper.direct_rounds):
            attempt = Attempt("direct", loss, point)
            descend(attempt, hyper.round_iterations, rate, tracker, soap, batches)
            point = attempt.point
            tracker.finish_attempt(attempt)

    def improve(self, start: Outcome) -> None:
        hyper = HYPERPARAMETERS
        assert isinstance(start, Verdict)
        loss = self._full_size_loss(start.problem, start)
        attempt = Attempt("continuing", loss, start.genome)
        factor = min(joining_factor(start.errors.max(), start.problem), hyper.fine_tuning_rate)
        rate = Rate(factor * learning_rates(loss, start.problem.sides[-1]))
        soap = Soap(loss.shapes)
        batches = Batches(loss)
        stalled = Patience(1)
        while True:
            attempt = Attempt("continuing", loss, attempt.point)
            descend(attempt, hyper.fine_tuning_iterations, rate, self.tracker, soap, batches)
            self.tracker.finish_attempt(attempt)
            if stalled.exhausted_by(attempt.score):
                break

    def zero_outcome(self) -> Outcome:
        outcome = super().zero_outcome()
        outcome.provenance = "learnt"  # so that it is not counted among evolution's results
        return outcome

    def refine(self) -> None:
        """A subclass's chance to improve on the best genome between restarts."""

    def _climb(self, number: int) -> bool:
        """Run a climb, given how many went before. Return whether it did not fail."""
        hyper = HYPERPARAMETERS
        is_plain = _compressed_size(self.problem) <= hyper.plain_bytes and not self.problem.sizes
        size = hyper.small_network if is_plain and not number else hyper.large_network
        problem = self._with_network(size)
        may_widen = bool(self.settings.left_open)
        effort = min(hyper.lengthening**number, hyper.longest_effort)
        # Only a read-out can turn the cells' knowledge of their places into a picture.
        climb = Climb(problem, self.tracker, effort, probed=may_widen and number % 2 == 1)
        start = self.start_point(problem.automaton.controller.size, hyper.start_spread)
        is_sound = climb.run(start, may_widen)
        self.tracker.finish_attempt()
        return is_sound

    def _with_network(self, size: NetworkSize) -> Problem:
        """The problem with this network, or with its own if the user chose that."""
        if not self.settings.left_open:
            return self.problem
        states, chemicals, hidden = size
        channels = self.problem.automaton.config.channels
        return self.problem.with_network(max(states, channels), chemicals, hidden)

    def _scaffold_fitting(self, problem: Problem, is_last: bool) -> ReadoutFitting:
        loss = ReadoutLoss(problem, grown_scaffold(problem), self.rng)
        return ReadoutFitting(loss, self.tracker, self.tracker.verify, is_last)

    def _full_size_loss(self, problem: Problem, start: Outcome | None) -> UnrolledLoss:
        unrolling = Unrolling(steps_per_side=HYPERPARAMETERS.direct_steps_per_side)
        loss = UnrolledLoss(problem, problem.sides[-1], unrolling)
        loss.verify_below = HYPERPARAMETERS.verify_below
        if start:
            inherit_provenance(loss, start)
        return loss


def _compressed_size(problem: Problem) -> int:
    """The bytes that the targets take when compressed, as a measure of their detail."""
    return len(zlib.compress(np.rint(255 * problem.targets).astype(np.uint8).tobytes()))
