"""`--search gradient`: descent alone, through each kind of stages."""

import numpy as np

from embryo.fitness import largest_error, psnr_goal
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.readout import ReadoutLoss
from embryo.models.cellular.objectives.unrolled import UnrolledLoss
from embryo.models.cellular.training.schedule import Schedule, attempt_from
from embryo.search.descent import Batches, descend
from embryo.search.objective import Differentiable, Outcome
from embryo.search.optimiser import Attempt, Patience
from embryo.search.soap import Soap

# (states, chemicals, hidden) to try in turn, where the user has left the size open.
_READOUT_SIZES = (1, 2, 8), (4, 4, 20), (12, 4, 36), (24, 4, 68), (64, 4, 100), (128, 4, 196)
_UNAIDED_SIZES = (1, 2, 8), (2, 4, 16), (4, 6, 32)
_SMALL, _LARGE = 500, 6000  # weights in a read-out
_AFFORDABLE_SIDE = 64
_LONGEST_FIT = 24_000  # iterations


class GradientSchedule(Schedule):
    def scaffold(self) -> None:
        sizes = self._sizes(_READOUT_SIZES)
        if start := self.start_on_scaffold:
            larger = [each for each in sizes if each.automaton.controller.size > len(start.genome)]
            sizes = [start.problem, *larger]
        for problem in sizes:
            self._fit_readout(problem, problem is sizes[-1], start if problem is sizes[0] else None)
        # Where the ramps do not suit the task, an unaided genome may; but it costs side³ to find.
        for turn in self.restarts(patience=10 if self.problem.side <= _AFFORDABLE_SIDE else 1):
            if turn % 8 == 7 or self.solved or self.problem.side > _AFFORDABLE_SIDE:
                self._fit_readout(sizes[-1], last=True)
            else:
                self._climb(turn)
            self.refine()

    def growing(self) -> None:
        for turn in self.restarts(patience=12):
            self._climb(turn)
            self.refine()

    def refine(self) -> None:
        """A chance to improve on the best genome between restarts."""

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, Verdict)
        side = start.problem.side
        attempt = attempt_from(start, "continuing", UnrolledLoss(start.problem, side))
        soap = Soap(attempt.objective.shapes)
        batches = Batches(attempt.objective)
        stalled = Patience(1)
        while not stalled.exhausted_by(attempt.score):
            attempt = Attempt("continuing", attempt.objective, attempt.point)
            self.tracker.conclude(
                descend(attempt, 1000, 0.4 * _rate_at(side), self.tracker, soap, batches)
            )

    def direct(self) -> None:
        whole, tracker = UnrolledLoss(self.problem, self.problem.side), self.tracker
        point = self.first_attempt("direct", whole, scatter=0.1).point
        soap = Soap(whole.shapes)
        batches = Batches(whole)
        for _ in self.restarts(patience=4):
            attempt = Attempt("direct", whole, point)
            point = descend(
                attempt, 1000, _rate_at(self.problem.side), tracker, soap, batches
            ).point
            tracker.conclude(attempt)

    def _climb(self, turn: int) -> None:
        """Take a random genome up the ladder of grids, for as long as it holds its own."""
        sizes, tracker = self._sizes(_UNAIDED_SIZES), self.tracker
        problem = sizes[min(turn // 2, len(sizes) - 1)]
        point, soap = self.start(problem.automaton.controller.size, scatter=0.1), None
        for side in self.ladder(12, 1.18):
            rung = UnrolledLoss(problem, side)
            iterations, soap = 400 if soap else 2000, soap or Soap(rung.shapes)
            attempt = Attempt(f"growing at {side}", rung, point)
            point = descend(attempt, iterations, _rate_at(side), tracker, soap).point
            if side == problem.side:
                tracker.conclude(attempt)
            if self.records.outclassed(side, attempt.score, tracker.best):
                return
        attempt = Attempt("settling", UnrolledLoss(problem, problem.side, motion_weight=3), point)
        tracker.conclude(descend(attempt, 600, 0.4 * _rate_at(problem.side), tracker, soap))

    def _sizes(self, sizes: tuple[tuple[int, int, int], ...]) -> list[Problem]:
        if not self.settings.left_open:
            return [self.problem]
        channels = self.problem.automaton.config.channels
        return [self.problem.with_network(max(s, channels), c, h) for s, c, h in sizes]

    def _fit_readout(self, problem: Problem, last: bool, start: Verdict | None = None) -> None:
        """Fit a network of one size, and end the search if no larger one is called for."""
        fit = ReadoutLoss(problem, self.rng)
        batches = Batches(fit)
        tracker = self.tracker
        iterations = min(1000 + fit.size // 2, 4000)
        goal = _error_at(psnr_goal(problem.automaton.config.grid == "variable"), problem)
        if start:
            best = self._descend(
                "polishing", fit, batches, fit.scaffold.readout(start.genome), iterations
            )
        else:
            best = self._descend("read-out", fit, batches, fit.random_point(self.rng), iterations)
        # Small networks often start badly, and are cheap to fit again.
        for _ in range(0 if fit.size > _SMALL else 15 if last else 5):
            if best.score > goal and (last or best.score < 300 * goal):
                again = self._descend(
                    "read-out", fit, batches, fit.random_point(self.rng), iterations
                )
                best = min(best, again, key=lambda attempt: attempt.score)
        tracker.verify(best)
        ample = last or fit.size > _LARGE
        polishing = ample or best.score < 5 * goal
        while polishing:
            iterations = min(3 * iterations, _LONGEST_FIT)
            before = best.score
            best = self._descend("polishing", fit, batches, best.point, iterations)
            tracker.verify(best)
            if ample:
                tracker.conclude()
            gaining = best.score < (0.95 if last and tracker.has_budget else 0.8) * before
            polishing = gaining and (last or self._good_enough)
        if self._good_enough:
            tracker.stop_on_success()

    @property
    def _good_enough(self) -> bool:
        """Whether the best genome would end a search that has no budget."""
        return bool(self.tracker.best and self.tracker.best.is_final(has_budget=False))

    def _descend(
        self, stage: str, fit: ReadoutLoss, batches: Batches, point: np.ndarray, iterations: int
    ) -> Attempt[Differentiable]:
        rate = _readout_rate(fit) * (0.7 if stage == "polishing" else 1)
        return descend(Attempt(stage, fit, point), iterations, rate, self.tracker, batches=batches)


def _readout_rate(fit: Differentiable) -> float:
    """Wide layers need a much lower one."""
    return 0.15 * fit.size**-0.25 * min(4000 / fit.size, 1)


def _error_at(decibels: float, problem: Problem) -> float:
    """About the colour error of a picture with this PSNR."""
    targets = problem.targets
    return float(10 ** (-decibels / 10) * targets[0].size / largest_error(targets).mean())


def _rate_at(side: int) -> float:
    """A longer development is more sensitive to its weights."""
    return 0.08 / max(side, 8)
