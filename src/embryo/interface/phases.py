"""Runs the phases of a training, and sees that a resumed run never ends worse than it began."""

import contextlib
from collections.abc import Callable

from embryo.interface.result import RunRecord
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.search.tracker import Counts, Tracker


class Phases:
    """A *phase* is a search with its own objective and its own count of generations.

    Most models have one. A variable grid has one for its structure and one for its colours.

    Attributes:
        start: The verified genome that the run goes on from, if any.
        earlier: What the run folder held when the run was resumed, if anything.
        tracker: Drives the optimisers of every phase.
    """

    def __init__(
        self,
        tracker: Tracker,
        start: Outcome | None,
        earlier: Outcome | None,
        spent: list[Counts],
        on_end: Callable[[Outcome], None],
        describe: Callable[[str, Counts], RunRecord],
    ) -> None:
        self.tracker = tracker
        self.start = start
        self.earlier = earlier
        self._spent_before = spent
        self._on_end = on_end
        self._describe = describe
        self._total = Counts()
        self._stop = ""

    def run(
        self,
        search: Callable[[Tracker], object],
        fallback: Callable[[], Outcome],
        share_of_time: float = 1.0,
        premise: str = "",
    ) -> Outcome:
        """Run the next phase until its budget is spent, its aim is met, or `search` returns.

        Args:
            search: Hands one optimiser after another to `tracker.run`. It should begin from
                `tracker.start` if there is one, and draw only from `tracker.rng`.
            fallback: Quickly gives some outcome, in case none could be verified in time.
            share_of_time: How much of the time limit may have passed when this phase ends.
            premise: A text that identifies the previous phase's result. If a resumed run has a
                different premise, this phase starts afresh.

        Returns:
            The phase's best genome.
        """
        tracker = self.tracker
        self._begin(share_of_time, premise)
        try:
            tracker.check()
            search(tracker)
            self._stop = "converged"
        except Finished as finished:
            self._stop = str(finished)
        except KeyboardInterrupt:
            tracker.clock.interrupt()
            self._stop = "interrupted"
        found = tracker.end_phase(self._stop)
        if not found:
            with tracker.clock.unchecked():
                found = fallback()
        best = self.better(found)
        if best.phase != tracker.phase:  # a later phase's genome is no result for this phase
            best = found
        elif best is not found and self._stop == found.success:
            # The folder's genome is kept, so the reason for stopping must describe that genome.
            self._stop = best.success or "stalled"
        return self._end(best)

    def skip(self, outcome: Outcome) -> None:
        """Count the next phase as done, with this outcome. For a `start` from a later phase."""
        self._begin(1.0, "")
        self._end(outcome)

    def better(self, outcome: Outcome) -> Outcome:
        """The outcome, unless the folder held a better one, or one of a later phase."""
        earlier = self.earlier
        if not earlier or earlier.phase < outcome.phase:
            return outcome
        with contextlib.suppress(Finished):
            if earlier.phase == outcome.phase and not earlier.beats(outcome):
                return outcome
        return earlier

    def record(self) -> RunRecord:
        """What the phases have spent, and why the last one ended: for the `Result`."""
        return self._describe(self._stop, self._total)

    def _begin(self, share_of_time: float, premise: str) -> None:
        """Begin the next phase, with its earlier counts if `start` is from it or a later phase."""
        tracker = self.tracker
        phase = tracker.phase + 1
        start = self.start
        begun = start and start.phase >= phase and phase < len(self._spent_before)
        spent = self._spent_before[phase] if begun else Counts()
        own_start = start if start and start.phase == phase else None
        tracker.begin_phase(own_start, spent, share_of_time, premise)

    def _end(self, best: Outcome) -> Outcome:
        generations, evaluations = self._total
        tracker = self.tracker
        self._total = Counts(generations + tracker.generation, evaluations + tracker.evaluations)
        self._on_end(best)
        return best
