"""Gathers an *experiment*, which is a model and its task, from all that the user gave.

Settings come from an experiment file, a cmaes.conf, an initial genome, and *overrides*: those of
the command line or the library call. Until it is checked, each is an `Entry`: a value, with the
place where it was written, for error messages.
"""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from embryo import models
from embryo.errors import InputError, unknown_key
from embryo.formats.cmaes_conf import read_cmaes_conf
from embryo.formats.embryo_conf import read_embryo_conf
from embryo.formats.embryo_yaml import read_yaml
from embryo.formats.pictures.background import parse_colour
from embryo.interface.inputs import Sources
from embryo.interface.model import Model
from embryo.interface.task import Task
from embryo.runs.genomes import Initial, read_initial
from embryo.settings import BUDGETS, PATH_KEYS, PictureSettings, RunSettings, Settings
from embryo.settings.values import Entries, Entry

_FILES = "embryo.conf", "embryo.yaml", "embryo.yml"


@dataclass(frozen=True)
class Experiment:
    """A model and its task.

    Attributes:
        folder: the folder of its embryo.yaml or embryo.conf, if it has such a file.
        notes: remarks on its files, for the user.
    """

    model: Model
    task: Task
    folder: Path | None
    notes: list[str]

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def budget(self) -> dict[str, Any]:
        """The settings that a resumed run may raise."""
        return {key: self.settings.get(key) for key in (*BUDGETS, *self.model.budget_keys)}

    @property
    def home(self) -> Path:
        """Where its run folders go, unless the user names one."""
        return (self.folder or Path()) / "runs"

    def with_values(self, **values: Any) -> Experiment:
        return replace(self, task=replace(self.task, settings=self.settings.with_values(**values)))

    def with_seed(self, seed: int) -> Experiment:
        """A copy with this seed. `model_seed` is derived from it, unless the user gave one."""
        if "model_seed" in self.settings.given:
            return self.with_values(seed=seed)
        return self.with_values(seed=seed, model_seed=default_model_seed(seed))


def default_model_seed(seed: int) -> int:
    """A `seed` may be any integer, but a `model_seed` has 32 bits."""
    return seed % 2**32


def load_experiment(
    pictures: Sequence[Any] = (),
    folder: Path | None = None,
    config: Path | None = None,
    overrides: Entries | None = None,
    plugins: dict[str, Any] | None = None,
) -> Experiment:
    """Read and check an experiment. If it has no seed, it gets a fresh one.

    Where they disagree, `pictures` and `overrides` come first, then `config`, then the experiment
    file, and last the settings of an initial genome.

    Args:
        pictures: The targets: files, images or arrays.
        folder: A folder with an experiment file, or such a file.
        config: A cmaes.conf.
        overrides: Settings from the command line or the library call.
        plugins: Python objects that were passed to the library, by keyword.
    """
    file = _find_file(folder) if folder else None
    folder = file.parent if file else None
    entries = _read_file(file) if file else {}
    notes: list[str] = []
    if config:
        cmaes, notes = read_cmaes_conf(config)
        entries = {"search": Entry("cmaes", str(config))} | entries | cmaes
    overrides = dict(overrides or {})
    if pictures:
        overrides["targets"] = Entry(list(pictures))
    entries |= overrides
    # A path in a file is relative to that file, and any other to the working folder.
    file_home = folder or Path()
    homes = {key: Path() if key in overrides else file_home for key in PATH_KEYS}
    asked = models.find_model(*entries["model"]) if "model" in entries else None
    initial = _initial(entries.get("initial_genome", Entry(None)), homes["initial_genome"], asked)
    model = initial.model
    sources = Sources(initial.defaults | entries, homes, plugins or {})
    settings, inputs = model.read(_parse(model, sources), sources)
    task = Task(settings, inputs, initial.genomes, sources.plugins, bool(config))
    experiment = Experiment(model, task, folder, notes)
    seed = settings[RunSettings].seed
    return experiment.with_seed(secrets.randbits(32) if seed is None else seed)


def experiments_in(folder: Path | None) -> list[Path]:
    """The experiment folders inside a folder, unless it has an experiment file of its own."""
    if not folder or _files_in(folder):
        return []
    return [inner for inner in sorted(folder.glob("*/")) if _files_in(inner)]


def as_overrides(settings: dict[str, Any]) -> Entries:
    return {key: Entry(value) for key, value in settings.items()}


def as_list(targets: Any) -> Sequence[Any]:
    """A list of pictures, from one picture or several. Nested lists of numbers are one picture."""
    if not isinstance(targets, list | tuple):
        return [targets]
    holds_pixel_rows = bool(targets) and np.ndim(targets[0]) == 1
    return [targets] if holds_pixel_rows else targets


def _parse(model: Model, sources: Sources) -> Settings:
    """Check each setting by itself, and refuse keys and plug-ins that the model does not take."""
    entries = dict(sources.entries)
    keys = model.keys
    for key, entry in entries.items():
        if key not in keys:
            raise _wrong_key(key, model, entry.where)
    for name in sources.plugins:
        if name not in model.plugins:
            raise InputError(f"a custom {name} is not for model: {model.name}")
    background = entries.get("background")
    if background and background.value is not None:
        entries["background"] = Entry(parse_colour(*background), background.where)
    return Settings.parse(model.name, (*model.groups, RunSettings, PictureSettings), keys, entries)


def _wrong_key(key: str, model: Model, where: object) -> InputError:
    """An error that names the models which do take the key, or else the nearest known key."""
    others = [name for name in models.model_names() if key in models.find_model(name).keys]
    if others:
        return InputError(f"{key} is for model: {' or '.join(others)}, not {model.name}", where)
    return unknown_key(key, model.keys, where)


def _initial(entry: Entry, home: Path, asked: Model | None) -> Initial:
    """Read the genomes that `initial_genome` names. If it is not set, only choose the model."""
    if entry.value is None:
        return Initial(asked or models.find_model(models.DEFAULT), {}, {})
    if not isinstance(entry.value, str | os.PathLike):
        raise InputError("initial_genome must name a run folder or a params file", entry.where)
    return read_initial(home / os.path.expanduser(entry.value), asked)


def _read_file(path: Path) -> Entries:
    return read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else read_embryo_conf(path)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.*") if file.name.lower() in _FILES)


def _find_file(folder: Path) -> Path:
    """The folder's one experiment file. If `folder` is itself a file, it is returned."""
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
