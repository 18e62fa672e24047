"""Copies a run's params files into its experiment folder, where 2010 scripts look for them."""

import re
import shutil
from pathlib import Path

from embryo.errors import InputError
from embryo.formats.files import atomic_write
from embryo.formats.locks import lock
from embryo.formats.params import read_params
from embryo.runs.folder import new_folder

_PARAMS = re.compile(r"(best\.params|best\.cells\.params|cells\.params)(\.\d+)?")


def publish(run: Path, experiment: Path) -> Path | None:
    """Replace the experiment folder's params files with the run's.

    If any old one exists in no run folder, they are all copied to a new folder, which is returned.
    """
    runs = experiment / "runs"
    rescue = None
    with lock(runs, wait=True):
        earlier = _params_files(experiment)
        if not all(_is_held(file, runs) for file in earlier):
            rescue = new_folder(runs, "saved-")
            for file in earlier:
                shutil.copy2(file, rescue)
        for file in earlier:
            if file.name != "best.params":  # which is replaced in one step, for its readers
                file.unlink()
        for file in _params_files(run):
            with atomic_write(experiment / file.name) as draft:
                shutil.copyfile(file, draft)
    return rescue


def _params_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if _PARAMS.fullmatch(file.name))


def _is_held(file: Path, runs: Path) -> bool:
    """Whether the run that the file's trailer names still has the very same file."""
    try:
        run = read_params(file).run
        held = runs / str(run) / file.name
        return not held.samefile(file) and held.read_bytes() == file.read_bytes()
    except (InputError, OSError, ValueError):
        return False
