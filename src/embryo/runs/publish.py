"""Copies a run's params files into its experiment folder.

Scripts written for the 2010 program look for them there; see docs/from-2010.md.
"""

import re
import shutil
from pathlib import Path

from embryo.errors import InputError
from embryo.formats.files import atomic_write
from embryo.formats.locks import lock
from embryo.formats.params import read_params
from embryo.runs.folder import new_folder

# The optional suffix is a generation's number, as in the best.params.12 that `-g` writes.
_PARAMS = re.compile(r"(best\.params|best\.cells\.params|cells\.params)(\.\d+)?")


def publish(run: Path, experiment: Path) -> Path | None:
    """Replace the experiment folder's params files with the run's.

    Unless each old file has an identical copy in the run that wrote it, all are first backed up to
    a new folder in runs/. Returns that folder, or None if no backup was needed.
    """
    runs = experiment / "runs"
    backup = None
    with lock(runs, wait=True):
        earlier = _params_files(experiment)
        if not all(_has_copy_in_run(file, runs) for file in earlier):
            backup = new_folder(runs, "saved-")
            for file in earlier:
                shutil.copy2(file, backup)
        for file in earlier:
            # best.params is replaced atomically below, so that a reader never finds it missing.
            if file.name != "best.params":
                file.unlink()
        for file in _params_files(run):
            with atomic_write(experiment / file.name) as draft:
                shutil.copyfile(file, draft)
    return backup


def _params_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if _PARAMS.fullmatch(file.name))


def _has_copy_in_run(file: Path, runs: Path) -> bool:
    """Whether the run that the file's trailer names holds a separate, identical copy of it."""
    try:
        run = read_params(file).run
        copy = runs / str(run) / file.name
        return not copy.samefile(file) and copy.read_bytes() == file.read_bytes()
    except InputError, OSError, ValueError:
        return False
