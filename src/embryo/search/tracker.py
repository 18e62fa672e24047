"""Keeps a search's budget and its best verified genome, and says when to stop."""

import contextlib
import json
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embryo.objective import Objective, Outcome
from embryo.search.clock import Clock, Finished
from embryo.search.journal import DivergedError, Journal
from embryo.search.optimiser import Attempt, Optimiser, Patience
from embryo.settings import AnyModel, Plan
from embryo.stateful import State


class Counts(NamedTuple):
    """What a phase has spent."""

    generations: int = 0
    evaluations: int = 0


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

    Attributes:
        start: the genome that the phase goes on from, if it does not start afresh.
        catching_up: whether a resumed phase has yet to reach the end of its journal.
        on_caught_up: hears of the phase, its generation and its best genome at that moment.
    """

    def __init__(self, plan: Plan, budget: State) -> None:
        self.plan = plan
        self.clock = Clock(plan.time_limit)
        self.rng = np.random.default_rng()
        self.listeners: list[Callable[[Progress], None]] = []
        self.on_caught_up: Callable[[int, int, Outcome], None] = lambda *_: None
        self._budget = budget
        self.follow(Journal())

    def follow(self, journal: Journal) -> None:
        """Start again from the first phase, and retrace what the journal holds."""
        self.journal = journal
        self.phase = -1
        self.catching_up = False

    def begin_phase(
        self,
        start: Outcome | None = None,
        spent: Counts | None = None,
        share_of_time: float = 1.0,
        premise: str = "",
    ) -> None:
        """Only the clock runs on from the last phase, up to that share of the time limit.

        A resumed phase starts afresh if its `premise` has changed.
        """
        seed = self.plan.seed or 0
        self.phase += 1
        self.generation, self.evaluations = spent or Counts()
        # A search that goes on from its best genome should not repeat its first attempts.
        entropy = [abs(seed), seed < 0, self.phase, *[self.generation] * bool(self.generation)]
        self.rng.bit_generator.state = np.random.PCG64(entropy).state
        self.journal.begin_phase(premise)
        self.clock.share = share_of_time
        self.start = self.best = start
        self._attempt: Attempt[Objective] | None = None
        self.catching_up = bool(self.journal.pages)
        if self.catching_up:
            self.clock.pause()
        else:
            self.clock.go_on()

    @property
    def evaluations_left(self) -> int:
        return (self.plan.evaluations or 1 << 62) - self.evaluations

    @property
    def has_budget(self) -> bool:
        """While a resumed search retraces its steps: whether it had one then."""
        page = self.journal.next_page
        return page["has_budget"] if page else any(self.plan.budget.values())

    def run(
        self,
        attempt: Attempt[Objective],
        optimiser: Optimiser,
        patience: Patience | None = None,
        goal: float = -math.inf,
    ) -> State:
        """Advance the optimiser until it is done, stalls or reaches the goal; give its legacy."""
        self._attempt = attempt
        patience = patience or Patience(math.inf)
        heading = {"beginning": self._digest(attempt), "has_budget": self.has_budget}
        if page := self.journal.turn():
            if page.get("beginning") != heading["beginning"]:
                raise DivergedError
            self._restore(page, attempt, optimiser, patience)
        while not (page and page["over"]):
            point, score, evaluations = optimiser.advance(self.evaluations_left)
            self._book(attempt, point, score, evaluations)
            assert self.best
            over = optimiser.done or attempt.score <= goal or patience.exhausted_by(attempt.score)
            page = heading | self._standing() | {
                "over": bool(over),
                "rng": json.dumps(self.rng.bit_generator.state),
                "attempt": attempt.state(),
                "legacy": optimiser.legacy(),
                "inner": [optimiser.state(), patience.state()],
            }  # fmt: skip
            self.journal.write(page)
            counts = self.phase, self.generation, self.evaluations, self.clock.seconds
            found = score, attempt.objective.genome(point), attempt.objective.model
            for listener in self.listeners:
                listener(Progress(*counts, attempt.stage, *found, self.best))
            self.check()
        return page["legacy"]

    def verify(self, attempt: Attempt[Objective]) -> None:
        """Replay the attempt's best point, unless that is done, and keep it if it is the best."""
        if attempt.score < attempt.verified or not self.best:
            self.offer(attempt.objective, attempt.point)
            attempt.verified = attempt.score

    def offer(self, objective: Objective, point: np.ndarray) -> None:
        """Verify a point, and keep it if it is the best."""
        with self.clock.verifying():
            outcome = objective.verify(objective.genome(point))
            outcome.provenance = objective.provenance
            if not self.best or outcome.beats(self.best):
                self.best = outcome

    def conclude(self, attempt: Attempt[Objective] | None = None) -> None:
        """After an attempt at full size: without a budget, any success ends the search."""
        if attempt:
            self.verify(attempt)
        if reason := self._reached():
            raise Finished(reason)
        if not self.has_budget:
            self.stop_on_success()

    def stop_on_success(self) -> None:
        """End the search if the best genome meets its aim, unless the user has set another."""
        if self.best and self.plan.stop_fitness is None and (reason := self.best.success):
            raise Finished(reason)

    def check(self) -> None:
        """End the search if its goal is reached, or its budget spent."""
        if not self.catching_up:
            spent = Counts(self.generation, self.evaluations)
            if reason := (self.best and self._reached()) or self._exhausted(spent):
                raise Finished(reason)
        self.clock.check()

    def end_phase(self, stop: str) -> Outcome | None:
        """The best genome, with the attempt that was cut short if there is time to verify it."""
        if self.catching_up:
            if stop != "interrupted":
                raise DivergedError
            return self.best
        if self._attempt and self._attempt.score < math.inf:
            with contextlib.suppress(Finished):
                self.verify(self._attempt)
        if self.journal.pages and not self.clock.interrupted:  # an extension starts from no worse
            self.journal.pages[-1] |= self._standing()
            self.journal.book["ending"] = {"stop": stop, "budget": self._budget}
        return self.best

    def _book(
        self, attempt: Attempt[Objective], point: np.ndarray, score: float, cost: int
    ) -> None:
        """A generation whose verification is cut short does not count."""
        spent = Counts(self.generation + 1, self.evaluations + cost)
        if score < attempt.score:
            attempt.point = point
            attempt.score = score
        if not self.best or self._is_promising(attempt, self.best) or self._exhausted(spent):
            self.verify(attempt)
        self.generation, self.evaluations = spent

    def _digest(self, attempt: Attempt[Objective]) -> int:
        """A checksum of how an optimiser's run begins, by which to notice a changed recipe."""
        text = attempt.stage + json.dumps(self.rng.bit_generator.state)
        return zlib.crc32(text.encode() + attempt.point.tobytes())

    def _standing(self) -> State:
        assert self.best
        return {
            "counts": [self.generation, self.evaluations],
            "seconds": self.clock.seconds,
            "best": self.best.genome,
            "provenance": self.best.provenance,
        }

    def _restore(
        self, page: State, attempt: Attempt[Objective], optimiser: Optimiser, patience: Patience
    ) -> None:
        self.clock.check()
        self.clock.pause(page["seconds"])
        try:
            attempt.restore(page["attempt"])
            if "inner" in page:
                optimiser.restore(page["inner"][0])
                patience.restore(page["inner"][1])
        except (KeyError, ValueError) as error:
            raise DivergedError from error
        self.generation, self.evaluations = page["counts"]
        self.rng.bit_generator.state = json.loads(page["rng"])
        if not (self.best and np.array_equal(self.best.genome, page["best"])):
            with self.clock.verifying():
                self.best = attempt.objective.verify(page["best"])
            self.best.provenance = page["provenance"]
        if self.journal.next_page:
            return
        ending = self.journal.book.get("ending")
        ended = ending and ending["budget"] == self._budget
        if not ended:
            optimiser.catch_up(self.clock.check)
        self.catching_up = False
        self.clock.go_on()
        self.on_caught_up(self.phase, self.generation, self.best)
        if ending and ended:
            raise Finished(ending["stop"])
        self.check()

    def _is_promising(self, attempt: Attempt[Objective], best: Outcome) -> bool:
        share = attempt.objective.verify_below
        if share and attempt.score <= (self.plan.stop_fitness or 0):
            return True
        return attempt.score < min(share * attempt.verified, best.fitness) if share else False

    def _reached(self) -> str | None:
        assert self.best
        if self.plan.stop_fitness is not None:
            return "stop_fitness" if self.best.fitness <= self.plan.stop_fitness else None
        return self.best.success if self.best.is_final(self.has_budget) else None

    def _exhausted(self, spent: Counts) -> str | None:
        if spent.evaluations >= (self.plan.evaluations or math.inf):
            return "evaluations"
        return "generations" if spent.generations >= (self.plan.generations or math.inf) else None
