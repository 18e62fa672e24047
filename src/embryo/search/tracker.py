"""A search's books: the budget, the best verified genome, and when to stop."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from embryo.compiled.compiler import compilations
from embryo.errors import InputError
from embryo.objective import Objective, Outcome
from embryo.search.journal import Journal
from embryo.search.optimiser import Attempt, Optimiser, Patience
from embryo.settings import AnyModel, Plan
from embryo.stateful import State

_SHARP_DB = 40.0  # no difference that the eye would find
_EXACT_DB = 54.2  # less than half of one of 255 levels


def _clock() -> float:
    """Stands still while kernels compile, so that a first run gets its full time."""
    return time.monotonic() - compilations.seconds


class Finished(Exception):  # noqa: N818
    """Ends the search. Its argument is the reason."""


@dataclass(frozen=True)
class Progress:
    """The state of a search after a generation.

    Attributes:
        phase: 0, or 1 while a variable grid is coloured. Each counts its own generations.
        score: the best of this generation on the stage's own objective.
        genome, model: the genome that reached it, and what it is a genome of.
        best: the best genome so far, verified at full size.
    """

    phase: int
    generation: int
    evaluations: int
    seconds: float
    stage: str
    score: float
    genome: np.ndarray
    model: AnyModel
    best: Outcome


class Tracker:
    """Drives optimisers, and ends the search by raising `Finished`.

    Only a time limit or an interruption makes what it does depend on the clock.
    """

    def __init__(self, plan: Plan, exacting: bool = False) -> None:
        """If `exacting`, only an exact picture counts as sharp."""
        self.plan, self.sharp_db = plan, _EXACT_DB if exacting else _SHARP_DB
        self.rng, self.journal, self.phase = np.random.default_rng(), Journal(), -1
        self.listeners: list[Callable[[Progress], None]] = []
        self.interrupted, self._started = False, _clock()

    def begin_phase(self, share_of_time: float = 1.0, premise: str = "") -> None:
        """Open new books. Only the clock runs on, up to that share of the time limit.

        A resumed phase starts afresh if its `premise` has changed.
        """
        seed, self.phase = self.plan.seed or 0, self.phase + 1
        self.rng.bit_generator.state = np.random.PCG64([abs(seed), seed < 0, self.phase]).state
        self.journal.begin_phase(premise)
        self._deadline = share_of_time * (self.plan.time_limit or math.inf)
        self.generation = self.evaluations = 0
        self.constructed = False  # whether the best genome stems from a scaffold
        self.best: Outcome | None = None
        self._latest: Outcome | None = None
        self._attempt: Attempt[Objective] | None = None

    @property
    def seconds(self) -> float:
        return _clock() - self._started

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - self.seconds, 1e-9)

    @property
    def evaluations_left(self) -> int:
        return (self.plan.evaluations or 1 << 62) - self.evaluations

    @property
    def has_budget(self) -> bool:
        """While a resumed search retraces its steps: whether it had one then."""
        page = self.journal.next_page
        return page["has_budget"] if page else any(self.plan.budget.values())

    @property
    def solved(self) -> bool:
        return bool(self.best and self.best.sound)

    @property
    def sharp(self) -> bool:
        return bool(self.best and self.best.sharpness >= self.sharp_db and self.solved)

    @property
    def fragile(self) -> bool:
        """The best genome grows its pictures, but fails to repair them."""
        return bool(self.best and self.best.all_solved and not self.best.sound)

    def run(
        self,
        attempt: Attempt[Objective],
        optimiser: Optimiser,
        patience: Patience | None = None,
        goal: float = -math.inf,
    ) -> State:
        """Advance the optimiser until it is done, stalls or reaches the goal; give its legacy."""
        self._attempt, patience = attempt, patience or Patience(math.inf)
        has_budget, page = self.has_budget, self.journal.turn()
        if page:
            self._restore(page, attempt, optimiser, patience)
        while not (page and page["over"]):
            point, score, evaluations = optimiser.advance(self.evaluations_left)
            self._book(attempt, point, score, evaluations)
            assert self.best
            over = optimiser.done or attempt.score <= goal or patience.exhausted_by(attempt.score)
            page = self._standing() | {
                "stage": attempt.stage, "has_budget": has_budget, "over": bool(over),
                "rng": json.dumps(self.rng.bit_generator.state), "attempt": attempt.state(),
                "legacy": optimiser.legacy(), "inner": [optimiser.state(), patience.state()],
            }  # fmt: skip
            self.journal.write(page)
            genome, model = attempt.objective.genome(point), attempt.objective.model
            standing = self.phase, self.generation, self.evaluations, self.seconds
            for listener in self.listeners:
                listener(Progress(*standing, attempt.stage, score, genome, model, self.best))
            self._check()
        return page["legacy"]

    def verify(self, attempt: Attempt[Objective]) -> None:
        """Replay the attempt's best point, unless that is done, and keep it if it is the best."""
        if attempt.score < attempt.verified or not self.best:
            objective = attempt.objective
            self._latest = outcome = objective.verify(objective.genome(attempt.point), self._latest)
            if not self.best or outcome.beats(self.best):
                self.best, self.constructed = outcome, objective.constructed
            attempt.verified = attempt.score

    def conclude(self, attempt: Attempt[Objective] | None = None) -> None:
        """After an attempt at full size: without a budget, a solved picture is enough."""
        if attempt:
            self.verify(attempt)
        if reason := self._reached():
            raise Finished(reason)
        if self.solved and not self.has_budget and self.plan.stop_fitness is None:
            raise Finished("reproduced")

    def interrupt(self) -> None:
        """Make the search end soon. Safe in a signal handler."""
        self.interrupted = True

    def check_clock(self) -> None:
        """Cheap, and safe in any thread."""
        if self.interrupted:
            raise Finished("interrupted")
        late = self.best and not compilations.depth and self.seconds >= self._deadline
        if late and not self.journal.next_page:
            raise Finished("time_limit")

    def wind_up(self) -> Outcome | None:
        """The best genome, the attempt that was cut short included."""
        if self._attempt:
            self.verify(self._attempt)
        if self.journal.pages and not self.interrupted:  # an extension starts from no worse
            self.journal.pages[-1] |= self._standing()
        return self.best

    def _book(
        self, attempt: Attempt[Objective], point: np.ndarray, score: float, cost: int
    ) -> None:
        self.generation += 1
        self.evaluations += cost
        if score < attempt.score:
            attempt.point, attempt.score = point, score
        if not self.best or self._is_promising(attempt, self.best) or self._spent():
            self.verify(attempt)

    def _standing(self) -> State:
        assert self.best
        counts = [self.generation, self.evaluations, self.constructed]
        return {"counts": counts, "seconds": self.seconds, "best": self.best.genome}

    def _restore(
        self, page: State, attempt: Attempt[Objective], optimiser: Optimiser, patience: Patience
    ) -> None:
        if page["stage"] != attempt.stage:
            raise InputError("the checkpoint comes from another version's search; start a new run")
        attempt.restore(page["attempt"])
        if "inner" in page:
            optimiser.restore(page["inner"][0])
            patience.restore(page["inner"][1])
        self.generation, self.evaluations, self.constructed = page["counts"]
        self.rng.bit_generator.state = json.loads(page["rng"])
        self._started = min(self._started, _clock() - page["seconds"])
        if not (self.best and np.array_equal(self.best.genome, page["best"])):
            self.best = self._latest = attempt.objective.verify(page["best"], self._latest)
        if not self.journal.next_page:
            self._check()

    def _check(self) -> None:
        if reason := self._reached() or self._spent():
            raise Finished(reason)
        self.check_clock()

    def _is_promising(self, attempt: Attempt[Objective], best: Outcome) -> bool:
        share = attempt.objective.verify_below
        if share and attempt.score <= (self.plan.stop_fitness or 0):
            return True
        return attempt.score < min(share * attempt.verified, best.fitness) if share else False

    def _reached(self) -> str | None:
        assert self.best
        if self.plan.stop_fitness is not None:
            return "stop_fitness" if self.best.fitness <= self.plan.stop_fitness else None
        enough = _EXACT_DB if self.has_budget else self.sharp_db
        return "reproduced" if self.best.sharpness >= enough and self.solved else None

    def _spent(self) -> str | None:
        if self.evaluations_left < 1:
            return "evaluations"
        return "generations" if self.generation >= (self.plan.generations or math.inf) else None
