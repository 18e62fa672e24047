"""Claims a run folder, and writes its files. docs/files.md lists them.

The *manifest*, run.json, names the run's inputs and plug-ins. Each file is written as a *draft*
and then renamed, so that a killed run leaves no half of one.
"""

import json
import secrets
import time
from pathlib import Path
from typing import Any

from embryo.errors import InputError
from embryo.formats.embryo_yaml import write_yaml
from embryo.formats.files import DRAFT, atomic_write, read_text, write_bytes, write_json, write_text
from embryo.formats.locks import lock
from embryo.formats.run_files import RUN_FILES, is_run_folder
from embryo.interface.result import Result
from embryo.runs.checkpoints import Checkpoint
from embryo.runs.history import History, read_curve
from embryo.runs.record import FORMAT, MANIFEST, RESULT, SETTINGS
from embryo.viewer.plots import draw_curve

CHECKPOINT = "checkpoint.msgpack"
_PNG_COMPRESSION = 3  # of 9: a larger file, but a run ends sooner


def new_folder(parent: Path, label: str = "") -> Path:
    """Create a folder under `parent`, named after the time, the label and a random suffix."""
    folder = parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}{secrets.token_hex(3)}"
    folder.mkdir(parents=True)
    return folder


class RunFolder:
    """A folder that a run has claimed, until `close`.

    Attributes:
        name: what its params files call the run.
    """

    def __init__(self, path: Path, copies: dict[str, bytes], resume: bool) -> None:
        """Lock the folder. `copies` are the files of the run's inputs, by name."""
        self.path = path
        self.name = path.resolve().name
        self._copies = copies
        self._written: dict[str, str] = {}
        self._refuse_if_taken(resume)
        self._lock = lock(path)
        try:
            self._refuse_if_taken(resume)  # again, as another run may have had the lock meanwhile
            self.history = History(path / "history.csv")
        except InputError:
            self.close()
            raise

    def begin(self, manifest: dict[str, Any], settings: dict[str, Any]) -> None:
        """Write what the run is about. The manifest comes first, and marks the folder as ours."""
        content = json.dumps({"format": FORMAT} | manifest, indent=1) + "\n"
        if not is_run_folder(self.path) or read_text(self.path / MANIFEST) != content:
            write_text(self.path / MANIFEST, content)
        for draft in self.path.glob(f"{DRAFT}*"):
            draft.unlink()
        for name, data in self._copies.items():
            if not (self.path / name).exists():
                write_bytes(self.path / name, data)
        write_yaml(self.path / SETTINGS, settings)

    def write(self, files: dict[str, str]) -> None:
        """Write texts by file name, skipping any that is unchanged since the previous call."""
        for name, text in files.items():
            if self._written.get(name) != text:
                write_text(self.path / name, text)
        self._written = files

    def save_progress(self, checkpoint: Checkpoint) -> None:
        self.history.save()
        checkpoint.write(self.path / CHECKPOINT)

    def finish(self, result: Result) -> None:
        """Write the results. result.json comes last, so a folder that has it has the rest."""
        result.save_extras(self.path)
        with atomic_write(self.path / "best.png") as draft:
            result.draw().save(draft, compress_level=_PNG_COMPRESSION)
        curve = read_curve(self.path / "history.csv")
        draw_curve(curve, result.evaluations, result.fitness, self.path / "fitness.png")
        write_json(self.path / RESULT, {"format": FORMAT} | result.summary())

    def close(self) -> None:
        self._lock.release()

    def _refuse_if_taken(self, resume: bool) -> None:
        """Refuse a folder that holds a run, unless resuming, or files that a run would replace."""
        if is_run_folder(self.path):
            if resume:
                return
            cause = "already holds a run; choose another folder, or add --resume"
            raise InputError(cause, self.path)
        for name in (*RUN_FILES, *self._copies):
            if file := next(self.path.glob(name), None):
                cause = f"already holds a run's file ({file.name}); choose another folder"
                raise InputError(cause, self.path)
