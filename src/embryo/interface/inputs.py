"""What an experiment works on, such as target pictures."""

import hashlib
import io
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import read_bytes
from embryo.formats.pictures.reading import MAX_FILE_MB, as_target, decode_picture
from embryo.settings import LARGEST_PICTURE, PictureSettings, Settings
from embryo.settings.values import Entries, Entry


class Sources(NamedTuple):
    """What the user gave, for a model to read its inputs from.

    Attributes:
        entries: every setting as it was written, and where.
        homes: for each key that names files, the folder that its paths are relative to.
        plugins: Python objects that were passed to the library, by keyword.
    """

    entries: Entries
    homes: dict[str, Path]
    plugins: dict[str, Any]


class Inputs(ABC):
    """A model's inputs, once they are read.

    A run folder records and copies them, so that it can be moved, repeated and resumed.
    """

    @abstractmethod
    def describe(self) -> list[dict[str, str]]:
        """Each input's `name`, and a `sha256` of its content."""

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        """Files for a run folder, and the settings that name them."""
        return {}, {}

    def renamed(self, names: list[str]) -> Inputs:
        """The same inputs under `names`, which they had before a run folder's copies were made."""
        return self

    def is_copied(self, index: int, folder: Path) -> bool:
        """Whether the run folder's copy of input `index` has the same bytes as the input's file.

        Unlike the hash from `describe`, this does not depend on how a version decodes the file.
        """
        return False


def described(name: str, *arrays: np.ndarray) -> dict[str, str]:
    """An item of `Inputs.describe`."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return {"name": name, "sha256": digest.hexdigest()}


class Target(NamedTuple):
    """A picture to grow."""

    name: str
    picture: np.ndarray  # (height, width) or (height, width, 3), from 0 to 1
    suffix: str  # of its copy in a run folder
    file: bytes  # the content of that copy


class PictureLimits(NamedTuple):
    """The most that a model takes."""

    side: int = LARGEST_PICTURE
    targets: int = 1
    pixels: int = LARGEST_PICTURE**2  # in all targets together


@dataclass(frozen=True)
class Pictures(Inputs):
    """Target pictures, all of one size."""

    targets: list[Target]

    @classmethod
    def gather(
        cls, settings: Settings, sources: Sources, limits: PictureLimits | None = None
    ) -> Pictures:
        """Read the files, images or arrays that the setting `targets` lists."""
        limits = limits or PictureLimits()
        listed = sources.entries.get("targets", Entry([]))
        items = listed.value if isinstance(listed.value, list) else [listed.value]
        items = [item for item in items if not _is_blank(item)]
        if not items:
            raise InputError("no targets: name a picture to grow", listed.where)
        if len(items) > limits.targets:
            cause = f"{len(items)} targets are over the limit of {limits.targets}"
            raise InputError(cause, listed.where)
        reading = settings[PictureSettings]
        if reading.resize and reading.resize > limits.side:
            cause = f"resize must be at most {limits.side}"
            raise InputError(cause, sources.entries["resize"].where)
        targets = []
        try:
            for j, item in enumerate(items):
                targets.append(_target(item, sources.homes["targets"], j, reading, limits.side))
                _check_size(targets, len(items), limits.pixels)
        except InputError as error:
            raise InputError(str(error), listed.where) from None
        return cls(targets)

    def describe(self) -> list[dict[str, str]]:
        return [described(target.name, target.picture) for target in self.targets]

    def copies(self) -> tuple[dict[str, bytes], dict[str, Any]]:
        files = {f"target-{j}{target.suffix}": target.file for j, target in enumerate(self.targets)}
        return files, {"targets": list(files)}

    def renamed(self, names: list[str]) -> Pictures:
        pairs = zip(self.targets, names, strict=True)
        return Pictures([target._replace(name=name) for target, name in pairs])

    def is_copied(self, index: int, folder: Path) -> bool:
        name, data = list(self.copies()[0].items())[index]
        return (folder / name).is_file() and (folder / name).read_bytes() == data


def _is_blank(item: object) -> bool:
    return item is None or (isinstance(item, str) and not item)


def _target(item: Any, home: Path, index: int, reading: PictureSettings, limit: int) -> Target:
    """Read a file under `home`, an image or an array, of at most `limit` pixels a side."""
    options = limit, reading.background, reading.white_level
    if isinstance(item, str | os.PathLike):
        path = home / os.path.expanduser(item)
        data = read_bytes(path, MAX_FILE_MB)
        picture = decode_picture(data, path, reading.resize, *options)
        return Target(path.name, picture, path.suffix, data)
    name = f"target {index}"
    picture = as_target(item, reading.resize, name, *options)
    file = io.BytesIO()
    np.save(file, picture)
    return Target(name, picture, ".npy", file.getvalue())


def _check_size(targets: list[Target], count: int, most_pixels: int) -> None:
    """Refuse the newest target if its size differs from the first's.

    Also refuse if `count` targets of that size have more than `most_pixels` in all.
    """
    height, width = targets[0].picture.shape[:2]
    last_height, last_width = targets[-1].picture.shape[:2]
    if count * width * height > most_pixels:
        cause = f"{count} targets of {width}x{height} are over the limit of {most_pixels:,}"
        raise InputError(f"{cause} pixels in all; shrink them with --resize 64")
    if (last_width, last_height) != (width, height):
        cause = f"{last_width}x{last_height} differs from the {width}x{height} of {targets[0].name}"
        raise InputError(cause, targets[-1].name)
