"""A picture's stored samples, taken from a Pillow image or an array."""

import contextlib
import io
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFile, ImageOps
from PIL.ExifTags import Base as Tag

from embryo.errors import InputError
from embryo.formats.pictures.levels import WHITE_8_BIT, WHITE_16_BIT
from embryo.formats.pictures.profiles import cmyk_to_srgb

_MAX_CHANNELS = 4
_NUMERIC_MODES = "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"
_PNG_DEPTH_OFFSET = 24  # of the byte in a PNG's header that gives the bits per sample
_TIFF_WHITE_IS_ZERO = 0
_TIFF_SIGNED = 2
# Pillow keeps the high byte of 16-bit colour. Read in the other byte order, it keeps the low one.
_OTHER_BYTE_ORDER = {"16B": "16L", "16L": "16B", "16N": "16B" if np.little_endian else "16L"}


@dataclass(frozen=True)
class Raster:
    """Samples, and what their file says about them."""

    samples: np.ndarray  # (y, x, channel): grey or RGB, then perhaps alpha
    white: float | None = None  # if declared
    white_is_zero: bool = False
    gain: float = 1  # the factor by which the decoder has scaled the stored values
    has_levels: bool = True  # False where the file holds colours, such as a palette
    transparent: np.ndarray | None = None  # marks the pixels of a PNG's transparent colour
    profile: bytes | None = None
    is_deep_colour: bool = False  # 16-bit colour from a file, which Pillow shows at 8 bits


def array_raster(source: ArrayLike, where: object) -> Raster:
    expected = "a picture is an array of numbers, (height, width) or (height, width, 1 to 4)"
    try:
        array = np.asarray(source)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{expected}: {str(error).splitlines()[0]}", where) from None
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{expected}, not {array.dtype.name} of shape {array.shape}", where)
    samples = np.atleast_3d(array)
    if samples.shape[2] > _MAX_CHANNELS:
        if len(samples) > _MAX_CHANNELS:
            raise InputError(f"{expected}, not of shape {array.shape}", where)
        cause = f"the array of shape {array.shape} has its channels first"
        raise InputError(f"{cause}; put them last with numpy.moveaxis(array, 0, -1)", where)
    if samples.dtype == bool:
        return Raster(samples * np.uint8(WHITE_8_BIT), WHITE_8_BIT, has_levels=False)
    return Raster(samples)


def image_raster(image: Image.Image, where: object) -> Raster:
    """The image's samples, turned by its EXIF tag."""
    if image.format == "PPM" and image.mode != "F":
        return _netpbm_raster(image, where)
    if image.format == "PNG":
        return _png_raster(image)
    if hasattr(image, "tag_v2"):
        return _tiff_raster(image)
    return _decoded(image)


