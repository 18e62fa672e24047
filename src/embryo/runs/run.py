"""One run of a search, for the commands and the library alike.

Make a `Run`, `open` a folder for it if it is to be saved or resumed, and call `search`.
"""

import contextlib
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from threadpoolctl import threadpool_limits

from embryo.errors import InputError
from embryo.formats.files import writing
from embryo.formats.params import write_params
from embryo.interface.phases import Phases
from embryo.interface.result import Result, RunRecord
from embryo.runs.checkpoints import Checkpoint
from embryo.runs.experiment import Experiment
from embryo.runs.folder import RunFolder, new_folder
from embryo.runs.genomes import digest, initial_copies
from embryo.runs.publish import publish
from embryo.runs.recall import Recall
from embryo.runs.record import Record
from embryo.search.clock import Finished
from embryo.search.journal import DivergedError
from embryo.search.objective import Outcome
from embryo.search.tracker import Counts, Progress, Tracker
from embryo.settings import RunSettings
from embryo.settings.values import Entry, Threads, convert
from embryo.workers import Workers, available_cores

Listener = Callable[[Progress], None]

# Saving often loses less work to a crash, but takes time from the search.
_SAVING_SHARE = 1 / 30  # of the time goes on saving, within the two limits below
_SHORTEST_SAVE_INTERVAL = 2.0  # seconds
_LONGEST_SAVE_INTERVAL = 6.0


def count_threads(threads: int | None) -> int:
    """The user's number, checked, or else one for each core."""
    return available_cores() if threads is None else convert("threads", Entry(threads), Threads)


