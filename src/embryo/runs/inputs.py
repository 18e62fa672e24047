"""What an experiment works on: pictures, labelled images, or a function."""

import hashlib
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from embryo.epigenetic.demo import demo_dataset
from embryo.epigenetic.network import Dataset, Images
from embryo.errors import InputError, brief
from embryo.formats.datasets import as_dataset, dataset_bytes, read_dataset
from embryo.formats.files import read_bytes
from embryo.formats.pictures import MAX_FILE_MB, as_target, decode_picture
from embryo.formats.run_files import is_run_folder
from embryo.settings import AnyModel, Plan, Settings
from embryo.settings.cellular import MAX_PIXELS, MAX_SIDE, MAX_TARGETS, Model
from embryo.settings.epigenetic import MAX_CANVAS, MAX_CLASSES
from embryo.settings.values import Entries, Entry


class Inputs(ABC):
    @abstractmethod
    def fitted(self, settings: Settings, entries: Entries) -> AnyModel:
        """The model, with all that these inputs decide."""

    @abstractmethod
    def describe(self) -> list[dict[str, str]]:
        """Each input's `name`, and a `sha256` of its content."""

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        """Files for a run folder, and the settings that name them."""
        return {}, {}

    def renamed(self, names: list[str]) -> "Inputs":
        """Under the names that they had before a run folder got its copies."""
        return self

    def is_copied(self, index: int, folder: Path) -> bool:
        """Whether a run folder holds the very same file, however an earlier version read it."""
        return False


class Target(NamedTuple):
    name: str
    picture: np.ndarray
    suffix: str
    file: bytes


@dataclass(frozen=True)
class Pictures(Inputs):
    targets: list[Target]

    @classmethod
    def gather(cls, settings: Settings, entries: Entries, folder: Path) -> "Pictures":
        listed, cellular = entries.get("targets", Entry([])), settings.name == "cellular"
        sources = listed.value if isinstance(listed.value, list) else [listed.value]
        sources = [source for source in sources if not isinstance(source, str | None) or source]
        if not sources:
            raise InputError("no targets: name a picture to grow", listed.where)
        if len(sources) > (most := MAX_TARGETS if cellular else 1):
            raise InputError(f"{len(sources)} targets are over the limit of {most}", listed.where)
        resize, limit, targets = settings.plan.resize, MAX_SIDE if cellular else MAX_CANVAS, []
        if resize and resize > limit:
            raise InputError(f"resize must be at most {limit}", entries["resize"].where)
        try:
            for j, source in enumerate(sources):
                targets.append(_target(source, folder, f"target {j}", settings.plan, limit))
                _check_size(targets, len(sources), cellular)
        except InputError as error:
            raise InputError(str(error), listed.where) from None
        return cls(targets)

    def fitted(self, settings: Settings, entries: Entries) -> AnyModel:
        model, first = settings.model, self.targets[0]
        if not isinstance(model, Model):
            return replace(model, shape=first.picture.shape)
        height, width = first.picture.shape[:2]
        rgb = [target.name for target in self.targets if target.picture.ndim == 3]
        if rgb and "channels" in entries and model.channels == 1:
            raise InputError(f"channels is 1, but {rgb[0]} is RGB", entries["channels"].where)
        found = {"width": width, "height": height}
        asked = found | {key: getattr(model, key) for key in found if key in entries}
        for key in found:
            if asked[key] != found[key] and not settings.plan.resize:
                size = f"{asked['width']}x{asked['height']}"
                cause = f"width and height say {size}, but {first.name} is {width}x{height}"
                raise InputError(cause, entries[key].where)
        return replace(
            model, **found, channels=3 if rgb else model.channels, targets=len(self.targets)
        )

    def describe(self) -> list[dict[str, str]]:
        return [_described(target.name, target.picture) for target in self.targets]

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        files = {f"target-{j}{target.suffix}": target.file for j, target in enumerate(self.targets)}
        return files, {"targets": list(files)}

    def renamed(self, names: list[str]) -> "Pictures":
        pairs = zip(self.targets, names, strict=True)
        return Pictures([target._replace(name=name) for target, name in pairs])

    def is_copied(self, index: int, folder: Path) -> bool:
        name, data = list(self.copies()[0].items())[index]
        return (folder / name).is_file() and (folder / name).read_bytes() == data


