"""IDX files and .npz archives."""

import contextlib
import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo.errors import InputError
from embryo.formats.datasets import read_dataset

X, Y = np.random.default_rng(0).integers(0, 256, (6, 3, 2), np.uint8), np.arange(6, dtype="u1") % 2
ARRAYS = {"x_train": X, "y_train": Y, "x_test": X[:4], "y_test": Y[:4]}
NAMES = [
    f"{split}-{rest}-ubyte"
    for split in ("train", "t10k")
    for rest in ("images-idx3", "labels-idx1")
]


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_idx(folder=Path(), name=str, pack=bytes):
    for own, array in zip(NAMES, ARRAYS.values(), strict=True):
        (folder / name(own)).write_bytes(pack(idx(array)))


def assert_is_the_clean_one(dataset):
    assert all(map(np.array_equal, [*dataset.train, *dataset.test], ARRAYS.values()))


@pytest.mark.parametrize(
    "name", [str, "{}.gz".format, str.upper, lambda n: n.replace("-idx", ".idx")]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_files_as_they_are_downloaded(name, pack):
    write_idx(name=name, pack=pack)
    write_idx(name="{}.gz".format, pack=gzip.compress) if name is str else Path(
        f"._{NAMES[0]}"
    ).touch()
    Path(f"{NAMES[0]}.gz:Zone.Identifier").touch()
    assert_is_the_clean_one(read_dataset(Path()))


@pytest.mark.parametrize(
    "images", [np.asarray, np.float32, np.int64, lambda x: x / 255, np.asfortranarray]
)
@pytest.mark.parametrize("labels", [np.float64, lambda y: y[:, None]])
def test_archives_as_they_are_saved(images, labels):
    np.savez_compressed(
        "a.npz", **{k: (images if k[0] == "x" else labels)(a) for k, a in ARRAYS.items()}
    )
    assert_is_the_clean_one(read_dataset(Path("a.npz")))


@pytest.mark.parametrize(("data", "message"), [
    (idx(X)[:-1], "announces 36 bytes, but it holds 35"),
    (idx(X) + b"0", "holds more"),
    (gzip.compress(idx(X), mtime=0)[:-9], "cannot read"),
    (b"<html>", "not an IDX file"),
    (idx(X[:5]), "expected 5 labels"),
    (idx(X[:, :2]), "have the shape"),
    (struct.pack(">HBB3I", 0, 8, 3, 2**31, 2**31, 28), "over the limit"),
])  # fmt: skip
def test_bad_idx_files(data, message):
    write_idx()
    Path(NAMES[0]).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_dataset(Path())


@pytest.mark.parametrize(("change", "message"), [
    ({"y_test": None}, "lacks y_test"),
    ({"y_train": np.eye(2)[Y]}, "one per image"),
    ({"y_train": Y / 2}, "whole numbers"),
    ({"y_train": Y.astype(str)}, "array of numbers"),
    ({"x_train": X - 128.0}, "from 0 to 255"),
    ({"x_train": X * np.nan}, "from 0 to 255"),
    ({"x_train": X / 255}, "x_test: pixels must"),
    ({"x_test": X[:4] / 255}, "x_test: pixels must"),
    ({"x_train": X.astype(object)}, "cannot read"),
])  # fmt: skip
def test_bad_archives(change, message):
    np.savez(
        "a.npz", **{key: array for key, array in (ARRAYS | change).items() if array is not None}
    )
    with pytest.raises(InputError, match=message):
        read_dataset(Path("a.npz"))


@given(st.integers(0, 24), st.integers(0, 5), st.binary(max_size=5))
def test_a_mangled_header_is_read_or_refused(tmp_path_factory, at, cut, junk):
    folder = tmp_path_factory.mktemp("idx")
    write_idx(folder)
    (folder / NAMES[0]).write_bytes(idx(X)[:at] + junk + idx(X)[at + cut :])
    with contextlib.suppress(InputError):
        assert read_dataset(folder).train.pixels.shape == X.shape
