"""Data sets in IDX files, as MNIST comes: finding a set's four files, and reading one.

A *set* has four *parts*: the images and the labels, for training and for testing. An IDX file is
two zero bytes, a byte for the type, one for the number of axes, each axis's length, and the data.
"""

import contextlib
import gzip
import itertools
import math
import os
import re
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from embryo.errors import InputError

MAX_BYTES = 1 << 28  # in one array, so that a damaged header cannot exhaust the memory
# Levels of subfolders to search: data/MNIST/raw, a folder per file, and one to spare.
MAX_DEPTH = 4
# Files and folders to look at, so that naming a home folder by mistake fails within seconds.
MAX_ENTRIES = 50_000
# Sets to name in a message: the six of EMNIST, and a few beside them.
_MAX_LISTED = 12
_PARTS = {
    "train-images": "train-images-idx3-ubyte",
    "train-labels": "train-labels-idx1-ubyte",
    "test-images": "t10k-images-idx3-ubyte",
    "test-labels": "t10k-labels-idx1-ubyte",
}
# Names differ between mirrors and unpackers: `t10k-images.idx3-ubyte` is one too.
_NAME = re.compile(
    r"(?P<prefix>.*?)[-_. ]?(?P<split>train|t10k|test).(?P<content>images|labels)"
    r".idx\d(.ubyte)?(.gz)?",
    re.IGNORECASE,
)
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP_MAGIC = b"\x1f\x8b"
_READ_ERRORS = OSError, EOFError, ValueError, zlib.error


@dataclass
class _Set:
    """The IDX files of one folder whose names have the same prefix, such as `emnist-digits`."""

    folder: Path
    prefix: str
    files: dict[str, list[Path]] = field(default_factory=dict)  # the copies of each part

    @property
    def missing(self) -> list[str]:
        return [part for part in _PARTS if part not in self.files]


def find_idx_files(path: Path) -> list[Path] | None:
    """Training images and labels, then those for testing; None if the path leads to no IDX file.

    The path is a folder above the files, one of the files, or FOLDER/PREFIX. It is refused unless
    it leads to exactly one complete set.
    """
    sets = _sets_named_by(path)
    if not sets:
        return None
    complete = [found for found in sets if not found.missing]
    if not complete:
        nearest = min(sets, key=lambda found: len(found.missing))
        prefix = f"{nearest.prefix}-" if nearest.prefix else ""
        names = ", ".join(f"{prefix}{_PARTS[part]}[.gz]" for part in nearest.missing)
        raise InputError(f"the data set lacks {names}", nearest.folder)
    if len(complete) > 1:
        choices = [_choice(found, complete) for found in complete]
        names = ", ".join(os.path.relpath(choice, _root(path)) for choice in choices[:_MAX_LISTED])
        more = ", ..." if len(choices) > _MAX_LISTED else ""
        cause = f"found {len(choices)} data sets ({names}{more})"
        raise InputError(f"{cause}; choose one, as in --set data={choices[0]}", path)
    return [_best_copy(complete[0].files[part]) for part in _PARTS]


def read_idx(path: Path) -> np.ndarray:
    """The array in an IDX file, which may be packed by gzip."""
    try:
        with path.open("rb") as raw:
            # The content decides, not the suffix: browsers may unpack a download but keep its .gz.
            file = gzip.open(raw) if raw.peek(2)[:2] == _GZIP_MAGIC else raw  # noqa: SIM115
            magic = file.read(4)  # 0, 0, the type, and the number of axes
            if len(magic) < 4 or any(magic[:2]) or magic[2] not in _TYPES:
                raise InputError("not an IDX file", path)
            shape = np.frombuffer(file.read(4 * magic[3]), ">u4", magic[3]).tolist()
            dtype = np.dtype(_TYPES[magic[2]])
            size = checked_size(math.prod(shape) * dtype.itemsize, path)
            data = file.read(size + 1)
        if len(data) != size:
            found = "more" if len(data) > size else f"{len(data):,}"
            raise InputError(f"its header announces {size:,} bytes, but it holds {found}", path)
        return np.frombuffer(data, dtype).reshape(shape)
    except InputError:
        raise
    except _READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read: {cause}", path) from None


def checked_size(size: int, path: Path) -> int:
    """Return `size`, an array's bytes, or refuse it if it is over `MAX_BYTES`."""
    if size > MAX_BYTES:
        cause = f"an array of {size:,} bytes is over the limit of {MAX_BYTES >> 20} MB"
        raise InputError(cause, path)
    return size


def _sets_named_by(path: Path) -> list[_Set]:
    """The sets, complete or not, that a path given to `find_idx_files` could mean."""
    if (name := _NAME.fullmatch(path.name)) and os.path.exists(path):
        home = _home(path)
        key = home, name["prefix"].lower()
        return [found for found in _sets(home) if (found.folder, found.prefix.lower()) == key]
    if os.path.isfile(path):
        return []
    root = _root(path)
    sets = _sets(root)
    if root != path:
        prefix = path.name.lower().rstrip("-_. ")
        sets = [found for found in sets if prefix and found.prefix.lower() == prefix]
    # Complete sets in the folder itself take precedence over those in its subfolders.
    return [found for found in sets if found.folder == root and not found.missing] or sets


def _root(path: Path) -> Path:
    return path if os.path.isdir(path) else path.parent


def _home(file: Path) -> Path:
    """The folder of the file's set. Kaggle unpacks each file into a folder of the same name."""
    return file.parent.parent if _NAME.fullmatch(file.parent.name) else file.parent


def _sets(folder: Path) -> list[_Set]:
    """All sets in and below a folder."""
    sets: dict[tuple[Path, str], _Set] = {}
    for file in itertools.islice(_walk(folder), MAX_ENTRIES):
        name = _NAME.fullmatch(file.name)
        if name and not file.name.startswith(".") and os.path.isfile(file):
            key = _home(file), name["prefix"].lower()
            found = sets.setdefault(key, _Set(_home(file), name["prefix"]))
            part = f"{name['split']}-{name['content']}".lower().replace("t10k", "test")
            found.files.setdefault(part, []).append(file)
    return [sets[key] for key in sorted(sets)]


def _walk(root: Path) -> Iterator[Path]:
    """The entries of a folder, breadth first to `MAX_DEPTH`. No hidden folder is entered."""
    queue = deque([(root, 0)])
    seen = set()  # links can lead to a folder twice
    while queue:
        folder, depth = queue.popleft()
        with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            for entry in entries:
                path = folder / entry.name
                yield path
                if depth < MAX_DEPTH and not entry.name.startswith(".") and os.path.isdir(path):
                    queue.append((path, depth + 1))


def _choice(chosen: _Set, sets: list[_Set]) -> Path:
    """A path that names this set alone."""
    if chosen.prefix and not os.path.exists(chosen.folder / chosen.prefix):
        return chosen.folder / chosen.prefix
    if sum(found.folder == chosen.folder for found in sets) == 1:
        return chosen.folder
    return _best_copy(chosen.files["train-images"])


def _best_copy(files: list[Path]) -> Path:
    """Choose among the copies of one part, preferring an unpacked file.

    Files named both `t10k` and `test` may hold different data, so that mixture is refused.
    """
    if len({"t10k" in file.name.lower() for file in files}) > 1:
        names = " and ".join(sorted(file.name for file in files))
        raise InputError(f"expected one file, found {names}", _home(files[0]))
    return min(files, key=lambda file: (file.suffix.lower() == ".gz", file))
