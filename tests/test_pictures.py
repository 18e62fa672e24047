"""Pictures as people save them."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from embryo import InputError
from embryo.formats.pictures import read_picture

TONES = np.array([[0, 1, 1], [1, 0, 0]])


def read(tmp_path, data):
    (tmp_path / "picture").write_bytes(data)
    return read_picture(tmp_path / "picture")


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("maxval", [1, 15, 255, 1023, 65535])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pgm_of_any_depth(tmp_path, maxval, newline):
    levels = np.array([[0, maxval // 3, maxval], [maxval, 0, maxval // 3]])
    header = f"{newline}# a comment{newline}3 2{newline}{maxval}{newline}".encode()
    plain = b"P2" + header + " ".join(map(str, levels.flat)).encode()
    binary = b"P5" + header + levels.astype(">u2" if maxval > 255 else "u1").tobytes()
    for data in plain, binary:
        np.testing.assert_allclose(read(tmp_path, data), levels / maxval, atol=1e-5)


def test_a_first_pixel_that_looks_like_white_space(tmp_path):
    assert (255 * read(tmp_path, b"P5 2 1 255\n\n ")).tolist() == [[10, 32]]


@pytest.mark.parametrize(
    "data",
    [b"P5 2 2 255\nabc", b"P5 2 2 255\r\nabc", b"P5 2 2 255\r\nab\r\nc", b"P5 2 2 255 \nabcd"],
)
def test_pixels_that_could_be_shifted_are_refused(tmp_path, data):
    with pytest.raises(InputError, match="expected 4 bytes of pixels"):
        read(tmp_path, data)


@pytest.mark.parametrize(("mode", "kind"), [
    ("1", "PPM"), ("P", "PNG"), ("RGB", "PNG"), ("RGB", "PPM"), ("LA", "PNG"), ("P", "GIF"),
    ("RGB", "BMP"), ("CMYK", "TIFF"),
])  # fmt: skip
def test_grey_stays_one_channel(tmp_path, mode, kind):
    image = Image.fromarray(255 * TONES.astype(np.uint8)).convert(mode)
    assert read(tmp_path, encoded(image, kind)).tolist() == TONES.tolist()


def test_transparency_lies_on_white(tmp_path):
    image = Image.fromarray(np.array([[[0, 0, 0, 0], [255, 0, 0, 255], [0, 0, 0, 51]]], np.uint8))
    assert read(tmp_path, encoded(image)).tolist() == [[[1, 1, 1], [1, 0, 0], [0.8, 0.8, 0.8]]]


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned clockwise
    data = encoded(Image.fromarray(255 * TONES.astype(np.uint8)), exif=exif)
    assert read(tmp_path, data).tolist() == np.rot90(TONES, -1).tolist()


def test_a_large_picture_is_refused_or_resized(tmp_path):
    with pytest.raises(InputError, match=r"2000x1500 is over the limit.*--resize"):
        read(tmp_path, encoded(Image.new("RGB", (2000, 1500), "red"), "JPEG"))
    assert read_picture(tmp_path / "picture", resize=40).shape == (30, 40, 3)


@given(
    kind=st.sampled_from(["PNG", "PPM", "GIF"]), cut=st.integers(0, 80), junk=st.binary(max_size=8)
)
def test_a_damaged_picture_is_read_or_refused(tmp_path_factory, kind, cut, junk):
    data = encoded(Image.fromarray(255 * TONES.astype(np.uint8)), kind)
    try:
        picture = read(tmp_path_factory.getbasetemp(), data[:cut] + junk)
    except InputError as error:
        assert "picture:" in str(error)
    else:
        assert 0 <= picture.min() <= picture.max() <= 1
