"""`search: gradient`: descent alone, for each value of `stages`. `schedule.py` defines the terms.

Under `scaffold` it *fits* read-outs, which is plain curve fitting. To *polish* one is to go on with
it for longer, at a lower rate. Everywhere else it searches *unaided* genomes, which have no
constructed weights, by back-propagation through their development.
"""

from dataclasses import dataclass

import numpy as np

from embryo.fitness import largest_error, psnr_goal
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.cores import grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.models.cellular.objectives.unrolled import UnrolledLoss
from embryo.models.cellular.training.curriculum import DESCENT_CURRICULUM
from embryo.models.cellular.training.schedule import Schedule, inherit_provenance
from embryo.search.descent import Batches, descend
from embryo.search.objective import Differentiable, Outcome
from embryo.search.optimiser import Attempt, Patience
from embryo.search.soap import Soap
from embryo.search.tracker import Tracker

Networks = tuple[tuple[int, int, int], ...]
"""(states, chemicals, hidden) to try in turn, where the user has left the size open."""


@dataclass(frozen=True)
class ReadoutHyperparameters:
    """A read-out's *size* is its number of weights. The *goal* is the loss at the wanted PSNR."""

    networks: Networks = (
        (1, 2, 8),
        (4, 4, 20),
        (12, 4, 36),
        (24, 4, 68),
        (64, 4, 100),
        (128, 4, 196),
    )

    # The first fit is short, as it only has to show whether the network is large enough.
    base_iterations: int = 1000
    weights_per_iteration: int = 2  # a larger read-out needs more iterations
    longest_first_fit: int = 4000

    # The rate falls slowly with the size, and then fast, as wide layers need a much lower one.
    rate: float = 0.15
    rate_exponent: float = -0.25
    wide_size: int = 4000

    # A small read-out often starts badly, and is cheap to fit again from another start.
    small_size: int = 500
    refits: int = 5
    last_network_refits: int = 15  # more, as there is no larger network to turn to
    hopeless: float = 300  # times the goal: the network is then too small, whatever its start

    # Polishing is long, so it is kept for a read-out that may become the result.
    promising: float = 5  # times the goal
    large_size: int = 6000  # above this it is always polished, as the next network costs far more
    polishing_rate: float = 0.7  # a factor, so as to stay in the minimum that was found
    lengthening: int = 3  # each polish takes this many times the previous one's iterations
    longest_polish: int = 24_000  # so that the result is still verified now and then
    worthwhile: float = 0.8  # polishing goes on while it brings the loss below this share
    worthwhile_with_budget: float = 0.95  # for the last network, as the time is there to be spent

    # If no read-out succeeds, the ramps may not suit the task, and unaided genomes get turns.
    affordable_side: int = 64  # the largest side for such turns, whose cost grows with its cube
    restarts: int = 10  # idle ones, before a search without a budget ends
    large_grid_restarts: int = 1  # where only the same read-out can be tried again
    refit_every: int = 8  # one turn in this many still goes to a read-out


@dataclass(frozen=True)
class UnaidedHyperparameters:
    networks: Networks = ((1, 2, 8), (2, 4, 16), (4, 6, 32))
    starts_per_network: int = 2  # so that one unlucky start does not rule out a small network
    start_spread: float = 0.1  # enough to make neurons differ, and too little to saturate them

    # The rate falls with the side, as a longer development is more sensitive to its weights.
    rate_times_side: float = 0.08
    least_side: int = 8  # smaller grids get no higher a rate
    fine_tuning_rate: float = 0.4  # a factor, for a genome that already grows its pictures

    growing_restarts: int = 12  # idle ones, before a search without a budget ends
    first_grid_iterations: int = 2000  # most of the learning is done where it is cheapest
    later_grid_iterations: int = 400
    # A last descent weighs motion more, so that the embryo comes to rest as the monitor demands.
    settling_iterations: int = 600
    settling_motion_weight: float = 3

    # At full size, descent goes on in rounds. The rate falls to 0 in each, ready for verifying.
    round_iterations: int = 1000
    direct_rounds: int = 4  # idle ones, before a search without a budget ends


