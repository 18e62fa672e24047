"""Does a study's runs on worker processes of this machine.

Workers ignore SIGINT, SIGTERM and SIGHUP. The study stops them through a flag in shared memory, so
that each can save its run first.
"""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from embryo.studies.jobs import Job, JobResult, perform

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_stop: Any = None  # in a worker: the shared flag that the study has been interrupted


def run(jobs: list[Job], cores: int) -> Generator[JobResult]:
    """Yield the jobs' results as they end. Closing the generator stops those under way.

    Each process has a pool of its own, since a pool fails all its jobs when one process dies.
    """
    context = multiprocessing.get_context("spawn")
    stop = context.RawValue("b", 0)
    waiting = jobs[::-1]  # the next one is last
    workers = min(cores, len(jobs))
    pools: list[ProcessPoolExecutor] = []
    busy: dict[Future[JobResult], tuple[Job, ProcessPoolExecutor]] = {}

    def start_next_job(pool: ProcessPoolExecutor | None = None) -> None:
        """Start a waiting job, if there is one, on this idle pool or else on a new pool."""
        if not waiting:
            return
        with _signals_blocked():
            if not pool:
                pool = ProcessPoolExecutor(1, context, _set_up_worker, (stop,))
                pools.append(pool)
            job = waiting.pop()
            future = pool.submit(_perform, job, cores // workers)
            busy[future] = job, pool

    try:
        for _ in range(workers):
            start_next_job()
        while busy:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    start_next_job()
                    yield JobResult(job.folder, failure="its process died")
                else:
                    start_next_job(pool)
                    yield future.result()
    finally:
        stop.value = 1
        for pool in pools:
            pool.shutdown()


@contextlib.contextmanager
def _signals_blocked() -> Iterator[None]:
    """Block SIGINT, SIGTERM and SIGHUP within the context, where the platform allows it.

    A worker started meanwhile inherits the block, so they cannot kill it before it ignores them.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up_worker(stop: Any) -> None:
    global _stop
    _stop = stop
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Leave no worker behind if the study's process is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform(job: Job, threads: int) -> JobResult:
    return perform(job, threads, lambda: bool(_stop.value))
