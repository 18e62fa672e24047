"""A search's time limit, and requests to stop.

The limit includes the last *verification*: the exact replay that makes a genome a result. So
searching ends at an earlier *deadline*, which leaves a *reserve* of time for it.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

from embryo.compiled.compiler import compilations

# Seconds for which a verification may go on, so that the newest genome counts.
_GRACE_AFTER_LIMIT = 0.25
_GRACE_AFTER_INTERRUPT = 0.5
# The reserve, as a multiple of the time that the latest verification took.
_LEAST_RESERVE = 1.3  # a margin, as the next genome may take more steps
_AMPLE_RESERVE = 4.0  # also pays for the trials of self-repair
_AMPLE_SHARE = 0.25  # of the time limit, at most, so that most of it is left for searching


class Finished(Exception):  # noqa: N818
    """Ends the search. Its argument is the reason."""


def _now() -> float:
    """Stands still while kernels compile, so that a first run gets its full time."""
    return time.monotonic() - compilations.seconds


class Clock:
    """Counts the seconds of a search. Long jobs call `check`, which ends them when it is time.

    Attributes:
        share: how much of the time limit may have passed when the present phase ends.
        closing: seconds to keep back for measuring the result.
        unwanted: asked on every check; if it is true, the search is interrupted.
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
        self._verification = 0.0  # the seconds that the latest one took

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
        """Stand still, at so many seconds or more, while a resumed search catches up."""
        self._paused_at = max(self.seconds, at_least)

    def go_on(self) -> None:
        """End a pause."""
        self._started = _now() - self.seconds
        self._paused_at = None

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Around work that rebuilds what an earlier run had, and so is not paid for twice."""
        was_running = self._paused_at is None
        self.pause()
        try:
            yield
        finally:
            if was_running:
                self.go_on()

    @contextlib.contextmanager
    def unchecked(self) -> Iterator[None]:
        """Around short work without which there would be no result."""
        self._checking = False
        try:
            yield
        finally:
            self._checking = True

    @contextlib.contextmanager
    def verifying(self) -> Iterator[None]:
        """Around a verification, which may use the time that was kept back for it."""
        began = _now()
        self._verifying = True
        try:
            yield
            self._verification = _now() - began
        finally:
            self._verifying = False

    def check(self) -> None:
        """Raise `Finished` if the work under way should end. Cheap, and safe in any thread."""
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
