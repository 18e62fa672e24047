"""Requests to stop, from the keyboard or the system."""

import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def catching_signals(interrupt: Callable[[], None]) -> Iterator[list[int]]:
    """Turn them into calls of `interrupt`, so that the work gets saved. Yields their numbers."""
    caught: list[int] = []

    def handle(number: int, frame: object) -> None:
        caught.append(number)
        interrupt()

    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {signal.Signals[name]: signal.getsignal(signal.Signals[name]) for name in names}
    for number, handler in before.items():
        if number.name != "SIGHUP" or handler != signal.SIG_IGN:  # nohup
            signal.signal(number, handle)
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
