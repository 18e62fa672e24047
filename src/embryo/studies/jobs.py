"""One run of a study, wherever it is done."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from embryo.errors import InputError
from embryo.runs.experiment import Experiment
from embryo.runs.record import Record, Summary
from embryo.runs.run import Run


class Job(NamedTuple):
    folder: Path
    experiment: Experiment
    keep_generations: bool


class Ending(NamedTuple):
    folder: Path
    summary: Summary | None = None
    failure: str | None = None
    note: str = ""


def perform(job: Job, threads: int, unwanted: Callable[[], bool]) -> Ending:
    """Start or resume the run. It stops early, and saves itself, once it is `unwanted`."""
    try:
        run = Run(job.experiment, threads)
        run.clock.unwanted = unwanted
        run.open(job.folder, job.keep_generations, resume=True)
        run.on_note = lambda _: None  # the ending carries it
        run.search()
        note = run.recall.note if run.recall and run.recall.state_lost else ""
        return Ending(job.folder, Record(job.folder).summary, note=note)
    except KeyboardInterrupt:
        return Ending(job.folder, failure="it was interrupted")
    except Exception as error:
        return failed(job, error)


def failed(job: Job, error: BaseException) -> Ending:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return Ending(job.folder, failure=cause)
