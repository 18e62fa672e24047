"""Gathers an experiment from its files and overrides, and checks that the parts fit."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from embryo.errors import InputError
from embryo.formats.cmaes_conf import read_cmaes_conf
from embryo.formats.embryo_conf import read_embryo_conf
from embryo.formats.embryo_yaml import read_yaml
from embryo.formats.pictures import as_target, read_picture
from embryo.pixels import as_colours
from embryo.settings import MAX_PIXELS, MAX_TARGETS, Entries, Entry, Settings


class Target(NamedTuple):
    name: str
    picture: np.ndarray
    path: Path | None = None


@dataclass(frozen=True)
class Experiment:
    """Settings whose size, channels and seed are decided, with their targets."""

    settings: Settings
    targets: list[Target]
    folder: Path | None
    notes: list[str]

    @property
    def colours(self) -> np.ndarray:
        """The targets as (target, channel, cell)."""
        model = self.settings.model
        shape = model.channels, model.width * model.height
        return np.array([np.broadcast_to(as_colours(t.picture), shape) for t in self.targets])


def load_experiment(
    pictures: Sequence[Any] = (),
    folder: Path | None = None,
    config: Path | None = None,
    overrides: Entries | None = None,
) -> Experiment:
    """`pictures` and `overrides` beat `config`, which beats the file in `folder`."""
    file = _find_file(folder) if folder else None
    entries, notes = _read_file(file) if file else ({}, [])
    folder = file.parent if file else None
    if config:
        cmaes, cmaes_notes = read_cmaes_conf(config)
        entries, notes = {"search": Entry("cmaes")} | entries | cmaes, notes + cmaes_notes
    entries |= overrides or {}
    sources = _sources(entries.pop("targets", Entry([])), pictures, folder)
    settings = Settings.parse(entries)
    targets = [_target(source, j, settings.plan.resize) for j, source in enumerate(sources)]
    _check(settings, entries, targets)
    seed = secrets.randbits(32) if settings.plan.seed is None else settings.plan.seed
    height, width = targets[0].picture.shape[:2]
    channels = 3 if any(t.picture.ndim == 3 for t in targets) else settings.model.channels
    model = replace(
        settings.model, width=width, height=height, channels=channels, targets=len(targets)
    )
    if "model_seed" not in entries:
        model = replace(model, model_seed=seed % 2**32)
    settings = replace(settings, model=model, plan=replace(settings.plan, seed=seed))
    return Experiment(settings, targets, folder, notes)


def _read_file(path: Path) -> tuple[Entries, list[str]]:
    """The settings of an embryo.yaml or an embryo.conf, and notes for the user."""
    return (read_yaml(path), []) if path.suffix in (".yaml", ".yml") else read_embryo_conf(path)


def _find_file(folder: Path) -> Path:
    if os.path.isfile(folder):
        return folder
    if not os.path.isdir(folder):
        raise InputError("no such experiment folder", folder)
    found = [
        folder / name for name in ("embryo.conf", "embryo.yaml") if os.path.exists(folder / name)
    ]
    if len(found) != 1:
        cause = (
            "both embryo.conf and embryo.yaml; keep one"
            if found
            else "no embryo.conf or embryo.yaml"
        )
        raise InputError(f"the folder holds {cause}", folder)
    return found[0]


def _sources(listed: Entry, pictures: Sequence[Any], folder: Path | None) -> list[Entry]:
    sources = [Entry(picture) for picture in pictures]
    if not sources:
        names = listed.value if isinstance(listed.value, list) else [listed.value]
        sources = [Entry((folder or Path()) / name, listed.where) for name in names if name]
    if not sources:
        raise InputError("no targets: name a picture to grow", listed.where or folder)
    if len(sources) > MAX_TARGETS:
        raise InputError(
            f"{len(sources)} targets are over the limit of {MAX_TARGETS}", listed.where
        )
    return sources


def _target(source: Entry, index: int, resize: int | None) -> Target:
    if not isinstance(source.value, str | os.PathLike):
        name = f"target {index}"
        return Target(name, as_target(source.value, resize, name))
    path = Path(source.value)
    try:
        return Target(path.name, read_picture(path, resize), path)
    except InputError as error:
        raise InputError(str(error), source.where) from None


def _check(settings: Settings, entries: Entries, targets: list[Target]) -> None:
    model, cmaes, first = settings.model, settings.cmaes, targets[0]
    height, width = first.picture.shape[:2]
    if len(targets) * width * height > MAX_PIXELS:
        cause = f"{len(targets)} targets of {width}x{height} are over the limit of {MAX_PIXELS:,}"
        raise InputError(f"{cause} pixels in all; shrink them with --resize 64")
    for target in targets:
        if (size := target.picture.shape[1::-1]) != (width, height):
            cause = f"{size[0]}x{size[1]} differs from the {width}x{height} of {first.name}"
            raise InputError(cause, target.path or target.name)
        if target.picture.ndim == 3 and "channels" in entries and model.channels == 1:
            raise InputError(f"channels is 1, but {target.name} is RGB", entries["channels"].where)
    asked: dict[str, int] = {
        key: getattr(model, key) for key in ("width", "height") if key in entries
    }
    for key, found in ("width", width), ("height", height):
        if asked.get(key, found) != found and not settings.plan.resize:
            size_asked = f"{asked.get('width', width)}x{asked.get('height', height)}"
            cause = f"width and height say {size_asked}, but {first.name} is {width}x{height}"
            raise InputError(cause, entries[key].where)
    if cmaes.parents and cmaes.population and cmaes.parents >= cmaes.population:
        cause = f"parents ({cmaes.parents}) must be fewer than the population ({cmaes.population})"
        raise InputError(cause, entries["parents"].where)
    if model.window > model.max_steps and model.monitor == "energy":
        cause = f"window ({model.window}) is longer than max_steps ({model.max_steps})"
        raise InputError(cause, entries.get("max_steps", entries.get("window", Entry(0))).where)
    if model.grid == "variable":
        cause = "the variable grid is not available yet; add --set grid=static"
        raise InputError(cause, entries["grid"].where)
