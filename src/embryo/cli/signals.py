"""Requests to stop, from the keyboard or the system."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterator

from embryo.compiled.compiler import compilations

_ECHO = 0.02  # seconds; `timeout` and shells send one request to a process and to its group


@contextlib.contextmanager
def catching_signals(
    interrupt: Callable[[], None], before_leaving: Callable[[], None]
) -> Iterator[list[int]]:
    """Turn the first signal into a call of `interrupt`, so that the work gets saved.

    A second ends the process at once, after `before_leaving`. So does the first while kernels
    compile, which cannot be hurried. Yields a list that gets the first signal's number.
    """
    caught: list[int] = []
    first_at = 0.0

    def leave() -> None:
        try:
            before_leaving()
        finally:
            os._exit(128 + caught[0])

    def handle(number: int, frame: object) -> None:
        nonlocal first_at
        if not caught:
            caught.append(number)
            first_at = time.monotonic()
            compilations.announce = leave
            if compilations.depth:
                leave()
            interrupt()
        elif signal.Signals(number).name != "SIGHUP" and time.monotonic() > first_at + _ECHO:
            leave()

    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {signal.Signals[name]: signal.getsignal(signal.Signals[name]) for name in names}
    for number, handler in before.items():
        if number.name != "SIGHUP" or handler != signal.SIG_IGN:  # nohup
            signal.signal(number, handle)
    try:
        yield caught
    finally:
        compilations.announce = None
        for number, handler in before.items():
            signal.signal(number, handler)