def _target(source: Any, folder: Path, name: str, plan: Plan, limit: int) -> Target:
    reading = limit, plan.background, plan.white_level
    if isinstance(source, str | os.PathLike):
        path = folder / os.path.expanduser(source)
        data = read_bytes(path, MAX_FILE_MB)
        picture = decode_picture(data, path, plan.resize, *reading)
        return Target(path.name, picture, path.suffix, data)
    picture = as_target(source, plan.resize, name, *reading)
    file = io.BytesIO()
    np.save(file, picture)
    return Target(name, picture, ".npy", file.getvalue())


def _check_size(targets: list[Target], count: int, cellular: bool) -> None:
    (height, width), (last_height, last_width) = (targets[j].picture.shape[:2] for j in (0, -1))
    if cellular and count * width * height > MAX_PIXELS:
        cause = f"{count} targets of {width}x{height} are over the limit of {MAX_PIXELS:,}"
        raise InputError(f"{cause} pixels in all; shrink them with --resize 64")
    if (last_width, last_height) != (width, height):
        cause = f"{last_width}x{last_height} differs from the {width}x{height} of {targets[0].name}"
        raise InputError(cause, targets[-1].name)


@dataclass(frozen=True)
class Samples(Inputs):
    """The chosen images of the chosen classes."""

    name: str
    dataset: Dataset
    classes: tuple[int, ...]

    @classmethod
    def gather(cls, settings: Settings, entries: Entries, folder: Path) -> "Samples":
        name, (train, test) = _dataset(entries.get("data", Entry(None)), folder)
        present = np.unique(train.labels).tolist()
        classes = getattr(settings.model, "classes", None) or tuple(present)
        where = entries.get("classes", entries["data"]).where
        if absent := [label for label in classes if label not in present]:
            raise InputError(f"{name} has no training image of class {absent[0]}", where)
        if len(set(classes)) != len(classes) or not 2 <= len(classes) <= MAX_CLASSES:
            cause = f"expected 2 to {MAX_CLASSES} different classes, found {brief(list(classes))}"
            raise InputError(cause, where)
        if not np.isin(test.labels, classes).any():
            raise InputError(f"{name} has no test image of these classes", where)
        chosen = _choose(train, classes, settings.breeding.per_class), _choose(test, classes, None)
        return cls(name, Dataset(*chosen), classes)

    def fitted(self, settings: Settings, entries: Entries) -> AnyModel:
        pixels = self.dataset.train.pixels
        mean = (
            np.rint(pixels.mean(0)).astype(int).ravel().tolist()
            if settings.breeding.centre
            else [0]
        )
        return replace(
            settings.model, shape=pixels.shape[1:], classes=self.classes, input_mean=tuple(mean)
        )

    def describe(self) -> list[dict[str, str]]:
        return [_described(self.name, *self.dataset.train, *self.dataset.test)]

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        return {"data.npz": dataset_bytes(self.dataset)}, {"data": "data.npz"}

    def renamed(self, names: list[str]) -> "Samples":
        return Samples(names[0], self.dataset, self.classes)


def _dataset(entry: Entry, folder: Path) -> tuple[str, Dataset]:
    if isinstance(entry.value, str) and entry.value.lower() == "demo":
        return "demo", demo_dataset()
    if isinstance(entry.value, str | os.PathLike):
        path = folder / os.path.expanduser(entry.value)
        # A run's own copy has the axes that its genome was made for.
        as_stored = path.name == "data.npz" and is_run_folder(path.parent)
        return path.resolve().name, read_dataset(path, as_stored)
    if isinstance(entry.value, tuple) and len(entry.value) == 4:
        return "data", as_dataset(list(entry.value), ["x_train", "y_train", "x_test", "y_test"])
    raise InputError("model: poet needs data: a folder of IDX files, an .npz, or demo", entry.where)


def _choose(images: Images, classes: tuple[int, ...], most: int | None) -> Images:
    chosen = np.sort(np.hstack([np.flatnonzero(images.labels == k)[:most] for k in classes]))
    return Images(images.pixels[chosen], images.labels[chosen])


@dataclass(frozen=True)
class Vector(Inputs):
    """A function of an array of this shape."""

    function: Callable[[np.ndarray], float]
    shape: tuple[int, ...]

    def fitted(self, settings: Settings, entries: Entries) -> AnyModel:
        return replace(settings.model, shape=self.shape, classes=None)

    def describe(self) -> list[dict[str, str]]:
        return [_described(getattr(self.function, "__name__", "function"), np.array(self.shape))]


def _described(name: str, *arrays: np.ndarray) -> dict[str, str]:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return {"name": name, "sha256": digest.hexdigest()}
