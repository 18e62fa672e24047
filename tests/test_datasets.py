"""IDX files and .npz archives."""

import contextlib
import gzip
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from embryo.errors import InputError
from embryo.formats import idx as idx_module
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
        (folder / name(own)).parent.mkdir(parents=True, exist_ok=True)
        (folder / name(own)).write_bytes(pack(idx(array)))


def assert_is_the_clean_one(dataset):
    assert all(map(np.array_equal, [*dataset.train, *dataset.test], ARRAYS.values(), strict=True))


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
    ({"y_test": None}, "lacks y_test; its keys are 'x_train', 'y_train', 'x_test'"),
    ({"y_train": np.eye(2)[Y]}, "one per image.*argmax"),
    ({"y_train": np.ones((6, 14))}, "multi-label"),
    ({"x_test": None, "test_x": X, "test_images": X}, "could be x_test"),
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


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("size", [(8, 8), (5, 7), (3, 9)])
def test_channels_first_equals_channels_last(channels, size):
    last = np.random.default_rng(0).integers(0, 256, (6, *size, channels), np.uint8)
    expected = last[..., 0] if channels == 1 else last
    for images in [last] * (size[0] > 4) + [np.moveaxis(last, 3, 1)]:
        np.savez("a.npz", x_train=images, y_train=Y, x_test=images, y_test=Y)
        for split in read_dataset(Path("a.npz")):
            np.testing.assert_array_equal(split.pixels, expected)
        np.testing.assert_array_equal(read_dataset(Path("a.npz"), True).train.pixels, images)


@pytest.mark.parametrize("name", ["channels-first.npz", "medmnist-keys.npz"])
def test_archives_of_other_libraries(name):
    train, test = read_dataset(ROOT / "tests/data/faults" / name)
    assert (train.pixels.shape, test.labels.shape) == ((20, 8, 8), (20,))


@pytest.mark.parametrize("keys", [
    "train_images train_labels test_images test_labels",
    "X_train Y_train X_test Y_test",
    "trainX trainY testX testY",
    "training-data training-targets testing-data testing-targets",
])  # fmt: skip
def test_other_spellings_of_the_keys(keys):
    np.savez("a.npz", val_images=X[:1], **dict(zip(keys.split(), ARRAYS.values(), strict=True)))
    assert_is_the_clean_one(read_dataset(Path("a.npz")))


@pytest.mark.parametrize("path", ["data", "data/MNIST", "data/MNIST/raw"])
def test_the_layout_of_torchvision(path):
    write_idx(Path("data/MNIST/raw"))
    write_idx(Path("data/MNIST/raw"), "{}.gz".format, gzip.compress)
    assert_is_the_clean_one(read_dataset(Path(path)))


def test_the_layout_of_kaggle():
    write_idx(Path("data/mnist"), "{0}/{0}".format)
    for path in "data", "data/mnist", f"data/mnist/{NAMES[0]}", f"data/mnist/{NAMES[0]}/{NAMES[0]}":
        assert_is_the_clean_one(read_dataset(Path(path)))
    write_idx(Path("data/mnist"), lambda name: name.replace("-idx", ".idx"))
    assert_is_the_clean_one(read_dataset(Path("data")))


def test_one_of_several_sets_is_chosen_by_prefix_or_file():
    write_idx(Path("data/raw"), "emnist-digits-{}".format)
    write_idx(Path("data/raw"), "emnist-letters-{}".format, lambda data: b"damaged")
    with pytest.raises(InputError, match=r"\(emnist-digits, emnist-letters\).*data=.*digits$"):
        read_dataset(Path("data/raw"))
    for path in "raw/emnist-digits", "emnist-digits", f"raw/emnist-digits-{NAMES[3]}":
        assert_is_the_clean_one(read_dataset(Path("data", path)))


def test_sets_in_neighbouring_folders_are_listed():
    write_idx(Path("data/MNIST/raw"))
    write_idx(Path("data/FashionMNIST/raw"))
    with pytest.raises(InputError, match=r"2 data sets \(FashionMNIST.raw, MNIST.raw\)"):
        read_dataset(Path("data"))
    write_idx(Path("data"))
    assert_is_the_clean_one(read_dataset(Path("data")))


def test_a_missing_idx_file_is_named():
    write_idx()
    Path(NAMES[3]).unlink()
    with pytest.raises(InputError, match=f"lacks {NAMES[3]}"):
        read_dataset(Path())


def test_the_search_is_bounded(monkeypatch):
    write_idx(Path("a/b/c/d/e"))
    with pytest.raises(InputError, match="within 4 levels"):
        read_dataset(Path())
    assert_is_the_clean_one(read_dataset(Path("a")))
    monkeypatch.setattr(idx_module, "MAX_ENTRIES", 3)
    with pytest.raises(InputError, match="found no files"):
        read_dataset(Path("a"))


@pytest.mark.parametrize(("name", "content", "message"), [
    ("a.csv", b"label,pixel\n1,2\n", "CSV.*numpy.savez"),
    ("a.CSV.gz", gzip.compress(b"1,2", mtime=0), "CSV"),
    ("a.npy", b"\x93NUMPY", "single NumPy array"),
    ("a.png", b"\x89PNG", "a picture"),
    ("a.pt", "a/data.pkl", "PyTorch"),
    ("a.zip", NAMES[0], "unpack it"),
    ("a.npz", b"<html>", "not an archive of NumPy arrays"),
    ("a.npz", b"", "empty"),
    ("a.npz", None, "no such file or folder"),
])  # fmt: skip
def test_other_files_are_told_what_is_accepted(name, content, message):
    if isinstance(content, bytes):
        Path(name).write_bytes(content)
    elif content:
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(content, "")
    with pytest.raises(InputError, match=message) as refusal:
        read_dataset(Path(name))
    assert "an .npz of x_train" in str(refusal.value)
