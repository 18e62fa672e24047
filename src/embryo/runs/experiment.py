"""Gathers an experiment from its files and overrides."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from embryo.errors import InputError
from embryo.formats.cmaes_conf import read_cmaes_conf
from embryo.formats.embryo_conf import read_embryo_conf
from embryo.formats.embryo_yaml import read_yaml
from embryo.formats.pictures import parse_colour
from embryo.runs.genomes import Genomes, read_initial, settings_of
from embryo.runs.inputs import Inputs, Pictures, Samples, Vector
from embryo.settings import PATH_KEYS, Settings
from embryo.settings.values import Entries, Entry

_FILES = "embryo.conf", "embryo.yaml", "embryo.yml"


@dataclass(frozen=True)
class Experiment:
    """Settings that are fitted to their inputs, and have a seed."""

    settings: Settings
    inputs: Inputs
    folder: Path | None
    notes: list[str]
    initial: Genomes  # to start from

    def with_seed(self, seed: int) -> "Experiment":
        settings, model = self.settings, self.settings.model
        if "model_seed" not in settings.given:
            model = replace(model, model_seed=seed % 2**32)
        settings = replace(settings, model=model, plan=replace(settings.plan, seed=seed))
        return Experiment(settings, self.inputs, self.folder, self.notes, self.initial)


def load_experiment(
    pictures: Sequence[Any] = (),
    folder: Path | None = None,
    config: Path | None = None,
    overrides: Entries | None = None,
    vector: Vector | None = None,
) -> Experiment:
    """`pictures` and `overrides` beat `config`, which beats the file in `folder`."""
    file = _find_file(folder) if folder else None
    entries, notes = _read_file(file) if file else {}, list[str]()
    folder = file.parent if file else None
    if config:
        cmaes, notes = read_cmaes_conf(config)
        asked = {"search": Entry("cmaes", str(config))}
        entries = asked | entries | cmaes
    overrides = (overrides or {}) | ({"targets": Entry(list(pictures))} if pictures else {})
    entries |= overrides
    # A path in a file is relative to that file, and any other to the working folder.
    homes = {key: Path() if key in overrides else folder or Path() for key in PATH_KEYS}
    initial = _initial(entries.get("initial_genome", Entry(None)), homes["initial_genome"])
    if initial:
        entries = settings_of(initial, "initial_genome", entries) | entries
    if (background := entries.get("background")) and background.value is not None:
        entries["background"] = Entry(parse_colour(*background), background.where)
    settings = Settings.parse(entries)
    inputs: Inputs
    if settings.name == "poet":
        inputs = vector or Samples.gather(settings, entries, homes["data"])
    else:
        inputs = Pictures.gather(settings, entries, homes["targets"])
    settings = replace(settings, model=inputs.fitted(settings, entries))
    seed = secrets.randbits(32) if settings.plan.seed is None else settings.plan.seed
    return Experiment(settings, inputs, folder, notes, initial).with_seed(seed)


def experiments_in(folder: Path | None) -> list[Path]:
    """The experiments inside a folder that is none itself."""
    if not folder or _files_in(folder):
        return []
    return [inner for inner in sorted(folder.glob("*/")) if _files_in(inner)]


def as_overrides(settings: dict[str, Any]) -> Entries:
    return {key: Entry(value) for key, value in settings.items()}


def as_list(targets: Any) -> Sequence[Any]:
    """One picture or several, as several. Nested lists of numbers are one."""
    several = isinstance(targets, list | tuple) and not (targets and np.ndim(targets[0]) == 1)
    return targets if several else [targets]


def _initial(entry: Entry, home: Path) -> Genomes:
    if entry.value is None:
        return {}
    if not isinstance(entry.value, str | os.PathLike):
        raise InputError("initial_genome must name a run folder or a params file", entry.where)
    return read_initial(home / os.path.expanduser(entry.value))


def _read_file(path: Path) -> Entries:
    return read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else read_embryo_conf(path)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.*") if file.name.lower() in _FILES)


def _find_file(folder: Path) -> Path:
    if os.path.isfile(folder):
        return folder
    if not os.path.isdir(folder):
        raise InputError("no such experiment folder", folder)
    found = _files_in(folder)
    if not found:
        raise InputError("the folder holds no embryo.conf or embryo.yaml", folder)
    if len(found) > 1:
        raise InputError(
            f"the folder holds both {found[0].name} and {found[1].name}; keep one", folder
        )
    return found[0]
