"""Fits a read-out to a core by descent, which is plain curve fitting.

`development/split.py` defines core and read-out. To *polish* a read-out is to go on with it for
longer, at a lower rate. Its *size* is its number of weights, and the *goal* is the loss at the
wanted PSNR.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from embryo.fitness import PIXEL_LIMIT, largest_error, psnr_goal
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.search.descent import Batches, Rate, descend
from embryo.search.objective import Differentiable
from embryo.search.optimiser import Attempt
from embryo.search.tracker import Tracker


@dataclass(frozen=True)
class FittingHyperparameters:
    # The first fit is short, as it only has to show whether the network is large enough.
    base_iterations: int = 1000
    weights_per_iteration: int = 2  # a larger read-out needs more iterations
    longest_first_fit: int = 4000
    ample_fit: float = 0.4  # times the goal: without a budget, the first fit ends there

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
    promising_if_huge: float = 30  # as a larger network then costs far more to verify
    large_size: int = 6000  # above this it is always polished, as the next network costs far more
    polishing_rate: float = 0.7  # a factor, so as to stay in the minimum that was found
    lengthening: int = 3  # each polish takes this many times the previous one's iterations
    longest_polish: int = 24_000  # so that the result is still verified now and then
    worthwhile: float = 0.8  # polishing goes on while it brings the loss below this share
    worthwhile_with_budget: float = 0.95  # for the last network, as the time is there to be spent


HYPERPARAMETERS = FittingHyperparameters()


class ReadoutFitting:
    """Descents on the read-out of one network. Each goes on through the same batches of cells."""

    def __init__(
        self,
        loss: ReadoutLoss,
        tracker: Tracker,
        verify: Callable[[Attempt[Differentiable]], None],
        is_last: bool,
    ) -> None:
        """`verify` hands a fit to the tracker. `is_last` says that no larger network follows."""
        hyper = HYPERPARAMETERS
        self._loss = loss
        self._tracker = tracker
        self._verify = verify
        self._is_last = is_last
        self._batches = Batches(loss)
        width_factor = min(hyper.wide_size / loss.size, 1)
        self._rate = hyper.rate * loss.size**hyper.rate_exponent * width_factor
        self._goal = _error_at(psnr_goal(loss.problem.automaton.tiling is not None), loss.problem)

    def run(self, start: np.ndarray | None = None) -> float:
        """Fit, and end the search if no larger network is called for. Otherwise return the loss.

        `start` is a whole genome to go on from.
        """
        hyper = HYPERPARAMETERS
        tracker = self._tracker
        size = self._loss.size
        iterations = hyper.base_iterations + size // hyper.weights_per_iteration
        iterations = min(iterations, hyper.longest_first_fit)
        best = self._first_fit(iterations, start)
        is_large = self._is_last or size > hyper.large_size
        is_verified = self._verify_if_worthwhile(best, is_large)

        promising = hyper.promising_if_huge if self._loss.is_huge else hyper.promising
        polishing = is_large or best.score < promising * self._goal
        while polishing and not self._only_noise_is_left:
            iterations = min(hyper.lengthening * iterations, hyper.longest_polish)
            before = best.score
            best = self._polish(best.point, iterations)
            is_verified = self._verify_if_worthwhile(best, is_large)
            if is_large:
                tracker.finish_attempt()
            patient = self._is_last and tracker.has_budget
            share = hyper.worthwhile_with_budget if patient else hyper.worthwhile
            is_close = self._good_enough or (best.score < self._goal and self._misses_pixels(best))
            polishing = best.score < share * before and (self._is_last or is_close)
        if not is_verified:
            self._verify(best)
        if self._good_enough:
            tracker.stop_on_success()
        return best.score

    def _verify_if_worthwhile(self, fit: Attempt[Differentiable], is_large: bool) -> bool:
        """Return whether it was verified. For a huge picture, a small fit must show every pixel."""
        if self._loss.is_huge and not is_large and self._misses_pixels(fit):
            return False
        self._verify(fit)
        self._tracker.check()
        return True

    def _misses_pixels(self, fit: Attempt[Differentiable]) -> bool:
        return bool(self._loss.pixel_errors(fit.point).max() > PIXEL_LIMIT)

    def _first_fit(self, iterations: int, start: np.ndarray | None) -> Attempt[Differentiable]:
        """One fit, or for a small read-out the best of several."""
        hyper = HYPERPARAMETERS
        if start is None:
            best = self._fit_afresh(iterations)
        else:
            best = self._polish(self._loss.readouts.readout(start), iterations)
        if self._loss.size <= hyper.small_size:
            hopeless = hyper.promising_if_huge if self._loss.is_huge else hyper.hopeless
            for _ in range(hyper.last_network_refits if self._is_last else hyper.refits):
                has_a_chance = self._is_last or best.score < hopeless * self._goal
                if best.score > self._goal and has_a_chance:
                    best = min(best, self._fit_afresh(iterations), key=lambda each: each.score)
        return best

    def _fit_afresh(self, iterations: int) -> Attempt[Differentiable]:
        attempt = Attempt("read-out", self._loss, self._loss.random_point(self._tracker.rng))
        rate = Rate(self._rate)
        goal = -np.inf if self._tracker.has_budget else HYPERPARAMETERS.ample_fit * self._goal
        return descend(attempt, iterations, rate, self._tracker, batches=self._batches, goal=goal)

    def _polish(self, point: np.ndarray, iterations: int) -> Attempt[Differentiable]:
        if self._loss.is_huge:
            self._loss.focus_on(point, self._tracker.rng)
        attempt = Attempt("polishing", self._loss, point)
        rate = Rate(self._rate * HYPERPARAMETERS.polishing_rate)
        return descend(attempt, iterations, rate, self._tracker, batches=self._batches)

    @property
    def _only_noise_is_left(self) -> bool:
        """Whether the pictures are reproduced under `noise`, and there is no budget to spend.

        Most of the error is then due to the noise in the read-out's own states, which no fit sees.
        """
        tracker = self._tracker
        is_success = bool(tracker.best and tracker.best.success)
        noise = self._loss.problem.automaton.config.noise
        return is_success and noise > 0 and not tracker.has_budget

    @property
    def _good_enough(self) -> bool:
        """Whether the best genome would end a search that has no budget."""
        best = self._tracker.best
        return bool(best and best.is_final(has_budget=False))


def _error_at(psnr: float, problem: Problem) -> float:
    """About the colour error of a picture with this PSNR, in dB."""
    targets = problem.targets
    return float(10 ** (-psnr / 10) * targets[0].size / largest_error(targets).mean())
