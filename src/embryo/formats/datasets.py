"""Labelled images: four IDX files, as MNIST comes, or an .npz."""

import io
import itertools
import os
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from embryo.errors import InputError
from embryo.formats.idx import MAX_DEPTH, checked_size, find_idx_files, read_idx

MAX_INPUTS = 1 << 16  # numbers in an image; a classifier has a weight for each per neuron
_KEYS = "x_train", "y_train", "x_test", "y_test"
# A key is a word for the content and one for the split, in either order.
_WORDS = {
    "x": ["x", "images", "image", "imgs", "img", "data", "inputs", "features"],
    "y": ["y", "labels", "label", "lbls", "targets", "target"],
    "train": ["train", "training", "trn", "tr"],
    "test": ["test", "testing", "tst", "te", "t10k"],
}
_CHANNEL_COUNTS = 1, 3, 4  # grey, RGB and RGBA
_MAX_LISTED = 12  # names in a message
_ACCEPTED = "a data set is an .npz of x_train, y_train, x_test and y_test, or a folder of IDX files"
_SAVE = "numpy.savez('data.npz', x_train=..., y_train=..., x_test=..., y_test=...)"
_TABLE = f"load it with numpy.loadtxt, split it into images and labels, and call {_SAVE}"
_LOAD = f"load it in Python and call {_SAVE}"
# Files that users may mistake for data sets: their suffixes, what they are, and what to do.
_OTHER_FILES = [
    (".csv .tsv .txt", "a CSV or other text table", _TABLE),
    (".npy", "a single NumPy array (.npy)", f"save all four arrays with {_SAVE}"),
    (".pt .pth", "a PyTorch file", _LOAD),
    (".pkl .pickle .p", "a Python pickle", _LOAD),
    (".h5 .hdf5", "an HDF5 file", _LOAD),
    (".mat", "a MATLAB file", _LOAD),
    (".parquet .arrow .xls .xlsx .ods .arff .json", "a table", _LOAD),
    (".zip .tar .tgz .7z .rar", "an archive", "unpack it and name the folder"),
    (
        ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .pgm .ppm .pbm",
        "a picture",
        f"stack labelled pictures into arrays and call {_SAVE}",
    ),
]


class Images(NamedTuple):
    """Labelled images: bytes as (image, ...), and each one's class as (image,)."""

    pixels: np.ndarray
    labels: np.ndarray


class Dataset(NamedTuple):
    """The images to train on, and those held out for testing."""

    train: Images
    test: Images


def read_dataset(path: Path, as_stored: bool = False) -> Dataset:
    """Read IDX files or an .npz.

    Images come as (n, y, x) or (n, y, x, channel), or as (n, pixels) if they were stored flat.
    `as_stored` leaves their axes untouched.
    """
    if files := find_idx_files(path):
        return as_dataset([read_idx(file) for file in files], files, as_stored)
    arrays = _read_npz(path) if os.path.isfile(path) else None
    if not arrays:
        raise _not_a_dataset(path)
    return as_dataset(list(arrays.values()), [f"{path}: {key}" for key in arrays], as_stored)


def as_dataset(
    arrays: list[np.ndarray], names: list[Path] | list[str], as_stored: bool = False
) -> Dataset:
    """Check x_train, y_train, x_test and y_test, and convert them to bytes and whole labels.

    `names` says where each array came from, for messages.
    """
    x_train, y_train, x_test, y_test = map(np.asarray, arrays)
    for array, name in zip((x_train, y_train, x_test, y_test), names, strict=True):
        if array.dtype.kind not in "buif" or not array.size or not array.ndim:
            raise InputError("expected an array of numbers", name)
    if not 2 <= x_train.ndim <= 4 or x_train[0].size > MAX_INPUTS:
        cause = f"expected a row of images of at most {MAX_INPUTS:,} numbers each"
        raise InputError(f"{cause}, found the shape {x_train.shape}", names[0])
    if not as_stored:
        x_train = _channels_last(x_train)
        x_test = _channels_last(x_test)
    if x_test.shape[1:] != x_train.shape[1:]:
        shapes = f"{x_test.shape[1:]}, but those for training {x_train.shape[1:]}"
        raise InputError(f"the images have the shape {shapes}", names[2])
    scale = 255 if x_train.max() <= 1 else 1
    if x_test.dtype.kind == "f" and 0 < x_test.max() <= 1 < x_train.max():
        raise InputError("pixels must run to 255, as those for training do", names[2])
    return Dataset(
        Images(_bytes(x_train, scale, names[0]), _labels(y_train, len(x_train), names[1])),
        Images(_bytes(x_test, scale, names[2]), _labels(y_test, len(x_test), names[3])),
    )