READOUT = ReadoutHyperparameters()
UNAIDED = UnaidedHyperparameters()


class GradientSchedule(Schedule):
    """Gradient descent with restarts, on networks from small to large."""

    def scaffold(self) -> None:
        problems = self._with_networks(READOUT.networks)
        start = self.start_on_scaffold
        if start:
            size = len(start.genome)
            larger = [each for each in problems if each.automaton.controller.size > size]
            problems = [start.problem, *larger]
        for problem in problems:
            is_first = problem is problems[0]
            is_last = problem is problems[-1]
            self._fit_readout(problem, is_last, start if is_first else None)

        affordable = self.problem.side <= READOUT.affordable_side
        for turn in self.restarts(READOUT.restarts if affordable else READOUT.large_grid_restarts):
            if (turn + 1) % READOUT.refit_every == 0 or self.solved or not affordable:
                self._fit_readout(problems[-1], is_last=True)
            else:
                self._follow_curriculum(turn)
            self.refine()

    def growing(self) -> None:
        for turn in self.restarts(UNAIDED.growing_restarts):
            self._follow_curriculum(turn)
            self.refine()

    def direct(self) -> None:
        tracker = self.tracker
        loss = UnrolledLoss(self.problem, self.problem.side)
        if tracker.start:
            inherit_provenance(loss, tracker.start)
        point = self.direct_start(UNAIDED.start_spread)
        rate = _unaided_rate(self.problem.side)
        soap = Soap(loss.shapes)
        batches = Batches(loss)
        for _ in self.restarts(UNAIDED.direct_rounds):
            attempt = Attempt("direct", loss, point)
            descend(attempt, UNAIDED.round_iterations, rate, tracker, soap, batches)
            point = attempt.point
            tracker.finish_attempt(attempt)

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, Verdict)
        loss = UnrolledLoss(start.problem, start.problem.side)
        inherit_provenance(loss, start)
        attempt = Attempt("continuing", loss, start.genome)
        rate = UNAIDED.fine_tuning_rate * _unaided_rate(start.problem.side)
        soap = Soap(loss.shapes)
        batches = Batches(loss)
        stalled = Patience(1)
        while not stalled.exhausted_by(attempt.score):
            attempt = Attempt("continuing", loss, attempt.point)
            descend(attempt, UNAIDED.round_iterations, rate, self.tracker, soap, batches)
            self.tracker.finish_attempt(attempt)

    def refine(self) -> None:
        """A subclass's chance to improve on the best genome between restarts."""

    def _with_networks(self, networks: Networks) -> list[Problem]:
        """The problem with each of these networks, or only with its own if the user chose that."""
        if not self.settings.left_open:
            return [self.problem]
        channels = self.problem.automaton.config.channels
        return [
            self.problem.with_network(max(states, channels), chemicals, hidden)
            for states, chemicals, hidden in networks
        ]

    def _follow_curriculum(self, turn: int) -> None:
        """Train a random genome on ever larger grids, and then train it to settle.

        The genome is dropped as soon as it falls clearly behind earlier ones.
        """
        tracker = self.tracker
        problems = self._with_networks(UNAIDED.networks)
        problem = problems[min(turn // UNAIDED.starts_per_network, len(problems) - 1)]
        point = self.start_point(problem.automaton.controller.size, UNAIDED.start_spread)
        iterations = UNAIDED.first_grid_iterations
        soap = None
        for side in DESCENT_CURRICULUM.sides(self.problem):
            loss = UnrolledLoss(problem, side)
            soap = soap or Soap(loss.shapes)
            attempt = Attempt(f"growing at {side}", loss, point)
            descend(attempt, iterations, _unaided_rate(side), tracker, soap)
            point = attempt.point
            iterations = UNAIDED.later_grid_iterations
            if side == problem.side:
                tracker.finish_attempt(attempt)
            self.best_scores.add(side, attempt.score)
            if self.best_scores.outclass(side, attempt.score, tracker.best):
                return

        loss = UnrolledLoss(problem, problem.side, UNAIDED.settling_motion_weight)
        attempt = Attempt("settling", loss, point)
        rate = UNAIDED.fine_tuning_rate * _unaided_rate(problem.side)
        descend(attempt, UNAIDED.settling_iterations, rate, tracker, soap)
        tracker.finish_attempt(attempt)

    def _fit_readout(self, problem: Problem, is_last: bool, start: Verdict | None = None) -> None:
        """Fit a network of one size, and end the search if no larger one is called for.

        `is_last` says that there is no larger network. `start` is a genome to go on from.
        """
        tracker = self.tracker
        fitter = _ReadoutFitter(ReadoutLoss(problem, grown_scaffold(problem), self.rng), tracker)
        size = fitter.loss.size
        goal = _error_at(psnr_goal(problem.automaton.config.grid == "variable"), problem)
        iterations = READOUT.base_iterations + size // READOUT.weights_per_iteration
        iterations = min(iterations, READOUT.longest_first_fit)
        if start:
            best = fitter.polish(fitter.loss.readouts.readout(start.genome), iterations)
        else:
            best = fitter.fit_afresh(iterations)

        if size <= READOUT.small_size:
            for _ in range(READOUT.last_network_refits if is_last else READOUT.refits):
                has_a_chance = is_last or best.score < READOUT.hopeless * goal
                if best.score > goal and has_a_chance:
                    best = min(best, fitter.fit_afresh(iterations), key=lambda each: each.score)
        tracker.verify(best)

        is_ample = is_last or size > READOUT.large_size
        polishing = is_ample or best.score < READOUT.promising * goal
        while polishing:
            iterations = min(READOUT.lengthening * iterations, READOUT.longest_polish)
            before = best.score
            best = fitter.polish(best.point, iterations)
            tracker.verify(best)
            if is_ample:
                tracker.finish_attempt()
            patient = is_last and tracker.has_budget
            share = READOUT.worthwhile_with_budget if patient else READOUT.worthwhile
            polishing = best.score < share * before and (is_last or self._good_enough)
        if self._good_enough:
            tracker.stop_on_success()

    @property
    def _good_enough(self) -> bool:
        """Whether the best genome would end a search that has no budget."""
        return bool(self.tracker.best and self.tracker.best.is_final(has_budget=False))


class _ReadoutFitter:
    """Descents on the read-out of one network. Each goes on through the same batches of cells."""

    def __init__(self, loss: ReadoutLoss, tracker: Tracker) -> None:
        self.loss = loss
        self._tracker = tracker
        self._batches = Batches(loss)
        width_factor = min(READOUT.wide_size / loss.size, 1)
        self._rate = READOUT.rate * loss.size**READOUT.rate_exponent * width_factor

    def fit_afresh(self, iterations: int) -> Attempt[Differentiable]:
        attempt = Attempt("read-out", self.loss, self.loss.random_point(self._tracker.rng))
        return descend(attempt, iterations, self._rate, self._tracker, batches=self._batches)

    def polish(self, point: np.ndarray, iterations: int) -> Attempt[Differentiable]:
        attempt = Attempt("polishing", self.loss, point)
        rate = self._rate * READOUT.polishing_rate
        return descend(attempt, iterations, rate, self._tracker, batches=self._batches)


def _error_at(psnr: float, problem: Problem) -> float:
    """About the colour error of a picture with this PSNR, in dB."""
    targets = problem.targets
    return float(10 ** (-psnr / 10) * targets[0].size / largest_error(targets).mean())


def _unaided_rate(side: int) -> float:
    return UNAIDED.rate_times_side / max(side, UNAIDED.least_side)
