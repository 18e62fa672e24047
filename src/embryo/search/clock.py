"""A search's time limit, and requests to stop.

The limit includes the last *verification*: the exact replay that makes a genome a result. So
searching ends at an earlier *deadline*, which leaves a *reserve* of time to verify.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

from embryo.compiled.compiler import compilations

# Seconds for which a verification may overrun, so that the newest genome can become the result.
_GRACE_AFTER_LIMIT = 0.25
_GRACE_AFTER_INTERRUPT = 0.5
# The reserve, as a multiple of the time that the latest verification took.
_LEAST_RESERVE = 1.3  # a margin, as the next genome may take more steps
_AMPLE_RESERVE = 4.0  # also pays for the trials of self-repair
_AMPLE_SHARE = 0.25  # of the time limit, at most, so that most of it is left for searching


class Finished(Exception):  # noqa: N818
    """Ends the search. Its argument is the reason."""


def _now() -> float:
    """The time in seconds, less that of finished compilations, so a first run loses no time."""
    return time.monotonic() - compilations.seconds


class Clock:
    """Counts the seconds of a search. Long jobs call `check`, which raises when they must end.

    Attributes:
        share: how much of the time limit may have passed when the present phase ends.
        closing_seconds: seconds to keep back for measuring the result.
        should_stop: called by `check`. If it returns true, the search is interrupted.
    """

    def __init__(self, time_limit: float | None) -> None:
        self.share = 1.0
        self.closing_seconds = 0.0
        self.should_stop: Callable[[], bool] = lambda: False
        self._limit = time_limit or math.inf
        self._started = _now()
        self._paused_at: float | None = None
        self._interrupted_at: float | None = None
        self._checking = True
        self._verifying = False
        self._verification = 0.0  # the seconds that the latest verification took

    @property
    def seconds(self) -> float:
        """Since the run began, without compiling and pauses."""
        return _now() - self._started if self._paused_at is None else self._paused_at

    @property
    def seconds_left(self) -> float:
        """Until this phase's deadline. Never 0, so that one can divide by it."""
        return max(self._deadline - self.seconds, 1e-9)

    @property
    def interrupted(self) -> bool:
        return self._interrupted_at is not None

    def interrupt(self) -> None:
        """Make the search end soon. Safe in a signal handler."""
        if not self.interrupted:
            self._interrupted_at = time.monotonic()

    def pause(self, at_least: float = 0.0) -> None:
        """Stop the clock until `go_on`. If it shows less than `at_least` seconds, advance it."""
        self._paused_at = max(self.seconds, at_least)

    def go_on(self) -> None:
        """End a pause."""
        self._started = _now() - self.seconds
        self._paused_at = None

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock in this block, so that rebuilding an earlier run's work costs no time."""
        was_running = self._paused_at is None
        self.pause()
        try:
            yield
        finally:
            if was_running:
                self.go_on()

    @contextlib.contextmanager
    def unchecked(self) -> Iterator[None]:
        """Turn `check` off in this block, for short work without which there is no result."""
        self._checking = False
        try:
            yield
        finally:
            self._checking = True

    @contextlib.contextmanager
    def verifying(self) -> Iterator[None]:
        """Time the verification in this block, and let it run into the reserve."""
        began = _now()
        self._verifying = True
        try:
            yield
            self._verification = _now() - began
        finally:
            self._verifying = False

    def check(self) -> None:
        """Raise `Finished` if the work under way should end. Cheap, and safe in any thread.

        Work normally ends at the deadline. A verification, and any work before the first
        verification has finished, may go on until just after the time limit.
        """
        if not self._checking:
            return
        if self.should_stop():
            self.interrupt()
        if self._interrupted_at is not None:
            waited = time.monotonic() - self._interrupted_at
            if not self._verifying or waited > _GRACE_AFTER_INTERRUPT:
                raise Finished("interrupted")
        if self._paused_at is None and not compilations.depth:
            has_result = bool(self._verification)
            may_use_reserve = self._verifying or not has_result
            end = self._limit + _GRACE_AFTER_LIMIT if may_use_reserve else self._deadline
            if self.seconds >= end:
                raise Finished("time_limit")

    @property
    def _deadline(self) -> float:
        ample = min(_AMPLE_RESERVE * self._verification, _AMPLE_SHARE * self._limit)
        reserve = max(_LEAST_RESERVE * self._verification, ample)
        closing = min(self.closing_seconds, _AMPLE_SHARE * self._limit)
        return self.share * self._limit - reserve - closing
