"""One run of a search, for the commands and the library alike."""

import contextlib
import math
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from embryo.errors import InputError
from embryo.formats.files import write_text, writing
from embryo.formats.params import Params, params_text
from embryo.objective import Outcome
from embryo.runs.checkpoints import Checkpoint, UnusableError
from embryo.runs.experiment import Experiment
from embryo.runs.folder import CHECKPOINT, RunFolder, new_folder
from embryo.runs.genomes import Genomes, digest, initial_copies, read_genomes
from embryo.runs.history import read_curve
from embryo.runs.publish import publish
from embryo.runs.record import BEST, STRUCTURE, Record
from embryo.runs.result import Result
from embryo.search.clock import Finished
from embryo.search.journal import DivergedError
from embryo.search.tracker import Counts, Progress, Tracker
from embryo.settings import Settings
from embryo.settings.values import Entry, Threads, convert
from embryo.workers import Workers, available_cores

Listener = Callable[[Progress], None]

_SAVE_EVERY = 2.0, 6.0  # seconds: the least, and the most where saving is slow
_SAVING_SHARE = 1 / 30  # of the time, between those two
_SAME_SCORE = 0.01  # the relative difference that another machine's rounding could make


def count_threads(threads: int | None) -> int:
    return available_cores() if threads is None else convert("threads", Entry(threads), Threads)


