"""The names of a run's own files, and the guard that keeps other output from replacing them."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from embryo.errors import InputError
from embryo.formats.files import read_text

_MANIFEST = "run.json"
_LARGEST_MANIFEST_MB = 1  # it lists at most 64 names and hashes
_FRONT = "front"  # the only folder within a run folder

# Glob patterns for what a run writes, and for its copies of the inputs.
RUN_FILES = (
    "settings.yaml",
    _MANIFEST,
    "result.json",
    "checkpoint.msgpack",
    "best.params*",
    "best.cells.params*",
    "cells.params",
    "initial.params",
    "initial.cells.params",
    "history.csv",
    "best.png",
    "fitness.png",
    _FRONT,
    "front.csv",
    "front.png",
    "backprop.npz",
)
INPUT_COPIES = (
    "target-[0-9].*",
    "target-[0-9][0-9].*",
    "data.npz",
    # Copies of pictures whose names have no suffix:
    "target-[0-9]",
    "target-[0-9][0-9]",
)


class _Manifest(msgspec.Struct):
    """What tells a run's run.json from another program's."""

    format: int
    inputs: list[Any]


def is_run_folder(folder: Path) -> bool:
    """Whether the folder has a run.json that a run wrote, in any format."""
    if not os.path.isfile(folder / _MANIFEST):
        return False
    try:
        msgspec.json.decode(read_text(folder / _MANIFEST, _LARGEST_MANIFEST_MB), type=_Manifest)
    except InputError, msgspec.MsgspecError, RecursionError:
        return False
    return True


def check_output(path: Path) -> None:
    """Refuse an output path that is a folder, lies in a missing folder, or belongs to a run.

    A name belongs to a run even before the run has written it, and in any letter case, since some
    file systems ignore case.
    """
    if not os.path.isdir(path.parent):
        raise InputError("cannot write: no such folder", path)
    itself = Path(os.path.realpath(path.parent), path.name)
    link_target = Path(os.path.realpath(path))
    if _belongs_to_a_run(itself) or _belongs_to_a_run(link_target):
        raise InputError("this name is kept for a run's own file; choose another", path)
    if os.path.isdir(path):
        raise InputError("cannot write: this is a folder", path)


def _belongs_to_a_run(path: Path) -> bool:
    folder = path.parent
    if folder.name.casefold() == _FRONT and is_run_folder(folder.parent):
        return True
    name = path.name.casefold()
    reserved = any(fnmatchcase(name, pattern) for pattern in (*RUN_FILES, *INPUT_COPIES))
    return reserved and is_run_folder(folder)
