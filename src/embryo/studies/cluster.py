"""Does a study's runs on Dask. A run's files travel with it, so workers need no shared disk."""

import os
import tempfile
import uuid
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

from embryo.errors import InputError, requires_extra
from embryo.formats.files import write_bytes
from embryo.runs.record import RESULT
from embryo.studies.jobs import Job, JobResult, failed, perform

Files = dict[str, bytes]  # by their paths within a run folder
_CONNECT_SECONDS = 10  # lets a scheduler start, without a long wait for a mistyped address


def connect(address: str) -> Any:
    """A Dask client for the scheduler at this address."""
    with requires_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler: {error}", address) from None


def run(jobs: list[Job], client: Any, threads: int) -> Generator[JobResult]:
    """Yield the jobs' results as they end. The scheduler reassigns the jobs of a lost worker."""
    from distributed import as_completed

    futures = {}
    with warnings.catch_warnings(action="ignore"):  # about large tasks
        for order, job in enumerate(jobs):
            # The job is wrapped in an object, since Dask would take a tuple of arguments apart.
            remote = _RemoteJob(job, _pack(job.folder), threads)
            future = client.submit(remote, key=f"embryo-{uuid.uuid4()}", priority=-order)
            futures[future] = job
    for future in as_completed(list(futures), loop=client.loop):
        job = futures.pop(future)
        try:
            result, files = future.result()
            _unpack(files, job.folder)
            yield result._replace(folder=job.folder)
        except Exception as error:
            yield failed(job, error)
        future.release()


class _RemoteJob:
    """Called on a worker, it does the job in a temporary folder and returns that folder's files."""

    def __init__(self, job: Job, files: Files, threads: int) -> None:
        self._job = job
        self._files = files
        self._threads = threads

    def __call__(self) -> tuple[JobResult, Files]:
        from distributed import get_worker
        from distributed.worker import thread_state

        tasks = get_worker().state.tasks
        key = thread_state.key
        with tempfile.TemporaryDirectory() as scratch:
            job = self._job._replace(folder=Path(scratch, self._job.folder.name))
            _unpack(self._files, job.folder)
            result = perform(job, self._threads, lambda: tasks[key].state == "cancelled")
            return result, _pack(job.folder)


def _pack(folder: Path) -> Files:
    """All files but hidden ones, such as the lock."""
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _unpack(files: Files, folder: Path) -> None:
    """Write the files into the folder. result.json comes last, as it marks the run as finished."""
    for name in sorted(files, key=lambda name: name == RESULT):
        path = Path(os.path.normpath(folder / name))
        if not path.is_relative_to(os.path.normpath(folder)):
            raise InputError(f"a worker sent a file outside the run folder: {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, files[name])