class Run(ABC):
    """A model's subclass makes the choices that an experiment leaves open.

    Nothing is written until `open`.

    Attributes:
        checkpoint: where the search began, and what it has done since.
        notes: what the user should know about how it was resumed.
        state_lost: whether it goes on from its best genome, and not from its checkpoint.
        on_note: hears of a note that comes up after the search has begun.
        on_phase: hears of the best genome of a phase that another follows.
        rescued: where params files that belonged to no run were saved.
    """

    def __init__(self, experiment: Experiment, settings: Settings, threads: int | None) -> None:
        self.experiment = experiment
        self.settings = settings
        self.tracker = Tracker(settings.plan, settings.budget)
        self.clock = self.tracker.clock
        self.workers = Workers(count_threads(threads), self.clock.check)
        self.checkpoint = Checkpoint(experiment.initial)
        self.notes: list[str] = []
        self.state_lost = False
        self.on_note: Callable[[str], None] = lambda note: warnings.warn(note, stacklevel=2)
        self.on_phase: Callable[[Outcome], None] | None = None
        self.folder: RunFolder | None = None
        self.rescued: Path | None = None
        self._keep_generations = False
        self._saved_genomes: Genomes = {}  # what the folder held when the run was resumed
        self._earlier: Outcome | None = None  # those, scored again
        self._saved: Outcome | None = None
        self._save_at = 0.0
        self._saving = threading.Lock()

    @abstractmethod
    def header(self) -> list[str]:
        """What is about to be done, in words."""

    @abstractmethod
    def _search(self) -> Result: ...

    @abstractmethod
    def _judge(self, genomes: Genomes) -> Outcome:
        """Score saved genomes again."""

    def _code(self) -> dict[str, str]:
        """The identities of the user's code that decides the scores."""
        return {}

    def _scores_can_tell_code(self) -> bool:
        """Whether other code could have made the saved score, and that would show."""
        return False

    def _files(self, best: Outcome, run: str) -> dict[str, str]:
        """The params files of a genome, by name."""
        params = Params(best.genome, best.model, run, best.provenance, best.fitness)
        return {BEST: params_text(params)}

    def _generation_file(self, progress: Progress, run: str) -> tuple[str, Params]:
        return BEST, Params(progress.genome, progress.model, run)

    def _replaces(self, best: Outcome, earlier: Outcome) -> bool:
        return not earlier.beats(best)

    @cached_property
    def identities(self) -> dict[str, str]:
        initial = self.experiment.initial
        return self._code() | ({"initial_genome": digest(initial)} if initial else {})

    @property
    def home(self) -> Path:
        """Where run folders go unless the user names one."""
        return (self.experiment.folder or Path()) / "runs"

    def open(
        self, output: Path | None, keep_generations: bool = False, resume: bool = False
    ) -> Path:
        """Claim `output`, or else a new folder at `home`."""
        inputs = self.experiment.inputs
        copies, naming = inputs.copies()
        if initial := initial_copies(self.experiment.initial):
            naming["initial_genome"] = next(iter(initial))
        manifest = {"inputs": inputs.describe(), "identities": self.identities}
        self._keep_generations = keep_generations
        with writing(output or self.home), contextlib.ExitStack() as unless_opened:
            path = output or new_folder(self.home)
            self.folder = RunFolder(path, copies | initial, resume)
            unless_opened.callback(self.folder.close)
            if Record(path).exists:
                self._recall(self.folder)
            self.folder.begin(manifest, self.settings.resolved() | naming)
            unless_opened.pop_all()
        return path

    def search(self, listener: Listener | None = None, publishing: bool = False) -> Result:
        """With `publishing`, a finished run copies its params files to the experiment's folder."""
        tracker = self.tracker
        folder = self.folder
        tracker.listeners = [hear for hear in (folder and self._record, listener) if hear]
        if folder:
            tracker.on_caught_up = folder.history.amend
        with contextlib.closing(folder) if folder else contextlib.nullcontext():
            with contextlib.closing(self.workers), threadpool_limits(1):
                try:
                    result = self._search_from_checkpoint()
                except DivergedError:
                    assert folder
                    self._go_on_from_best(folder, "the search no longer does what it did then")
                    self.on_note(self.notes[-1])
                    result = self._search_from_checkpoint()
            # Stopped before it has caught up, a resumed run knows less than its folder does.
            if folder and not tracker.catching_up:
                self._save(result.best)
                folder.finish(result)
                if publishing and self.experiment.folder and result.stop != "interrupted":
                    self.rescued = publish(folder.path, self.experiment.folder)
        return result

    def save_now(self) -> None:
        """Save what there is, unless a save is under way. For a process that is about to end."""
        best = getattr(self.tracker, "best", None)
        if best and self.folder and not self._saving.locked() and not self.tracker.catching_up:
            with contextlib.suppress(Finished, InputError):
                self._save(self._kept(best))

    def _search_from_checkpoint(self) -> Result:
        self.tracker.follow(self.checkpoint.journal)
        if self.checkpoint.genomes or self.checkpoint.journal.books:
            self.clock.pause(self.checkpoint.seconds)
        return self._search()

    def _recall(self, folder: RunFolder) -> None:
        """Score the saved best again, and find out how the search can go on."""
        self.clock.pause()
        try:
            self.checkpoint = Checkpoint.read(folder.path / CHECKPOINT)
            self.notes.append("resuming from the checkpoint")
            with contextlib.suppress(InputError):  # the checkpoint will restore damaged files
                self._saved_genomes = self._read_saved(folder)
        except UnusableError as error:
            self._saved_genomes = self._read_saved(folder)
            self._go_on_from_best(folder, str(error))
        if not (genomes := self._saved_genomes):
            return
        try:
            with threadpool_limits(1):
                self._earlier = self._judge(genomes)
        except Finished:
            raise KeyboardInterrupt from None
        record = Record(folder.path)
        hashes = [each["sha256"] for each in self.experiment.inputs.describe()]
        if hashes != [each.sha256 for each in record.inputs]:
            self._go_on_from_best(folder, "this version reads its pictures differently")
        elif self._scores_can_tell_code():
            _check_score(record, next(iter(genomes.values())), self._earlier.fitness)

    def _read_saved(self, folder: RunFolder) -> Genomes:
        genomes = read_genomes(folder.path)
        (first, second), _ = folder.history.spent()
        if STRUCTURE in genomes and any(first) and not any(second):
            genomes.pop(BEST, None)  # a blank: the run was stopped before it had any colours
        return genomes

    def _go_on_from_best(self, folder: RunFolder, cause: str) -> None:
        spent, seconds = folder.history.spent()
        if genomes := self._saved_genomes:
            counts = [Counts(*each) for each in spent]
            self.checkpoint = Checkpoint(genomes, counts, seconds, warm=True)
            self.state_lost = True
            self.notes = [f"cannot resume exactly, as {cause}: going on from the best genome"]
        else:
            self.checkpoint = Checkpoint(self.experiment.initial)
            self.notes = [f"starting again, as {cause} and no genome was saved"]

    def _kept(self, best: Outcome) -> Outcome:
        """The search's best, unless the folder held a better one when it was resumed."""
        if not self._earlier:
            return best
        with contextlib.suppress(Finished):
            if self._replaces(best, self._earlier):
                return best
        return self._earlier

    def _record(self, progress: Progress) -> None:
        assert self.folder
        self.folder.history.add(progress)
        if self._keep_generations:
            name, params = self._generation_file(progress, self.folder.name)
            write_text(self.folder.path / f"{name}.{progress.generation}", params_text(params))
        if (start := time.monotonic()) >= self._save_at or progress.generation == 1:
            self._save(self._kept(progress.best))
            least, most = _SAVE_EVERY
            wait = (time.monotonic() - start) / _SAVING_SHARE
            self._save_at = start + min(max(wait, least), most)

    def _save(self, best: Outcome) -> None:
        """Bring the params files, the history and the checkpoint up to date."""
        assert self.folder
        with self._saving:
            if best is not self._saved:
                self.folder.write(self._files(best, self.folder.name))
                self._saved = best
            self.folder.save_progress(self.checkpoint)

    def _phase(self, recipe: Callable[[], None]) -> tuple[Outcome | None, str]:
        """Follow a recipe until it is finished. Return the best genome, and the reason."""
        stop = "interrupted"
        try:
            recipe()
        except Finished as finished:
            stop = str(finished)
        except KeyboardInterrupt:
            self.clock.interrupt()
        return self.tracker.end_phase(stop), stop

    def _amend_history(self, best: Outcome) -> None:
        """The phase's last row shows what it ended with."""
        if self.folder and not self.tracker.catching_up:
            self.folder.history.amend(self.tracker.phase, self.tracker.generation, best)

    def _books(self, stop: str, earlier: Counts | None = None) -> dict[str, Any]:
        """The fields that all results have. `earlier` is what an earlier phase has spent."""
        earlier = earlier or Counts()
        return {
            "plan": self.settings.plan,
            "budget": self.settings.budget,
            "stop": stop,
            "seconds": self.clock.seconds,
            "generations": earlier.generations + self.tracker.generation,
            "evaluations": earlier.evaluations + self.tracker.evaluations,
            "resumed_from_best": self.checkpoint.warm,
            "folder": self.folder.path if self.folder else None,
        }


def _check_score(record: Record, saved: Params, score: float) -> None:
    """Refuse to go on under other code than the run had, which its name alone may not show."""
    recorded = [] if saved.score is None else [saved.score]
    if not recorded:  # the first release has it among these
        with contextlib.suppress(InputError):
            recorded += read_curve(record.path / "history.csv")[:, -1].tolist()
        with contextlib.suppress(InputError):
            if summary := record.summary:
                recorded += [(summary.structure or {}).get("fitness", math.nan), summary.fitness]
    if recorded and not any(
        math.isclose(n, score, rel_tol=_SAME_SCORE, abs_tol=1e-9) for n in recorded
    ):
        scores = f"its best genome scored {recorded[-1]:.6g}, and now scores {score:.6g}"
        advice = "pass the code that it had, or start a new run from it with initial_genome"
        raise InputError(f"cannot resume: {scores}; {advice}", record.path)
