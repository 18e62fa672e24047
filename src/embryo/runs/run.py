"""One run of a search, for the commands and the library alike."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from embryo.formats.files import writing
from embryo.objective import Outcome
from embryo.runs.experiment import Experiment
from embryo.runs.folder import RunFolder, new_folder
from embryo.runs.publish import publish
from embryo.runs.result import Result
from embryo.search.tracker import Finished, Progress, Tracker
from embryo.settings import Settings
from embryo.settings.values import Entry, Threads, convert
from embryo.workers import Workers, available_cores, carry_on

Listener = Callable[[Progress], None]


def count_threads(threads: int | None) -> int:
    return available_cores() if threads is None else convert("threads", Entry(threads), Threads)


class Run(ABC):
    """A model's subclass makes the choices that an experiment leaves open.

    Nothing is written until `open`.

    Attributes:
        on_phase: hears of the best genome of a phase that another follows.
        rescued: where params files that belonged to no run were saved.
    """

    def __init__(
        self,
        experiment: Experiment,
        settings: Settings,
        threads: int | None,
        exacting: bool = False,
    ) -> None:
        self.experiment, self.settings = experiment, settings
        self.workers, self.tracker = (
            Workers(count_threads(threads)),
            Tracker(settings.plan, exacting),
        )
        self.on_phase: Callable[[Outcome], None] | None = None
        self.folder: RunFolder | None = None
        self.rescued: Path | None = None

    @abstractmethod
    def header(self) -> list[str]:
        """What is about to be done, in words."""

    @abstractmethod
    def _search(self) -> Result: ...

    @property
    def home(self) -> Path:
        """Where run folders go unless the user names one."""
        return (self.experiment.folder or Path()) / "runs"

    def open(
        self, output: Path | None, keep_generations: bool = False, resume: bool = False
    ) -> Path:
        """Claim `output`, or else a new folder at `home`."""
        with writing(output or self.home):
            path = output or new_folder(self.home)
            self.folder = RunFolder(
                path, self.experiment.inputs, self.settings, keep_generations, resume
            )
        self.tracker.journal = self.folder.journal
        return path

    def search(self, listener: Listener | None = None, publishing: bool = False) -> Result:
        """With `publishing`, a finished run copies its params files to the experiment's folder."""
        tracker, folder = self.tracker, self.folder
        tracker.listeners = [hear for hear in (folder and folder.record, listener) if hear]
        with contextlib.closing(folder) if folder else contextlib.nullcontext():
            with contextlib.closing(self.workers), threadpool_limits(1):
                result = self._search()
            # Stopped before it has caught up, a resumed run knows less than its folder does.
            if folder and not tracker.journal.ahead:
                folder.finish(result)
                if publishing and self.experiment.folder and result.stop != "interrupted":
                    self.rescued = publish(folder.path, self.experiment.folder)
        return result

    def _phase(self, recipe: Callable[[], None]) -> tuple[Outcome | None, str]:
        """Follow a recipe until it is finished. Return the best genome, and the reason."""
        self.workers.before_job, stop = self.tracker.check_clock, "interrupted"
        try:
            recipe()
        except Finished as finished:
            stop = str(finished)
        except KeyboardInterrupt:
            self.tracker.interrupt()
        self.workers.before_job = carry_on
        return self.tracker.wind_up(), stop

    def _books(self, stop: str, earlier: tuple[int, int] = (0, 0)) -> dict[str, Any]:
        """The fields that all results have. `earlier` counts generations and evaluations."""
        tracker = self.tracker
        return {
            "plan": self.settings.plan, "stop": stop, "seconds": tracker.seconds,
            "generations": earlier[0] + tracker.generation,
            "evaluations": earlier[1] + tracker.evaluations,
            "folder": self.folder.path if self.folder else None,
        }  # fmt: skip
