"""Requests to stop, from the keyboard or the system."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterator

from embryo.cli.command import status_after
from embryo.compiled.compiler import compilations

# Signals within so many seconds count as one: `timeout` and shells send a request twice, once to
# the process and once to its group.
_ECHO = 0.02
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def catching_signals(
    interrupt: Callable[[], None], before_leaving: Callable[[], None]
) -> Iterator[list[int]]:
    """Turn the first SIGINT, SIGTERM or SIGHUP into a call of `interrupt`, so that work is saved.

    A later SIGINT or SIGTERM calls `before_leaving` and ends the process at once. The first signal
    does the same while kernels compile, since compiling cannot be interrupted. SIGHUP stays ignored
    under `nohup`. Yields a list that gets the first signal's number.
    """
    caught: list[int] = []
    first_at = 0.0

    def leave() -> None:
        try:
            before_leaving()
        finally:
            os._exit(status_after(caught[0]))

    def handle(number: int, frame: object) -> None:
        nonlocal first_at
        if not caught:
            caught.append(number)
            first_at = time.monotonic()
            compilations.announce = leave  # in case a kernel starts to compile later
            if compilations.depth:
                leave()
            interrupt()
        elif signal.Signals(number).name != "SIGHUP" and time.monotonic() > first_at + _ECHO:
            leave()

    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    for number, handler in before.items():
        under_nohup = number.name == "SIGHUP" and handler == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, handle)
    try:
        yield caught
    finally:
        compilations.announce = None
        for number, handler in before.items():
            signal.signal(number, handler)
