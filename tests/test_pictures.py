"""Pictures as people save them."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from embryo import InputError
from embryo.formats.pictures.background import parse_colour
from embryo.formats.pictures.reading import as_target, decode_picture, read_picture

FAULTS = ROOT / "tests/data/faults"
TONES = np.array([[0, 1, 1], [1, 0, 0]])
BYTES = np.random.default_rng(0).integers(0, 256, (9, 14, 4), np.uint8)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def read(tmp_path, data):
    (tmp_path / "picture").write_bytes(data)
    return read_picture(tmp_path / "picture", limit=512)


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


def target(source, resize=None, **options):
    return as_target(source, resize, "target", 512, **options)


def decoded(data, resize=None, **options):
    """The picture in a file, which must also be that of its Pillow image, loaded or not."""
    Path("file").write_bytes(data)
    picture = read_picture(Path("file"), resize, **options)
    with Image.open("file") as image:
        for _ in "before", "after loading":
            np.testing.assert_array_equal(target(image, resize, **options), picture)
            image.load()
    return picture


def png(samples, depth, key=None):
    """Pillow does not write all depths."""
    samples = np.atleast_3d(samples)
    height, width, channels = samples.shape
    bits = samples[..., None] >> np.arange(depth)[::-1] & 1
    rows = np.pad(np.packbits(bits.reshape(height, -1), axis=1), ((0, 0), (1, 0)))
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    chunks = [b"IHDR" + struct.pack(">IIBB3x", width, height, depth, colour_type)]
    if key is not None:
        chunks.append(b"tRNS" + np.array(key, ">u2").tobytes())
    chunks += [b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def tiff(row, dtype, bits=None, photometric=1, largest=None, deflate=False):
    """A TIFF of one row."""
    samples = np.array(row, dtype)
    data = samples.tobytes()
    if bits:
        data = np.packbits(samples[:, None] >> np.arange(bits)[::-1] & 1).tobytes()
    data = zlib.compress(data) if deflate else data
    tags = {
        256: len(row), 257: 1, 258: bits or 8 * samples.itemsize, 259: 8 if deflate else 1,
        262: photometric, 273: 8, 277: samples[0].size, 279: len(data), 281: largest,
        339: "uif".index(samples.dtype.kind) + 1,
    }  # fmt: skip
    fields = [struct.pack("<HHII", tag, 3, 1, n) for tag, n in tags.items() if n is not None]
    directory = struct.pack("<H", len(fields)) + b"".join(fields) + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory


@pytest.mark.parametrize("resize", [None, 5, 20])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, ">u4"])
def test_an_array_of_bytes_equals_its_file(channels, resize, dtype):
    samples = BYTES[..., :channels]
    expected = decoded(png(samples, 8), resize)
    np.testing.assert_array_equal(target(samples.astype(dtype), resize), expected)


@pytest.mark.parametrize("resize", [None, 5])
def test_masks_and_16_bit_arrays_equal_their_files(resize):
    mask = BYTES[..., 0] > 128
    for array in mask, mask.astype(int), mask.astype(int).tolist():
        np.testing.assert_array_equal(target(array, resize), decoded(png(mask, 1), resize))
    deep = BYTES[..., 0].astype(np.uint16) * 251
    np.testing.assert_array_equal(target(deep, resize), decoded(png(deep, 16), resize))
    np.testing.assert_array_equal(target(deep), deep / 65535)


def test_bytes_are_flattened_and_resized_as_bytes():
    flat = Image.alpha_composite(Image.new("RGBA", (14, 9), "white"), Image.fromarray(BYTES))
    small = flat.convert("RGB").resize((7, 4), Image.Resampling.BOX)
    np.testing.assert_array_equal(target(BYTES, 7), np.asarray(small) / 255)


@pytest.mark.parametrize(
    "mode", ["P", "PA", "L", "LA", "La", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB", "I"]
)
def test_an_image_in_any_mode(mode):
    tones = np.array([[0, 102, 255]], np.uint8)
    image = Image.fromarray(tones).convert({"La": "LA", "RGBa": "RGBA"}.get(mode, "RGB"))
    picture = target(image.convert(mode))
    assert np.abs(np.atleast_3d(picture) - tones[..., None] / 255).max() < 0.01


def test_an_image_keeps_its_palette_transparency_and_rotation():
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    image.putpalette([255, 0, 0, 0, 0, 255, 0, 0, 0])
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = decoded(encoded(image, transparency=2, exif=exif))
    assert picture.tolist() == [[[1, 0, 0]], [[0, 0, 1]], [[1, 1, 1]]]


def test_an_opened_netpbm_file_is_aligned():
    assert target(Image.open(io.BytesIO(b"P5 2 1 255\r\n\0\xff"))).tolist() == [[0, 1]]


def test_float_alpha():
    rgba = np.load(FAULTS / "rgba.npy").astype(float)
    expected = rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:]
    picture = np.atleast_3d(read_picture(FAULTS / "rgba.npy"))
    assert np.abs(picture - expected).max() < 1e-12
    assert target([[[0, 255.0], [0, 0]]], white_level=255).tolist() == [[0, 1]]


@pytest.mark.parametrize(("source", "message"), [
    (np.zeros((3, 8, 8)), r"\(3, 8, 8\) has its channels first"),
    (np.zeros((1, 8, 8)), "channels first"),
    (np.zeros((8, 8, 8)), "array of numbers"),
    ([[0, 1], [0]], "array of numbers"),
    ([[0, np.nan]], "finite"),
    ([[-1.0, 1]], "from -1 to 1"),
    (Image.new("L", (0, 0)), "no pixels"),
    (Image.open(io.BytesIO(png(BYTES, 8)[:99])), "cannot read"),
])  # fmt: skip
def test_objects_that_are_no_pictures(source, message):
    with pytest.raises(InputError, match=message):
        target(source)


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_grey_level(depth):
    white = 2**depth - 1
    levels = np.unique(np.linspace(0, white, 16).astype(int))
    for key in levels[1:]:
        picture = decoded(png(levels[None], depth, key), background=(0.2, 0.2, 0.2))
        np.testing.assert_allclose(picture[0], np.where(levels == key, 0.2, levels / white))


@pytest.mark.parametrize("key", [(0, 0, 0), (1, 2, 3), (1000, 20000, 300)])
def test_a_transparent_16_bit_colour_is_matched_exactly(key):
    near = np.add(key, 1)
    picture = decoded(png([[key, near, (65535, 0, 0)]], 16, key))
    assert picture.tolist() == [[[1, 1, 1], list((near >> 8) / 255), [1, 0, 0]]]


def test_16_bit_alpha():
    assert decoded(png([[[0, 0], [0, 65535], [13107, 65535]]], 16)).tolist() == [[1, 0, 0.2]]
    assert set(read_picture(FAULTS / "grey16-transparent.png").flat) == {1, 20000 / 65535}


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize(("row", "dtype", "options"), [
    ([0, 819, 4095], "<u2", {"bits": 12}),
    ([0, 200, 1000], "<u2", {"largest": 1000}),
    ([0, 20, 100], "u1", {"largest": 100}),
    ([0, 13107, 65535], "<u2", {"largest": 255}),
    ([0, 51, 255], "<i4", {}),
    ([0, 13107, 65535], "<i4", {}),
    ([0, (2**32 - 1) // 5, 2**32 - 1], "<u4", {}),
    ([0, 6553, 32767], "<i2", {}),
    ([255, 204, 0], "u1", {"photometric": 0}),
    ([65535, 52428, 0], "<u2", {"photometric": 0}),
    ([1, 0.8, 0], "<f4", {"photometric": 0}),
    ([[0] * 3, [819] * 3, [4095] * 3], "<u2", {"photometric": 2, "largest": 4095}),
])  # fmt: skip
def test_tiff_ranges(row, dtype, options, deflate):
    picture = decoded(tiff(row, dtype, deflate=deflate, **options))
    np.testing.assert_allclose(picture, [[0, 0.2, 1]], atol=1e-4)


@pytest.mark.parametrize(("dtype", "white"), [
    ("u2", 4095), ("u2", 255), ("u1", 1), ("i4", 5), ("i4", 4095), ("i4", 100_000), ("f4", 255),
])  # fmt: skip
def test_an_ambiguous_range_needs_white_level(dtype, white):
    array = (white * TONES).astype(dtype)
    data = encoded(Image.fromarray(array), "TIFF")
    message = f"from 0 to {white};.*--set white_level={white}$"
    for attempt in lambda: target(array), lambda: decoded(data):
        with pytest.raises(InputError, match=message):
            attempt()
    assert target(array, white_level=white).tolist() == TONES.tolist()
    assert decoded(data, white_level=white).tolist() == TONES.tolist()


@pytest.mark.parametrize("channels", [1, 3])
def test_12_bits_in_a_16_bit_png(channels):
    data = png(np.dstack([[[0, 819, 4095]]] * channels), 16)
    with pytest.raises(InputError, match="white_level=4095"):
        decoded(data)
    assert decoded(data, white_level=4095).tolist() == [[0, 0.2, 1]]


def test_white_level_and_declared_ranges():
    assert decoded(b"P2 2 1 65535 0 100\n").tolist() == [[0, 100 / 65535]]
    assert decoded(b"P2 2 1 255 0 1\n").tolist() == [[0, 1 / 255]]
    assert decoded(b"P2 2 1 1023 0 100\n", white_level=100).tolist() == [[0, 1]]
    assert decoded(png([[0, 255]], 8), white_level=4095).tolist() == [[0, 1]]
    with pytest.raises(InputError, match="0 to 255, which is above white_level"):
        decoded(png([[0, 255]], 8), white_level=100)


def test_a_prepared_target_is_read_back_unchanged():
    options = {"background": (0, 0, 0.5), "white_level": 4095}
    picture = target(BYTES.astype(np.uint16) * 16, 5, **options)
    file = io.BytesIO()
    np.save(file, picture)
    again = decode_picture(file.getvalue(), Path("a.npy"), 5, 512, **options)
    np.testing.assert_array_equal(again, picture)


def profile(space, tags, connection=b"XYZ "):
    """An ICC version 2 input profile."""
    offset = 132 + 12 * len(tags)
    table = struct.pack(">I", len(tags))
    for name, content in tags.items():
        table += struct.pack(">4sII", name, offset, len(content))
        offset += len(content)
    header = struct.pack(">I4xI4s4s4s12x4s", offset, 2 << 24, b"scnr", space, connection, b"acsp")
    return header.ljust(128, b"\0") + table + b"".join(tags.values())


LINEAR_GREY = profile(b"GRAY", {b"kTRC": b"curv" + bytes(8)})
RED_FOR_BLUE = SRGB.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_converted(mode):
    image = Image.fromarray(np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8))
    image = image.convert("RGB").convert("P") if mode == "P" else image.convert(mode)
    picture = decoded(encoded(image, icc_profile=RED_FOR_BLUE))
    second = [1, 1, 1] if mode == "RGBA" else [0, 1, 0]
    np.testing.assert_allclose(picture, [[[0, 0, 1], second]], atol=0.01)


@pytest.mark.parametrize("samples", [
    np.array([[0, 51, 255]], np.uint8),
    np.array([[0, 13107, 65535]], np.uint16),
    np.array([[[0, 255], [51, 255], [0, 0]]], np.uint8),
])  # fmt: skip
def test_a_grey_profile_is_converted(samples):
    picture = decoded(encoded(Image.fromarray(samples), icc_profile=LINEAR_GREY))
    np.testing.assert_allclose(picture, [[0, 1.055 * 0.2 ** (1 / 2.4) - 0.055, 1]], atol=0.004)


def test_a_cmyk_profile_is_converted():
    """In this profile an ink prints the grey of lightness 50, and all four print black."""
    identity = np.eye(3, dtype=int).ravel() << 16
    ramp = bytes(range(256))
    table = b"mft1" + struct.pack(">4x3Bx9i", 4, 3, 2, *identity)
    table += 4 * ramp + bytes([255, 128, 128] + [128] * 42 + [0, 128, 128]) + 3 * ramp
    grey_inks = profile(b"CMYK", {b"A2B0": table}, b"Lab ")
    data = encoded(Image.new("CMYK", (1, 1), (255, 0, 0, 0)), "TIFF", icc_profile=grey_inks)
    assert np.abs(decoded(data) - 119 / 255).max() < 0.01


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("tag", [SRGB, b"damaged"], ids=["sRGB", "damaged"])
def test_srgb_keeps_its_pixels(mode, tag):
    image = Image.fromarray(BYTES).convert(mode)
    np.testing.assert_array_equal(decoded(encoded(image, icc_profile=tag)), target(image))


@pytest.mark.parametrize(("value", "colour"), [
    ("Black", (0, 0, 0)), ("#ff0033", (1, 0, 0.2)), ("FF0033", (1, 0, 0.2)), ("f03", (1, 0, 0.2)),
    ("003300", (0, 0.2, 0)), (333333, (0.2, 0.2, 0.2)), ("0.5", (0.5, 0.5, 0.5)), (1, (1, 1, 1)),
    (["1", "0", ".2"], (1, 0, 0.2)), ("255, 0, 51", (1, 0, 0.2)), ("(1 0 0)", (1, 0, 0)),
    (np.array([255, 0, 51]), (1, 0, 0.2)), (["red"], (1, 0, 0)),
])  # fmt: skip
def test_colours_as_people_type_them(value, colour):
    assert parse_colour(value, "") == colour


@pytest.mark.parametrize(
    "value", ["", None, True, "blak", "128", "nan", "1,0", "256,0,0", "0.5,2,0", "#ff000080", -1]
)
def test_what_is_no_colour(value):
    with pytest.raises(InputError, match="here: background must be"):
        parse_colour(value, "here")


def logo(grey):
    """A square on transparency."""
    rgba = np.zeros((20, 20, 4), np.uint8)
    rgba[4:16, 4:16] = grey, grey, grey, 255
    return rgba


@pytest.mark.parametrize(("source", "background", "message"), [
    (logo(255), None, "--set background=black"),
    (logo(245) / 255, None, "--set background=black"),
    (logo(255), (1, 1, 1), "--set background=black"),
    (logo(0), (0, 0, 0), "--set background=white"),
    (np.zeros((4, 4, 4), np.uint8), None, "transparent all over.*background"),
])  # fmt: skip
def test_a_shape_that_vanishes_is_refused(source, background, message):
    with pytest.raises(InputError, match=message):
        target(source, background=background)


def test_the_background_lies_under_transparency():
    path = FAULTS / "white-on-transparent.png"
    with pytest.raises(InputError, match="background"):
        read_picture(path)
    with Image.open(path) as image:
        alpha = np.asarray(image)[..., 3] / 255
    np.testing.assert_array_equal(read_picture(path, background=(0, 0, 0)), alpha)
    assert target(logo(0)[..., 2:], background=(1, 0, 0))[0, 0].tolist() == [1, 0, 0]


def test_a_white_logo_needs_an_outline_or_a_chosen_background():
    dotted = logo(255)
    dotted[9, 9, :3] = 255, 0, 0
    with pytest.raises(InputError, match="background"):
        target(dotted)
    assert target(dotted, background=(1, 1, 1))[9, 9].tolist() == [1, 0, 0]
    outlined = logo(0)
    outlined[5:15, 5:15] = 255
    assert target(outlined)[4, 4] == 0


def test_a_white_page_with_rounded_corners_is_read():
    page = np.full((20, 20, 2), 255, np.uint8)
    page[::19, ::19, 1] = 0
    page[9, 5:15, 0] = 0
    np.testing.assert_array_equal(target(page), page[..., 0] / 255)
