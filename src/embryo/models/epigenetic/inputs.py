"""What POET works on: labelled images to classify, or a function to minimise."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import InputError, short_repr
from embryo.formats.datasets import Dataset, Images, as_dataset, dataset_bytes, read_dataset
from embryo.formats.run_files import is_run_folder
from embryo.interface.inputs import Inputs, Sources, described
from embryo.models.epigenetic.demo import demo_dataset
from embryo.models.epigenetic.settings import MAX_CLASSES
from embryo.settings import Settings
from embryo.settings.values import Entry


@dataclass(frozen=True)
class LabelledImages(Inputs):
    """A data set, cut down to what the settings `classes` and `per_class` choose."""

    name: str
    dataset: Dataset
    classes: tuple[int, ...]

    @classmethod
    def gather(cls, settings: Settings, sources: Sources) -> LabelledImages:
        """Read the data set, and check that it has images of the chosen classes."""
        entries = sources.entries
        name, dataset = _named_dataset(entries.get("data", Entry(None)), sources.homes["data"])
        train, test = dataset
        present = np.unique(train.labels).tolist()
        classes = settings.get("classes") or tuple(present)
        where = entries.get("classes", entries["data"]).where
        if absent := [label for label in classes if label not in present]:
            raise InputError(f"{name} has no training image of class {absent[0]}", where)
        if len(set(classes)) != len(classes) or not 2 <= len(classes) <= MAX_CLASSES:
            cause = (
                f"expected 2 to {MAX_CLASSES} different classes, found {short_repr(list(classes))}"
            )
            raise InputError(cause, where)
        if not np.isin(test.labels, classes).any():
            raise InputError(f"{name} has no test image of these classes", where)
        train = _choose(train, classes, settings.get("per_class"))
        test = _choose(test, classes, None)
        return cls(name, Dataset(train, test), classes)

    def describe(self) -> list[dict[str, str]]:
        return [described(self.name, *self.dataset.train, *self.dataset.test)]

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        return {"data.npz": dataset_bytes(self.dataset)}, {"data": "data.npz"}

    def renamed(self, names: list[str]) -> LabelledImages:
        return LabelledImages(names[0], self.dataset, self.classes)


def _named_dataset(entry: Entry, folder: Path) -> tuple[str, Dataset]:
    """The name and content of the setting `data`: "demo", a path from `folder`, or four arrays."""
    if isinstance(entry.value, str) and entry.value.lower() == "demo":
        return "demo", demo_dataset()
    if isinstance(entry.value, str | os.PathLike):
        path = folder / os.path.expanduser(entry.value)
        # A run's own copy is read as stored, since its genome was made for that order of axes.
        as_stored = path.name == "data.npz" and is_run_folder(path.parent)
        return path.resolve().name, read_dataset(path, as_stored)
    if isinstance(entry.value, tuple) and len(entry.value) == 4:
        return "data", as_dataset(list(entry.value), ["x_train", "y_train", "x_test", "y_test"])
    raise InputError("model: poet needs data: a folder of IDX files, an .npz, or demo", entry.where)


def _choose(images: Images, classes: tuple[int, ...], per_class: int | None) -> Images:
    """The first `per_class` images of each class (all, if None), in their original order."""
    by_class = [np.flatnonzero(images.labels == label)[:per_class] for label in classes]
    chosen = np.sort(np.hstack(by_class))
    return Images(images.pixels[chosen], images.labels[chosen])


@dataclass(frozen=True)
class UserFunction(Inputs):
    """The function that `minimize` was given, and the shape of the array that it takes."""

    function: Callable[[np.ndarray], float]
    shape: tuple[int, ...]

    def describe(self) -> list[dict[str, str]]:
        name = getattr(self.function, "__name__", "function")
        return [described(name, np.array(self.shape))]