def dataset_bytes(dataset: Dataset) -> bytes:
    """The content of an .npz that holds the data set."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in zip(_KEYS, (*dataset.train, *dataset.test), strict=True):
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, array)
    return file.getvalue()


def _channels_last(images: np.ndarray) -> np.ndarray:
    """Move the channel axis to the end, and drop it if there is one channel."""
    if images.ndim != 4:
        return images
    first, middle, last = images.shape[1:]
    # If either end could be the channels, as in (1, 4, 4), choose the one that leaves a square.
    if first in _CHANNEL_COUNTS and (last not in _CHANNEL_COUNTS or first < middle == last):
        images = np.moveaxis(images, 1, -1)
    return np.ascontiguousarray(images[..., 0] if images.shape[3] == 1 else images)


def _bytes(pixels: np.ndarray, scale: int, where: object) -> np.ndarray:
    if not 0 <= pixels.min() <= pixels.max() <= 255 / scale:
        found = f"{float(pixels.min()):g} to {float(pixels.max()):g}"
        raise InputError(f"pixels must run from 0 to 255, or all from 0 to 1; found {found}", where)
    scaled = pixels * np.uint8(scale)
    if scaled.dtype.kind == "f":
        scaled = np.rint(scaled)
    return scaled.astype(np.uint8, copy=False)


def _labels(labels: np.ndarray, images: int, where: object) -> np.ndarray:
    if labels.ndim == 2 and len(labels) == images and labels.shape[1] > 1:
        cause = f"expected {images:,} labels, one per image, found {labels.shape}"
        if np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            raise InputError(f"{cause}; turn one-hot rows into labels with argmax(axis=1)", where)
        raise InputError(f"{cause}; multi-label data cannot be used, so keep one column", where)
    if labels.shape not in ((images,), (images, 1)):
        raise InputError(f"expected {images:,} labels, one per image, found {labels.shape}", where)
    if not (abs(labels.astype(float)) < 2**31).all() or (labels != labels.astype(int)).any():
        raise InputError("labels must be whole numbers", where)
    return labels.astype(int).ravel()


def _read_npz(path: Path) -> dict[str, np.ndarray] | None:
    """The four arrays under the file's own keys, or None if it is no archive of arrays."""
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":  # how every zip archive starts
                return None
            if not zipfile.is_zipfile(file):
                raise InputError("the archive is damaged or cut short", path)
            archive = zipfile.ZipFile(file)
            members = {
                info.filename[: -len(".npy")]: info
                for info in archive.infolist()
                if info.filename.lower().endswith(".npy")
            }
            if not members:
                return None
            keys = _matching_keys(list(members), path)
            checked_size(max(members[key].file_size for key in keys), path)
            return {
                key: np.load(io.BytesIO(archive.read(members[key])), allow_pickle=False)
                for key in keys
            }
    except InputError:
        raise
    except Exception as error:  # NumPy raises many kinds on a damaged header
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read as an .npz: {cause}", path) from None


def _matching_keys(found: list[str], path: Path) -> list[str]:
    """The file's spellings of x_train, y_train, x_test and y_test."""
    matches = {key: _spellings(key, found) for key in _KEYS}
    if missing := [key for key in _KEYS if not matches[key]]:
        cause = f"the archive lacks {', '.join(missing)}; its keys are {_listed(found)}"
        raise InputError(cause, path)
    for key, spellings in matches.items():
        if len(spellings) > 1:
            raise InputError(f"each of {_listed(spellings)} could be {key}; keep one", path)
    return [matches[key][0] for key in _KEYS]


def _spellings(key: str, found: list[str]) -> list[str]:
    """Those of the `found` names that could mean `key`, such as `train_images` for `x_train`."""
    if exact := [name for name in found if name.lower() == key]:
        return exact
    content, split = key.split("_")
    pairs = itertools.product(_WORDS[content], _WORDS[split])
    known = {"".join(order) for pair in pairs for order in itertools.permutations(pair)}
    return [name for name in found if re.sub("[-_. /]", "", name.lower()) in known]


def _listed(names: list[str]) -> str:
    more = ", ..." if len(names) > _MAX_LISTED else ""
    return ", ".join(map(repr, names[:_MAX_LISTED])) + more


def _not_a_dataset(path: Path) -> InputError:
    """An error that says what the path is instead, and what is accepted."""
    if not os.path.exists(path):
        return InputError(f"no such file or folder; {_ACCEPTED}", path)
    if os.path.isdir(path):
        if archive := next(path.glob("*.npz"), None):
            return InputError(f"found no IDX files; for an .npz, name the file: {archive}", path)
        cause = f"found no files like train-images-idx3-ubyte[.gz] within {MAX_DEPTH} levels"
        if table := next(path.glob("*.csv"), None):
            return InputError(f"{cause}, and {table.name} is a CSV table: {_TABLE}", path)
        return InputError(f"{cause}; {_ACCEPTED}", path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for suffixes, kind, advice in _OTHER_FILES:
        if suffix in suffixes.split():
            return InputError(f"this is {kind}, but {_ACCEPTED}: {advice}", path)
    kind = "empty" if not os.path.getsize(path) else "not an archive of NumPy arrays"
    return InputError(f"the file is {kind}; {_ACCEPTED}", path)
