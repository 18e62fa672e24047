"""Keeps a search's budget and its best verified genome, and says when to stop.

A *budget* is a limit on evaluations, generations or seconds. A resumed search runs its schedule
again from the start, restoring each attempt from the journal. Until it reaches the last
entry it is *catching up*: the clock stands still, and no budget ends it.
"""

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

_UNLIMITED = 1 << 62  # evaluations; an integer, as optimisers slice with it


class Counts(NamedTuple):
    """What a phase has spent."""

    generations: int = 0
    evaluations: int = 0


@dataclass(frozen=True)
class Progress:
    """How a search stands after a generation, as `progress=` gets it.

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
        def show(now: embryo.Progress) -> None:
            print(now.generation, now.stage, now.best.fitness)


        embryo.optimize("flag.png", generations=3, progress=show)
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

    A search depends on the clock only if it has a time limit, or is interrupted.

    Attributes:
        rng: the only generator that a search may draw from. The journal records its state.
        listeners: called after every generation.
        phase: the present one, from 0.
        generation, evaluations: what this phase has spent.
        start: the genome that the phase goes on from, if it does not start afresh.
        best: the phase's best verified genome.
        catching_up: whether a resumed phase has yet to reach the end of its journal.
        on_caught_up: called when catching up ends, with the phase, its generation and its best
            genome.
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
        """Start the next phase, with new counts and a new random stream. The clock runs on.

        Args:
            start: A verified genome to go on from.
            spent: What an earlier run had spent on this phase to reach `start`.
            share_of_time: How much of the time limit may have passed when this phase ends.
            premise: Stands for what the phase before found. If that has changed, a resumed phase
                ignores its journal and starts afresh.
        """
        seed = self.settings.seed or 0
        self.phase += 1
        self.generation, self.evaluations = spent or Counts()
        entropy = [abs(seed), seed < 0, self.phase]
        if self.generation:  # use a new stream, so as not to repeat the earlier run's attempts
            entropy.append(self.generation)
        self.rng.bit_generator.state = np.random.PCG64(entropy).state
        self.journal.begin_phase(premise)
        self.clock.share = share_of_time
        self.start = start
        self.best = start
        self._attempt: Attempt[Objective] | None = None
        # A run that was interrupted while catching up with the previous phase stays `catching_up`.
        self.catching_up = self.catching_up or bool(self.journal.entries)
        if self.catching_up:
            self.clock.pause()
        else:
            self.clock.go_on()

    @property
    def evaluations_left(self) -> int:
        return (self.settings.evaluations or _UNLIMITED) - self.evaluations

    @property
    def has_budget(self) -> bool:
        """Whether the user set a budget. While catching up: whether there was one at the time."""
        entry = self.journal.next_entry
        return entry["has_budget"] if entry else any(self.settings.budget.values())

    def run(
        self,
        attempt: Attempt[Objective],
        optimiser: Optimiser,
        patience: Patience | None = None,
        goal: float = -math.inf,
    ) -> State:
        """Advance an optimiser until it is done, exhausts `patience`, or scores `goal` or less.

        The attempt is updated with the best point. Returns the optimiser's `carried_state`. Read
        that instead of the optimiser, which does not run while a resumed search catches up.
        Raises `Finished` if the whole search should end.
        """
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
            if over or generations.bit_count() == 1:  # the check is slow, so only at powers of two
                check_constants(optimiser, constants)
            entry = {
                **heading,
                **self._progress_entry(),
                "over": bool(over),
                "rng": json.dumps(self.rng.bit_generator.state),
                "attempt": attempt.state(),
                "carried_state": optimiser.carried_state(),
                "optimiser": [optimiser.state(), patience.state()],
            }
            self.journal.write(entry)
            self._tell_listeners(attempt, point, score)
            self.check()
        return entry["carried_state"]

    def verify(self, attempt: Attempt[Objective]) -> None:
        """`offer` the attempt's best point, unless that point has been verified already."""
        if attempt.score < attempt.verified or not self.best:
            self.offer(attempt.objective, attempt.point)
            attempt.verified = attempt.score

    def offer(self, objective: Objective, point: np.ndarray) -> Outcome:
        """Verify a point, keep it if it is the best, and return its outcome."""
        with self.clock.verifying():
            outcome = objective.labelled_outcome(objective.genome(point))
            if not self.best or outcome.beats(self.best):
                self.best = outcome
        return outcome

    def finish_attempt(self, attempt: Attempt[Objective] | None = None) -> None:
        """Verify a finished attempt, if given, and end the search if its goal is reached.

        Without a budget or `stop_fitness`, any success ends the search, even an improvable one.
        """
        if attempt:
            self.verify(attempt)
        if reason := self._reached():
            raise Finished(reason)
        if not self.has_budget:
            self.stop_on_success()

    def stop_on_success(self) -> None:
        """End the search if the best genome is a success, unless `stop_fitness` is set."""
        if self.best and self.settings.stop_fitness is None and (reason := self.best.success):
            raise Finished(reason)

    def check(self) -> None:
        """End the search if its goal is reached, or its budget spent."""
        if not self.catching_up:
            spent = Counts(self.generation, self.evaluations)
            reason = self._reached() if self.best else None
            reason = reason or self._exhausted(spent)
            if reason:
                raise Finished(reason)
        self.clock.check()

    def end_phase(self, stop: str) -> Outcome | None:
        """Record why the phase ended, and return its best genome.

        The attempt that was cut short is verified first, if there is time. An interruption is not
        recorded. Raises `DivergedError` if the phase ended otherwise while still catching up.
        """
        if self.catching_up:
            if stop != "interrupted":
                raise DivergedError
            return self.best
        if self._attempt and self._attempt.score < math.inf:
            with contextlib.suppress(Finished):
                self.verify(self._attempt)
        if self.journal.entries and not self.clock.interrupted:
            # A run that is resumed with a larger budget then starts with this genome.
            self.journal.entries[-1] |= self._progress_entry()
            self.journal.phase["ending"] = {"stop": stop, "budget": self._budget}
        return self.best

    def _count(
        self, attempt: Attempt[Objective], point: np.ndarray, score: float, cost: int
    ) -> None:
        """Record a generation's best point and its cost.

        The attempt is verified if it is promising, if nothing is verified yet, or if the budget is
        now spent. The counts are updated afterwards, so a generation whose verification is cut
        short does not count.
        """
        spent = Counts(self.generation + 1, self.evaluations + cost)
        if score < attempt.score:
            attempt.point = point
            attempt.score = score
        if not self.best or self._is_promising(attempt, self.best) or self._exhausted(spent):
            self.verify(attempt)
        self.generation, self.evaluations = spent

    def _tell_listeners(self, attempt: Attempt[Objective], point: np.ndarray, score: float) -> None:
        assert self.best
        progress = Progress(
            phase=self.phase,
            generation=self.generation,
            evaluations=self.evaluations,
            seconds=self.clock.seconds,
            stage=attempt.stage,
            score=score,
            genome=attempt.objective.genome(point),
            config=attempt.objective.config,
            best=self.best,
        )
        for listener in self.listeners:
            listener(progress)

    def _digest(self, attempt: Attempt[Objective]) -> int:
        """A checksum of how an optimiser's run begins, by which to notice a changed schedule."""
        text = attempt.stage + json.dumps(self.rng.bit_generator.state)
        return zlib.crc32(text.encode() + attempt.point.tobytes())

    def _progress_entry(self) -> State:
        """The part of a journal entry that is about the whole phase."""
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
        """Restore the search from a journal entry. At the phase's last entry, stop catching up."""
        self.clock.check()
        self.clock.pause(entry["seconds"])
        try:
            attempt.restore(entry["attempt"])
            if "optimiser" in entry:
                optimiser_state, patience_state = entry["optimiser"]
                optimiser.restore(optimiser_state)
                patience.restore(patience_state)
        except (KeyError, ValueError) as error:
            raise DivergedError from error
        self.generation, self.evaluations = entry["counts"]
        self.rng.bit_generator.state = json.loads(entry["rng"])
        if not (self.best and np.array_equal(self.best.genome, entry["best"])):
            with self.clock.verifying():
                self.best = attempt.objective.verify(entry["best"])
            self.best.provenance = entry["provenance"]
        if not self.journal.next_entry:
            self._finish_catching_up(optimiser)

    def _finish_catching_up(self, optimiser: Optimiser) -> None:
        """Go on searching, unless the phase had ended under the very same budget."""
        assert self.best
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
        """Whether the attempt's score is worth the cost of a verification."""
        share = attempt.objective.verify_below
        if not share:
            return False
        if attempt.score <= (self.settings.stop_fitness or 0):
            return True
        return attempt.score < min(share * attempt.verified, best.fitness)

    def _reached(self) -> str | None:
        """The reason to stop, if the best genome is good enough."""
        assert self.best
        if self.settings.stop_fitness is not None:
            return "stop_fitness" if self.best.fitness <= self.settings.stop_fitness else None
        return self.best.success if self.best.is_final(self.has_budget) else None

    def _exhausted(self, spent: Counts) -> str | None:
        """The name of the budget that these counts use up, if any."""
        if spent.evaluations >= (self.settings.evaluations or math.inf):
            return "evaluations"
        if spent.generations >= (self.settings.generations or math.inf):
            return "generations"
        return None