def _decoded(image: Image.Image) -> Raster:
    """The raster as Pillow decodes it, without the corrections for particular formats."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK":
        return Raster(np.asarray(cmyk_to_srgb(image, profile)), WHITE_8_BIT, has_levels=False)
    if image.mode in ("La", "RGBa"):  # premultiplied alpha
        image = image.convert(image.mode.upper())
    if image.mode not in _NUMERIC_MODES:
        colours = image.convert("RGBA" if image.has_transparency_data else "RGB")
        return Raster(np.asarray(colours), WHITE_8_BIT, has_levels=False, profile=profile)
    samples = np.atleast_3d(np.asarray(image))
    transparent = _marked(samples, image.info.get("transparency"))
    return Raster(samples, transparent=transparent, profile=profile)


def _marked(samples: np.ndarray, key: int | tuple[int, ...] | None) -> np.ndarray | None:
    """A mask of the pixels that have the transparent colour `key`. None if no key applies."""
    if key is None or samples.shape[2] not in (1, 3) or np.size(key) != samples.shape[2]:
        return None
    colour = np.array(key)
    if samples.dtype == np.uint8 and colour.max() > WHITE_8_BIT:  # only the high bytes are left
        colour = colour >> 8
    return (samples == colour).all(axis=2)


def _png_raster(image: Image.Image) -> Raster:
    data = _file_bytes(image)
    raster = _decoded(image)
    depth = data[_PNG_DEPTH_OFFSET] if len(data) > _PNG_DEPTH_OFFSET else None
    key = image.info.get("transparency")
    if depth == 16 and image.mode in ("RGB", "RGBA"):
        raster = _with_low_bytes(raster, data)
        return replace(raster, transparent=_marked(raster.samples, key))
    if depth in (2, 4) and image.mode == "L" and key is not None and key < 2**depth:
        # Some versions of Pillow scale the samples to bytes, but not the transparent one.
        scaled_key = key * WHITE_8_BIT // (2**depth - 1)
        return replace(raster, transparent=_marked(raster.samples, scaled_key))
    return raster


def _tiff_raster(image: Image.Image) -> Raster:
    tags = image.tag_v2  # type: ignore[attr-defined]
    bits = int(np.max(tags.get(Tag.BitsPerSample, 1)))
    is_deep_colour = bits == 16 and image.mode in ("RGB", "RGBA") and image.tell() == 0
    data = _file_bytes(image) if is_deep_colour else b""
    raster = _decoded(image)
    if not raster.has_levels or bits < 8:
        return raster
    if data:
        raster = _with_low_bytes(raster, data)
    samples = raster.samples
    white_is_zero = tags.get(Tag.PhotometricInterpretation) == _TIFF_WHITE_IS_ZERO
    if white_is_zero and image.mode == "L":  # Pillow inverts only 8-bit samples; undo that
        samples = WHITE_8_BIT - samples
    if image.mode == "I":  # Pillow holds these as int32; restore the file's own type
        signed = np.max(tags.get(Tag.SampleFormat, 1)) == _TIFF_SIGNED
        samples = samples.astype(f"{'int' if signed else 'uint'}{bits}")
    white = None
    if Tag.MaxSampleValue in tags and bits <= 8 * samples.itemsize:
        white = int(np.max(tags[Tag.MaxSampleValue])) or None
    if white is None and bits % 8:  # whole bytes may be only a container for fewer bits
        white = 2**bits - 1
    return replace(raster, samples=samples, white=white, white_is_zero=white_is_zero)


def _with_low_bytes(raster: Raster, data: bytes) -> Raster:
    """The raster of a 16-bit colour file at full depth, from the file's bytes.

    The raster is returned unchanged if it no longer matches the file, or the layout is unknown.
    """
    if not np.array_equal(raster.samples, _decoded(Image.open(io.BytesIO(data))).samples):
        return raster
    image = Image.open(io.BytesIO(data))
    arguments = image.tile[0].args
    raw_mode = arguments if isinstance(arguments, str) else (arguments or [""])[0]
    bands, _, order = raw_mode.partition(";")
    if bands == "LA":  # its four bytes are grey and alpha, each high and then low
        low = _decoded_as(image, "RGBA")[..., [1, 1, 1, 3]]
    elif bands in ("RGB", "RGBA", "RGBX") and order in _OTHER_BYTE_ORDER:
        low = _decoded_as(image, f"{bands};{_OTHER_BYTE_ORDER[order]}")
    else:
        return raster
    samples = raster.samples.astype(np.uint16) << 8 | low
    return replace(raster, samples=samples, is_deep_colour=True)


def _decoded_as(image: ImageFile.ImageFile, raw_mode: str) -> np.ndarray:
    """The samples of an image that is not yet loaded, with its bytes unpacked by `raw_mode`."""
    image.tile = [
        tile._replace(args=(raw_mode, *tile.args[1:]) if isinstance(tile.args, tuple) else raw_mode)
        for tile in image.tile
    ]
    return _decoded(image).samples


def _netpbm_raster(image: Image.Image, where: object) -> Raster:
    white = WHITE_16_BIT if image.mode == "I" else WHITE_8_BIT  # Pillow scales maxval to this
    data = _file_bytes(image)
    if not data:
        return replace(_decoded(image), white=white)
    stored = Image.open(io.BytesIO(data))
    maxval = 1 if stored.mode == "1" else int(data[: stored.tile[0].offset].split()[-1])
    is_loaded = not getattr(image, "tile", None)
    if data[:2] in (b"P4", b"P5", b"P6") and not is_loaded:  # the binary formats
        image = Image.open(io.BytesIO(_aligned(data, stored, maxval, where)))
    return replace(_decoded(image), white=white, gain=white / maxval)


def _aligned(data: bytes, image: ImageFile.ImageFile, maxval: int, where: object) -> bytes:
    """A binary Netpbm file with a CRLF after its header mended, and its length checked.

    The header must end in one byte of white space. More would shift every pixel.
    """
    start = image.tile[0].offset
    if image.mode == "1":
        expected = math.ceil(image.width / 8) * image.height
    else:
        sample_size = 2 if maxval > WHITE_8_BIT else 1
        expected = image.width * image.height * len(image.getbands()) * sample_size
    crlf = data[start - 1 : start + 1] == b"\r\n"
    if crlf:
        data = data[: start - 1] + data[start:]
    found = len(data) - start
    if found < expected or (found > expected and (crlf or data[start : start + 1].isspace())):
        cause = f"expected {expected} bytes of pixels after the header, found {found}"
        raise InputError(cause, where)
    return data


def _file_bytes(image: Image.Image) -> bytes:
    """The file that the image was opened from, or nothing if that is gone."""
    with contextlib.suppress(OSError, ValueError):
        if file := getattr(image, "fp", None):
            file.seek(0)
            return file.read()
    with contextlib.suppress(OSError, TypeError):
        if (path := Path(getattr(image, "filename", ""))).is_file():
            return path.read_bytes()
    return b""
