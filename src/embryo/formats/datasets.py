"""Labelled images: a folder of four IDX files, as MNIST comes, or an .npz."""

import gzip
import io
import math
import os
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from embryo.epigenetic.network import Dataset, Images
from embryo.errors import InputError

MAX_BYTES = 1 << 28  # in one array
MAX_INPUTS = 1 << 16
_KEYS = "x_train", "y_train", "x_test", "y_test"
_IDX_FILES = ("train", "images"), ("train", "labels"), ("test", "images"), ("test", "labels")
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_DAMAGE = OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile, RuntimeError


def read_dataset(path: Path) -> Dataset:
    if os.path.isdir(path):
        files = [_find(path, *words) for words in _IDX_FILES]
        return as_dataset([_read_idx(file) for file in files], files)
    return as_dataset(_read_npz(path), [f"{path}: {key}" for key in _KEYS])


def as_dataset(arrays: list[np.ndarray], names: list[Path] | list[str]) -> Dataset:
    """Check x_train, y_train, x_test and y_test, and bring them into form."""
    x_train, y_train, x_test, y_test = map(np.asarray, arrays)
    for array, name in zip((x_train, y_train, x_test, y_test), names, strict=True):
        if array.dtype.kind not in "buif" or not array.size or not array.ndim:
            raise InputError("expected an array of numbers", name)
    if not 2 <= x_train.ndim <= 4 or x_train[0].size > MAX_INPUTS:
        cause = f"expected a row of images of at most {MAX_INPUTS:,} numbers each"
        raise InputError(f"{cause}, found the shape {x_train.shape}", names[0])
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
    """As an .npz."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in zip(_KEYS, (*dataset.train, *dataset.test), strict=True):
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, array)
    return file.getvalue()


def _bytes(pixels: np.ndarray, scale: int, where: object) -> np.ndarray:
    if not 0 <= pixels.min() <= pixels.max() <= 255 / scale:
        found = f"{float(pixels.min()):g} to {float(pixels.max()):g}"
        raise InputError(f"pixels must run from 0 to 255, or all from 0 to 1; found {found}", where)
    scaled = pixels * np.uint8(scale)
    return (np.rint(scaled) if scaled.dtype.kind == "f" else scaled).astype(np.uint8, copy=False)


def _labels(labels: np.ndarray, images: int, where: object) -> np.ndarray:
    if labels.shape not in ((images,), (images, 1)):
        raise InputError(f"expected {images:,} labels, one per image, found {labels.shape}", where)
    if not (abs(labels.astype(float)) < 2**31).all() or (labels != labels.astype(int)).any():
        raise InputError("labels must be whole numbers", where)
    return labels.astype(int).ravel()


def _find(folder: Path, split: str, content: str) -> Path:
    """Names differ between mirrors and unpackers: `t10k-images.idx3-ubyte` is one too."""
    splits = ("t10k", "test") if split == "test" else ("train",)
    found = {
        name.replace(".", "-").removesuffix("-gz"): file
        for file in sorted(folder.iterdir(), reverse=True)
        if (name := file.name.lower())[0] != "." and file.is_file()
        if re.search(rf"({'|'.join(splits)}).{content}.idx\d(.ubyte)?(.gz)?$", name)
    }
    if len(found) != 1:
        example = f"{splits[0]}-{content}-idx{3 if content == 'images' else 1}-ubyte"
        raise InputError(f"expected one file like {example}[.gz], found {len(found)}", folder)
    return found.popitem()[1]


def _read_idx(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as raw:
            # Browsers unpack a download and keep its name.
            file = gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw  # noqa: SIM115
            magic = file.read(4)
            if len(magic) < 4 or any(magic[:2]) or magic[2] not in _IDX_TYPES:
                raise InputError("not an IDX file", path)
            shape = np.frombuffer(file.read(4 * magic[3]), ">u4", magic[3]).tolist()
            dtype = np.dtype(_IDX_TYPES[magic[2]])
            size = _checked_size(math.prod(shape) * dtype.itemsize, path)
            data = file.read(size + 1)
        if len(data) != size:
            found = "more" if len(data) > size else f"{len(data):,}"
            raise InputError(f"its header announces {size:,} bytes, but it holds {found}", path)
        return np.frombuffer(data, dtype).reshape(shape)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"cannot read: {getattr(error, 'strerror', None) or error}", path
        ) from None


def _read_npz(path: Path) -> list[np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {info.filename.lower(): info for info in archive.infolist()}
            if missing := [key for key in _KEYS if f"{key}.npy" not in members]:
                raise InputError(f"the archive lacks {', '.join(missing)}", path)
            wanted = [members[f"{key}.npy"] for key in _KEYS]
            _checked_size(max(info.file_size for info in wanted), path)
            return [np.load(io.BytesIO(archive.read(info)), allow_pickle=False) for info in wanted]
    except InputError:
        raise
    except Exception as error:  # NumPy raises many kinds on a damaged header
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot read as an .npz or a folder of IDX files: {cause}", path
        ) from None


def _checked_size(size: int, path: Path) -> int:
    if size > MAX_BYTES:
        raise InputError(
            f"an array of {size:,} bytes is over the limit of {MAX_BYTES >> 20} MB", path
        )
    return size
