"""A study's runs on Dask. A run's files travel with it, so workers need no shared disk."""

import os
import tempfile
import uuid
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

from embryo.errors import InputError, needing
from embryo.formats.files import write_bytes
from embryo.runs.record import RESULT
from embryo.studies.jobs import Ending, Job, failed, perform

Files = dict[str, bytes]
_PATIENCE = 10  # seconds to wait for the scheduler


def connect(address: str) -> Any:
    with needing("dask", "--scheduler"):
        from distributed import Client
    try:
        return Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler: {error}", address) from None


def run(jobs: list[Job], client: Any, threads: int) -> Generator[Ending, None, None]:
    """The scheduler gives the runs of a lost worker to another."""
    from distributed import as_completed

    futures = {}
    with warnings.catch_warnings(action="ignore"):  # about large tasks
        for order, job in enumerate(jobs):
            # An object travels whole; Dask would take a tuple of arguments apart.
            parcel = _Parcel(job, _pack(job.folder), threads)
            futures[client.submit(parcel, key=f"embryo-{uuid.uuid4()}", priority=-order)] = job
    for future in as_completed(list(futures), loop=client.loop):
        job = futures.pop(future)
        try:
            ending, files = future.result()
            _unpack(files, job.folder)
            yield ending._replace(folder=job.folder)
        except Exception as error:
            yield failed(job, error)
        future.release()


class _Parcel:
    def __init__(self, job: Job, files: Files, threads: int) -> None:
        self._job, self._files, self._threads = job, files, threads

    def __call__(self) -> tuple[Ending, Files]:
        from distributed import get_worker
        from distributed.worker import thread_state

        tasks, key = get_worker().state.tasks, thread_state.key
        with tempfile.TemporaryDirectory() as scratch:
            job = self._job._replace(folder=Path(scratch, self._job.folder.name))
            _unpack(self._files, job.folder)
            ending = perform(job, self._threads, lambda: tasks[key].state == "cancelled")
            return ending, _pack(job.folder)


def _pack(folder: Path) -> Files:
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _unpack(files: Files, folder: Path) -> None:
    for name in sorted(files, key=lambda name: name == RESULT):
        path = Path(os.path.normpath(folder / name))
        if not path.is_relative_to(os.path.normpath(folder)):
            raise InputError(f"a worker sent a file outside the run folder: {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, files[name])
