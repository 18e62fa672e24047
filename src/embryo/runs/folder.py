"""The run folder."""

import os
import secrets
import time
from pathlib import Path

from filelock import FileLock, Timeout

from embryo.cellular.structure import JointVerdict, StructureVerdict
from embryo.errors import InputError
from embryo.formats.cells import write_cells
from embryo.formats.checkpoint import read_checkpoint, write_checkpoint
from embryo.formats.embryo_yaml import write_yaml
from embryo.formats.files import replacing, write_bytes, write_json
from embryo.formats.params import write_params
from embryo.objective import Outcome
from embryo.runs.history import History, read_curve
from embryo.runs.inputs import Inputs
from embryo.runs.record import FORMAT, MANIFEST, RESULT, SETTINGS
from embryo.runs.result import Result
from embryo.search.journal import Journal
from embryo.search.tracker import Progress
from embryo.settings import Settings
from embryo.view.plots import draw_curve

_CHECKPOINT = "checkpoint.msgpack"
_OWN_FILES = (
    SETTINGS, MANIFEST, RESULT, _CHECKPOINT, "best.params*", "best.cells.params*", "cells.params",
    "history.csv", "best.png", "fitness.png", "front", "front.csv", "front.png", "backprop.npz",
)  # fmt: skip
_SAVE_EVERY = 2.0, 6.0  # seconds: the least, and the most where saving is slow


def new_folder(parent: Path, label: str = "") -> Path:
    """A folder under `parent` that no other process has, named after the time."""
    folder = parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}{secrets.token_hex(3)}"
    folder.mkdir(parents=True)
    return folder


def lock(folder: Path) -> FileLock:
    """Keep other processes out of a folder, until this is released or the process ends."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is a file, not a folder", folder)
    folder.mkdir(parents=True, exist_ok=True)
    held = FileLock(folder / ".lock", thread_local=False)
    try:
        held.acquire(timeout=0.5)
    except Timeout:
        raise InputError("another process is working in this folder", folder) from None
    return held


class RunFolder:
    """Claims a folder, and keeps the best genome, the history and the checkpoint in it."""

    def __init__(
        self, path: Path, inputs: Inputs, settings: Settings, keep_all: bool, resume: bool
    ) -> None:
        self.path, self._keep_all, self._name = path, keep_all, path.resolve().name
        copies, naming = inputs.copies()
        self._refuse_if_taken(copies, resume)
        self._lock = lock(path)
        self._refuse_if_taken(copies, resume)
        if not (path / MANIFEST).exists():
            write_json(path / MANIFEST, {"format": FORMAT, "inputs": inputs.describe()})
        checkpoint = path / _CHECKPOINT
        self.journal = Journal(read_checkpoint(checkpoint) if checkpoint.exists() else [])
        for draft in path.glob(".draft-*"):
            draft.unlink()
        for name, data in copies.items():
            if not (path / name).exists():
                write_bytes(path / name, data)
        write_yaml(path / SETTINGS, settings.resolved() | naming)
        self._history, self._save_at = History(path / "history.csv"), 0.0
        self._saved: Outcome | None = None
        self._structure: StructureVerdict | None = None  # waiting to be written

    def record(self, progress: Progress) -> None:
        self._history.add(progress)
        if self._keep_all:
            best, genome, model = progress.best, progress.genome, progress.model
            steps = best.steps if isinstance(best, StructureVerdict) else None
            name = f"best{'' if steps is None else '.cells'}.params.{progress.generation}"
            write_params(self.path / name, genome, model, self._name, steps)
        if (start := time.monotonic()) >= self._save_at or progress.generation == 1:
            self.save(progress.best)
            least, most = _SAVE_EVERY
            self._save_at = start + min(max(30 * (time.monotonic() - start), least), most)

    def save(self, best: Outcome) -> None:
        """Bring the params files, the history and the checkpoint up to date."""
        if best is not self._saved:
            self._write_params(best)
            self._saved = best
        self._history.save()
        write_checkpoint(self.path / _CHECKPOINT, self.journal.books)

    def finish(self, result: Result) -> None:
        """result.json comes last, and so vouches for the rest."""
        self.save(result.best)
        result.save_extras(self.path)
        with replacing(self.path / "best.png") as draft:
            result.draw().save(draft, compress_level=3)
        curve = read_curve(self.path / "history.csv")
        draw_curve(curve, result.evaluations, result.fitness, self.path / "fitness.png")
        write_json(self.path / RESULT, {"format": FORMAT} | result.summary())

    def close(self) -> None:
        self._lock.release()

    def _write_params(self, best: Outcome) -> None:
        structure = best.structure if isinstance(best, JointVerdict) else best
        if isinstance(structure, StructureVerdict):
            self._structure = structure
        if best is self._structure and (self.path / "best.params").exists():
            return  # an extended run keeps its pair whole until the new grid has colours
        if grid := self._structure:
            path = self.path / "best.cells.params"
            write_params(path, grid.genome, grid.model, self._name, grid.steps)
            write_cells(self.path / "cells.params", grid.tiling.tiles, self._name)
        if not isinstance(best, StructureVerdict):
            write_params(self.path / "best.params", best.genome, best.model, self._name)
        self._structure = None

    def _refuse_if_taken(self, copies: dict[str, bytes], resume: bool) -> None:
        if resume and os.path.exists(self.path / MANIFEST):
            return
        for file in (file for name in (*_OWN_FILES, *copies) for file in self.path.glob(name)):
            advice = "choose another folder" + ("" if resume else ", or add --resume")
            raise InputError(f"already holds a run ({file.name}); {advice}", self.path)