class Run:
    """Connects a model's training with a folder. Nothing is written until `open`.

    Attributes:
        settings: the experiment's, with the choices that the model has made.
        recall: what the folder held, if the run was resumed.
        on_note: called with a message if a resumed search turns out not to be exact after all.
        on_phase: called between two phases, with the best genome and the next phase's heading.
        rescued: the backup folder of the params files that publishing replaced, if one was made.
    """

    def __init__(self, experiment: Experiment, threads: int | None = None) -> None:
        self.experiment = experiment
        self.tracker = Tracker(experiment.settings[RunSettings], experiment.budget)
        self.clock = self.tracker.clock
        self._workers = Workers(count_threads(threads), self.clock.check)
        self.training = experiment.model.training(experiment.task, self._workers)
        self.settings = self.training.settings
        self.folder: RunFolder | None = None
        self.recall: Recall | None = None
        self.on_note: Callable[[str], None] = lambda note: warnings.warn(note, stacklevel=2)
        self.on_phase: Callable[[Outcome, str], None] = lambda *_: None
        self.rescued: Path | None = None
        self._checkpoint = Checkpoint(experiment.task.initial)
        self._phases: Phases | None = None
        self._keep_generations = False
        self._saved: Outcome | None = None
        self._save_at = 0.0
        self._saving = threading.Lock()

    @cached_property
    def identities(self) -> dict[str, str]:
        """Short texts that identify its plug-ins and its initial genome, for run.json."""
        identities = dict(self._plugin_identities)
        if initial := self.experiment.task.initial:
            identities["initial_genome"] = digest(initial)
        return identities

    def open(
        self, output: Path | None, keep_generations: bool = False, resume: bool = False
    ) -> Path:
        """Claim `output`, or else a new folder under runs/, and return it.

        If the folder holds a run and `resume` is true, `recall` is set to say how the run resumes.
        """
        task = self.experiment.task
        copies, naming = task.inputs.copies()
        if initial := initial_copies(task.initial):
            naming["initial_genome"] = next(iter(initial))
        manifest = {"inputs": task.inputs.describe(), "identities": self.identities}
        self._keep_generations = keep_generations
        with writing(output or self.experiment.home), contextlib.ExitStack() as unless_opened:
            path = output or new_folder(self.experiment.home)
            self.folder = RunFolder(path, copies | initial, resume)
            unless_opened.callback(self.folder.close)
            if Record(path).exists:
                with self._before_searching():
                    self.recall = Recall(
                        self.folder, self.experiment.model, self.training, self._plugin_identities
                    )
            self.folder.begin(manifest, self.settings.resolved() | naming)
            unless_opened.pop_all()
        return path

    def search(self, listener: Listener | None = None, publishing: bool = False) -> Result:
        """Search until it is time to stop, save the result, and release the folder.

        Args:
            listener: Called after every generation.
            publishing: Whether a finished run copies its params files to the experiment's folder.
        """
        tracker = self.tracker
        folder = self.folder
        tracker.listeners = []
        if folder:
            tracker.listeners.append(self._record)
            tracker.on_caught_up = folder.history.amend
        if listener:
            tracker.listeners.append(listener)
        try:
            with contextlib.closing(self._workers), threadpool_limits(1):
                result = self._train_or_fall_back()
            # A resumed run that stopped while catching up is behind its folder, so saves nothing.
            if folder and not tracker.catching_up:
                self._save(result.best)
                folder.finish(result)
                if publishing and self.experiment.folder and result.stop != "interrupted":
                    self.rescued = publish(folder.path, self.experiment.folder)
        finally:
            if folder:
                folder.close()
        return result

    def save_now(self) -> None:
        """Save the best genome so far, if any, for a process that is about to end.

        Nothing is saved if a save is under way, or if a resumed run is still catching up.
        """
        if self.tracker.best and not self._saving.locked():
            with contextlib.suppress(Finished, InputError):
                self._save_unless_behind(self.tracker.best)

    @cached_property
    def _plugin_identities(self) -> dict[str, str]:
        return self.training.identities()

    @contextlib.contextmanager
    def _before_searching(self) -> Iterator[None]:
        """Pause the clock while saved genomes are verified.

        A request to stop meanwhile raises `KeyboardInterrupt`, as there is nothing new to save.
        """
        try:
            with self.clock.paused(), threadpool_limits(1):
                yield
        except Finished:
            raise KeyboardInterrupt from None

    def _train_or_fall_back(self) -> Result:
        """Train. If a resumed search departs from its journal, train again from its best genome."""
        try:
            return self._train()
        except DivergedError:
            assert self.recall
            self.recall.go_on_from_best("the search no longer does what it did then")
            self.on_note(self.recall.note)
            return self._train()

    def _train(self) -> Result:
        """Run the model's training from the checkpoint, whose journal is empty for a new run."""
        recall = self.recall
        if recall:
            self._checkpoint = recall.checkpoint
        checkpoint = self._checkpoint
        earlier = recall.best if recall else None
        start = None
        if recall and checkpoint.genomes is recall.genomes:
            start = earlier  # verified already
        elif checkpoint.genomes:
            with self._before_searching():
                start = self.training.verify(checkpoint.genomes)
        self.tracker.follow(checkpoint.journal)
        if recall:
            self.clock.pause(checkpoint.seconds)
        self._phases = Phases(
            self.tracker, start, earlier, checkpoint.spent, self._end_phase, self._describe
        )
        return self.training.train(self._phases)

    def _end_phase(self, best: Outcome) -> None:
        tracker = self.tracker
        if self.folder and not tracker.catching_up:
            self.folder.history.amend(tracker.phase, tracker.generation, best)
        if tracker.phase < len(self.training.phase_headings):
            self._save_unless_behind(best)
            self.on_phase(best, self.training.phase_headings[tracker.phase])

    def _describe(self, stop: str, spent: Counts) -> RunRecord:
        return RunRecord(
            settings=self.settings,
            budget=self.experiment.budget,
            stop=stop,
            generations=spent.generations,
            evaluations=spent.evaluations,
            seconds=self.clock.seconds,
            resumed_from_best=self._checkpoint.warm,
            folder=self.folder.path if self.folder else None,
        )

    def _record(self, progress: Progress) -> None:
        """Add a generation to the history, and save the run if that is due."""
        assert self.folder
        self.folder.history.add(progress)
        if self._keep_generations:
            name, params = self.training.generation_file(progress, self.folder.name)
            write_params(self.folder.path / f"{name}.{progress.generation}", params)
        start = time.monotonic()
        if start >= self._save_at or progress.generation == 1:
            self._save_unless_behind(progress.best)
            took = time.monotonic() - start
            wait = max(took / _SAVING_SHARE, _SHORTEST_SAVE_INTERVAL)
            self._save_at = start + min(wait, _LONGEST_SAVE_INTERVAL)

    def _save_unless_behind(self, best: Outcome) -> None:
        """Save the better of `best` and the folder's earlier genome, unless still catching up."""
        if self.folder and self._phases and not self.tracker.catching_up:
            self._save(self._phases.better(best))

    def _save(self, best: Outcome) -> None:
        """Bring the params files, the history and the checkpoint up to date."""
        assert self.folder
        with self._saving:
            if best is not self._saved:
                self.folder.write(self.training.files(best, self.folder.name))
                self._saved = best
            self.folder.save_progress(self._checkpoint)
