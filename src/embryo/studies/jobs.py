"""A *job* is one run of a study, as it is sent to a worker process or to a cluster."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from embryo.errors import InputError
from embryo.runs.experiment import Experiment
from embryo.runs.record import Record, Summary
from embryo.runs.run import Run


class Job(NamedTuple):
    """A run to do, and the run folder to do it in."""

    folder: Path
    experiment: Experiment
    keep_generations: bool


class JobResult(NamedTuple):
    """How a job ended: with a `summary`, or else with a `failure` that says why not.

    The `note` tells the user if a run could not be resumed exactly.
    """

    folder: Path
    summary: Summary | None = None
    failure: str | None = None
    note: str = ""


def perform(job: Job, threads: int, should_stop: Callable[[], bool]) -> JobResult:
    """Start or resume the run. Once `should_stop()` is true, the run saves itself and stops.

    An error is returned as the result's `failure`, and not raised.
    """
    try:
        run = Run(job.experiment, threads)
        run.clock.should_stop = should_stop
        run.open(job.folder, job.keep_generations, resume=True)
        run.on_note = lambda _: None  # the note is returned in the result instead
        run.search()
        note = run.recall.note if run.recall and run.recall.state_lost else ""
        return JobResult(job.folder, Record(job.folder).summary, note=note)
    except KeyboardInterrupt:
        return JobResult(job.folder, failure="it was interrupted")
    except Exception as error:
        return failed(job, error)


def failed(job: Job, error: BaseException) -> JobResult:
    """The result of a job that raised this error."""
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return JobResult(job.folder, failure=cause)
