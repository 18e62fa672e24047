"""Threads that share out a list of jobs."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait


def available_cores() -> int:
    """How many cores this process may use, which can be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _do_nothing() -> None:
    """The default `before_job`."""


class Workers:
    """A pool of `count` threads, of which the calling thread is one.

    The jobs run in parallel because compiled kernels release the GIL. These are Python's own
    threads, and not OpenMP's, so a later `fork` is safe.

    `before_job` is called ahead of every job. It may raise, as when the time is up, and the
    remaining jobs are then abandoned. A long job should also call `before_job` now and then.
    """

    def __init__(self, count: int = 1, before_job: Callable[[], None] = _do_nothing) -> None:
        self.count = count
        self.before_job = before_job
        self._pool = ThreadPoolExecutor(count - 1) if count > 1 else None

    def run(self, work: Callable[[int, int], None], jobs: int, alone: bool = False) -> None:
        """Call `work(worker, job)` once for each job from 0 to `jobs` - 1, and wait for them all.

        The calling thread is worker 0. With `alone`, it does every job itself.
        """
        queue = iter(range(jobs))

        def serve(worker: int) -> None:
            try:
                for job in queue:
                    self.before_job()
                    work(worker, job)
            finally:
                list(queue)  # after an exception, leave no jobs for the other workers

        futures = []
        if self._pool and not alone:
            others = range(1, min(self.count, jobs))
            futures = [self._pool.submit(serve, worker) for worker in others]
        try:
            serve(0)
        finally:
            if futures:
                wait(futures)
        for future in futures:
            future.result()  # raises what its worker raised

    def close(self) -> None:
        """End the threads. Any later jobs run in the calling thread, without `before_job`."""
        self.before_job = _do_nothing
        if self._pool:
            self._pool.shutdown()
        self._pool = None
