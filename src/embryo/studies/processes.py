"""A study's runs on processes of this machine."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from embryo.studies.jobs import Ending, Job, perform

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_stop: Any = None  # in a worker: a shared flag that the study has been interrupted


def run(jobs: list[Job], cores: int) -> Generator[Ending, None, None]:
    """Each process is a pool of its own, so that one that dies takes no other run along."""
    context, waiting = multiprocessing.get_context("spawn"), jobs[::-1]
    stop, count = context.RawValue("b", 0), min(cores, len(jobs))
    pools: list[ProcessPoolExecutor] = []
    busy: dict[Future[Ending], tuple[Job, ProcessPoolExecutor]] = {}

    def give_work(pool: ProcessPoolExecutor | None = None) -> None:
        if not waiting:
            return
        with _signals_held():
            if not pool:
                pools.append(pool := ProcessPoolExecutor(1, context, _begin, (stop,)))
            job = waiting.pop()
            busy[pool.submit(_perform, job, cores // count)] = job, pool

    try:
        for _ in range(count):
            give_work()
        while busy:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                give_work(None if died else pool)
                yield Ending(job.folder, failure="its process died") if died else future.result()
    finally:
        stop.value = 1
        for pool in pools:
            pool.shutdown()


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    """Processes that start meanwhile inherit this, so no signal reaches one before `_begin`."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(stop: Any) -> None:
    global _stop
    _stop = stop
    for number in _STOP_SIGNALS:  # the study passes them on, through `stop`
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_the_study, daemon=True).start()


def _die_with_the_study() -> None:
    if study := multiprocessing.parent_process():
        study.join()
        os._exit(1)


def _perform(job: Job, threads: int) -> Ending:
    return perform(job, threads, lambda: bool(_stop.value))
