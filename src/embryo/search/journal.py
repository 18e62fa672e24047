"""What a search leaves behind so that it can be resumed.

A search is resumed by running its schedule again. Each attempt has an *entry* in the journal, from
which the attempt is restored without running its optimiser. Only a phase's last entry holds a
snapshot of the optimiser, since only that attempt may have to go on.
"""

from embryo.search.state import State


class DivergedError(Exception):
    """A resumed search does not do what its journal says that it did."""


class Journal:
    """The entries of all phases, and how far the search has come through them.

    Attributes:
        phases: for each, its `entries`, the `premise` on which they hold and, once it has ended,
            its `ending`. A premise stands for what an earlier phase found.
    """

    def __init__(self, phases: list[State] | None = None) -> None:
        self.phases = phases or []
        self._phase = -1
        self._premise = ""
        self._read = 0

    def begin_phase(self, premise: str) -> None:
        """Move on to the next phase, before its first entry."""
        self._phase += 1
        self._premise = premise
        self._read = 0

    @property
    def phase(self) -> State:
        """The present phase's record. Empty if the phase is new, or its premise has changed."""
        later = self.phases[self._phase :]
        return later[0] if later and later[0]["premise"] == self._premise else {}

    @property
    def entries(self) -> list[State]:
        return self.phase.get("entries", [])

    @property
    def next_entry(self) -> State | None:
        return self.entries[self._read] if self._read < len(self.entries) else None

    def advance(self) -> State | None:
        """Move on to the next attempt, and return its entry if it has one."""
        entry = self.next_entry
        self._read += 1
        return entry

    def write(self, entry: State) -> None:
        """Record the present attempt, in place of its earlier entry and any that follow."""
        if not self.phase:  # new, or its premise has changed: later phases no longer hold either
            skipped = [{"premise": None}] * self._phase
            earlier = (self.phases + skipped)[: self._phase]
            self.phases[:] = [*earlier, {"premise": self._premise, "entries": []}]
        # `_read` counts the present attempt, so that attempt's entry is at `_read - 1`.
        if self._read > 1:
            self.entries[self._read - 2].pop("optimiser", None)
        self.entries[self._read - 1 :] = [entry]
        self.phase.pop("ending", None)
