"""Threads that share out a list of jobs."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _carry_on() -> None:
    """The `before_job` that never objects."""


class Workers:
    """Plain threads over kernels that release the GIL, so a later `fork` is safe.

    `before_job` runs ahead of every job and may raise, which abandons the rest. A long job calls
    it now and then too.
    """

    def __init__(self, count: int = 1, before_job: Callable[[], None] = _carry_on) -> None:
        self.count = count
        self.before_job = before_job
        self._pool = ThreadPoolExecutor(count - 1) if count > 1 else None

    def run(self, work: Callable[[int, int], None], jobs: int, alone: bool = False) -> None:
        """Call `work(worker, job)` once for each job. The calling thread is worker 0."""
        queue = iter(range(jobs))

        def serve(worker: int) -> None:
            try:
                for job in queue:
                    self.before_job()
                    work(worker, job)
            finally:
                list(queue)

        pool, others = self._pool, range(1, min(self.count, jobs))
        helpers = [pool.submit(serve, worker) for worker in others] if pool and not alone else []
        try:
            serve(0)
        finally:
            if helpers:
                wait(helpers)
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        """End the threads. The caller does any later jobs alone, and nothing stops them."""
        self.before_job = _carry_on
        if self._pool:
            self._pool.shutdown()
        self._pool = None
