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
from embryo.runs.inputs import Inputs, Pictures, Samples, Vector
from embryo.settings import Settings
from embryo.settings.values import Entries, Entry

_FILES = "embryo.conf", "embryo.yaml"


@dataclass(frozen=True)
class Experiment:
    """Settings that are fitted to their inputs, and have a seed."""

    settings: Settings
    inputs: Inputs
    folder: Path | None
    notes: list[str]

    def with_seed(self, seed: int) -> "Experiment":
        settings, model = self.settings, self.settings.model
        if "model_seed" not in settings.given:
            model = replace(model, model_seed=seed % 2**32)
        settings = replace(settings, model=model, plan=replace(settings.plan, seed=seed))
        return Experiment(settings, self.inputs, self.folder, self.notes)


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
    entries |= overrides or {}
    if pictures:
        entries["targets"] = Entry(list(pictures))
    settings, home = Settings.parse(entries), folder or Path()
    inputs: Inputs
    if settings.name == "poet":
        inputs = vector or Samples.gather(settings, entries, home)
    else:
        inputs = Pictures.gather(settings, entries, Path() if pictures else home)
    settings = replace(settings, model=inputs.fitted(settings, entries))
    seed = secrets.randbits(32) if settings.plan.seed is None else settings.plan.seed
    return Experiment(settings, inputs, folder, notes).with_seed(seed)


def experiments_in(folder: Path | None) -> list[Path]:
    """The experiments inside a folder that is none itself."""

    def is_one(path: Path) -> bool:
        return any(os.path.exists(path / name) for name in _FILES)

    return [] if not folder or is_one(folder) else list(filter(is_one, sorted(folder.glob("*/"))))


def as_overrides(settings: dict[str, Any]) -> Entries:
    return {key: Entry(value) for key, value in settings.items()}


def as_list(targets: Any) -> Sequence[Any]:
    """One picture or several, as several. Nested lists of numbers are one."""
    several = isinstance(targets, list | tuple) and not (targets and np.ndim(targets[0]) == 1)
    return targets if several else [targets]


def _read_file(path: Path) -> Entries:
    return read_yaml(path) if path.suffix in (".yaml", ".yml") else read_embryo_conf(path)


def _find_file(folder: Path) -> Path:
    if os.path.isfile(folder):
        return folder
    if not os.path.isdir(folder):
        raise InputError("no such experiment folder", folder)
    found = [folder / name for name in _FILES if os.path.exists(folder / name)]
    if len(found) != 1:
        cause = f"both {' and '.join(_FILES)}; keep one" if found else f"no {' or '.join(_FILES)}"
        raise InputError(f"the folder holds {cause}", folder)
    return found[0]
