"""Keeps a search's budget and its best verified genome, and says when to stop."""

import contextlib
import json
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from embryo.search.clock import Clock, Finished
from embryo.search.journal import DivergedError, Journal
from embryo.search.objective import Objective, Outcome
from embryo.search.optimiser import Attempt, Optimiser, Patience
from embryo.search.state import State, check_constants
from embryo.settings import RunSettings


class Counts(NamedTuple):
    """What a phase has spent."""

    generations: int = 0
    evaluations: int = 0


@dataclass(frozen=True)
class Progress:
    """The state of a search after a generation, as `progress=` gets it.

    Attributes:
        phase: 0, or 1 while a variable grid is coloured. Each phase counts its own generations.
        generation: Counted from 1.
        evaluations: Spent in this phase.
        seconds: Since the run began.
        stage: What the search is doing, in a word or three.
        score: The best of this generation, on the stage's own objective.
        genome: The genome that reached that score, (weights,).
        config: The settings that this genome needs to be replayed.
        best: The best verified genome so far, with its `fitness`, `errors` and `genome`.

    Example:
        ```python
        embryo.optimize("flag.png", progress=lambda now: print(now.generation, now.best.fitness))
        ```
    """

    phase: int
    generation: int
    evaluations: int
    seconds: float
    stage: str
    score: float
    genome: np.ndarray
    config: Struct
    best: Outcome


class Tracker:
    """Drives optimisers, and ends the search by raising `Finished`.

    Only a time limit or an interruption makes what it does depend on the clock.

    Attributes:
        start: the genome that the phase goes on from, if it does not start afresh.
        catching_up: whether a resumed phase has yet to reach the end of its journal.
        on_caught_up: hears of the phase, its generation and its best genome at that moment.
    """

    def __init__(self, settings: RunSettings, budget: State) -> None:
        self.settings = settings
        self.clock = Clock(settings.time_limit)
        self.rng = np.random.default_rng()
        self.listeners: list[Callable[[Progress], None]] = []
        self.on_caught_up: Callable[[int, int, Outcome], None] = lambda *_: None
        self._budget = budget
        self.follow(Journal())

    def follow(self, journal: Journal) -> None:
        """Start again from the first phase, and retrace what the journal holds."""
        self.journal = journal
        self.phase = -1
        self.best: Outcome | None = None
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
        seed = self.settings.seed or 0
        self.phase += 1
        self.generation, self.evaluations = spent or Counts()
        # A search that goes on from its best genome should not repeat its first attempts.
        entropy = [abs(seed), seed < 0, self.phase, *[self.generation] * bool(self.generation)]
        self.rng.bit_generator.state = np.random.PCG64(entropy).state
        self.journal.begin_phase(premise)
        self.clock.share = share_of_time
        self.start = self.best = start
        self._attempt: Attempt[Objective] | None = None
        # If it was interrupted before it had caught up with the phase before, it never will.
        self.catching_up = self.catching_up or bool(self.journal.entries)
        if self.catching_up:
            self.clock.pause()
        else:
            self.clock.go_on()

    @property
    def evaluations_left(self) -> int:
        return (self.settings.evaluations or 1 << 62) - self.evaluations

    @property
    def has_budget(self) -> bool:
        """While a resumed search retraces its steps: whether it had one then."""
        entry = self.journal.next_entry
        return entry["has_budget"] if entry else any(self.settings.budget.values())

    def run(
        self,
        attempt: Attempt[Objective],
        optimiser: Optimiser,
        patience: Patience | None = None,
        goal: float = -math.inf,
    ) -> State:
        """Advance it until it is done, stalls or reaches the goal. Return its carried state."""
        self._attempt = attempt
        patience = patience or Patience(math.inf)
        heading = {"beginning": self._digest(attempt), "has_budget": self.has_budget}
        if entry := self.journal.advance():
            if entry.get("beginning") != heading["beginning"]:
                raise DivergedError
            self._restore(entry, attempt, optimiser, patience)
        constants = optimiser.constants()
        generations = 0
        while not (entry and entry["over"]):
            point, score, evaluations = optimiser.advance(self.evaluations_left)
            self._count(attempt, point, score, evaluations)
            assert self.best
            over = optimiser.done or attempt.score <= goal or patience.exhausted_by(attempt.score)
            generations += 1
            if over or generations.bit_count() == 1:  # ever more rarely, as it takes time
                check_constants(optimiser, constants)
            entry = heading | self._progress_entry() | {
                "over": bool(over),
                "rng": json.dumps(self.rng.bit_generator.state),
                "attempt": attempt.state(),
                "carried_state": optimiser.carried_state(),
                "optimiser": [optimiser.state(), patience.state()],
            }  # fmt: skip
            self.journal.write(entry)
            counts = self.phase, self.generation, self.evaluations, self.clock.seconds
            found = score, attempt.objective.genome(point), attempt.objective.config
            for listener in self.listeners:
                listener(Progress(*counts, attempt.stage, *found, self.best))
            self.check()
        return entry["carried_state"]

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
        if self.best and self.settings.stop_fitness is None and (reason := self.best.success):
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
        if self.journal.entries and not self.clock.interrupted:  # an extension starts from no worse
            self.journal.entries[-1] |= self._progress_entry()
            self.journal.phase["ending"] = {"stop": stop, "budget": self._budget}
        return self.best

    def _count(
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
        """A checksum of how an optimiser's run begins, by which to notice a changed schedule."""
        text = attempt.stage + json.dumps(self.rng.bit_generator.state)
        return zlib.crc32(text.encode() + attempt.point.tobytes())

    def _progress_entry(self) -> State:
        assert self.best
        return {
            "counts": [self.generation, self.evaluations],
            "seconds": self.clock.seconds,
            "best": self.best.genome,
            "provenance": self.best.provenance,
        }

    def _restore(
        self, entry: State, attempt: Attempt[Objective], optimiser: Optimiser, patience: Patience
    ) -> None:
        self.clock.check()
        self.clock.pause(entry["seconds"])
        try:
            attempt.restore(entry["attempt"])
            if "optimiser" in entry:
                optimiser.restore(entry["optimiser"][0])
                patience.restore(entry["optimiser"][1])
        except (KeyError, ValueError) as error:
            raise DivergedError from error
        self.generation, self.evaluations = entry["counts"]
        self.rng.bit_generator.state = json.loads(entry["rng"])
        if not (self.best and np.array_equal(self.best.genome, entry["best"])):
            with self.clock.verifying():
                self.best = attempt.objective.verify(entry["best"])
            self.best.provenance = entry["provenance"]
        if self.journal.next_entry:
            return
        ending = self.journal.phase.get("ending")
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
        if share and attempt.score <= (self.settings.stop_fitness or 0):
            return True
        return attempt.score < min(share * attempt.verified, best.fitness) if share else False

    def _reached(self) -> str | None:
        assert self.best
        if self.settings.stop_fitness is not None:
            return "stop_fitness" if self.best.fitness <= self.settings.stop_fitness else None
        return self.best.success if self.best.is_final(self.has_budget) else None

    def _exhausted(self, spent: Counts) -> str | None:
        if spent.evaluations >= (self.settings.evaluations or math.inf):
            return "evaluations"
        return (
            "generations" if spent.generations >= (self.settings.generations or math.inf) else None
        )
