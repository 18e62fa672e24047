"""Pictures on disk. In memory they are floats from 0 to 1: (y, x) or (y, x, 3)."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from embryo.errors import InputError
from embryo.formats.files import read_bytes
from embryo.pixels import fit, resized
from embryo.settings.cellular import MAX_SIDE

MAX_FILE_MB = 256


def read_picture(path: Path, resize: int | None = None, limit: int = MAX_SIDE) -> np.ndarray:
    """The picture as a viewer shows it on white, with its longer side scaled to `resize`."""
    return decode_picture(read_bytes(path, MAX_FILE_MB), path, resize, limit)


def decode_picture(data: bytes, path: Path, resize: int | None, limit: int) -> np.ndarray:
    try:
        if path.suffix.lower() == ".npy":
            return as_target(np.load(io.BytesIO(data), allow_pickle=False), resize, path, limit)
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(data))
            _check_size(*image.size, resize, path, limit)
            if data[:2] in (b"P4", b"P5", b"P6"):
                image = Image.open(io.BytesIO(_aligned(data, image, path)))
            return as_target(_pixels(ImageOps.exif_transpose(image), resize), resize, path, limit)
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format", path) from None
    except Exception as error:  # decoders raise many kinds on a damaged file
        raise InputError(f"cannot read the picture: {error}", path) from None


def as_target(array: ArrayLike, resize: int | None, where: object, limit: int) -> np.ndarray:
    """Check an array and bring it into form. Bytes count from 0 to 255, and grey is one channel."""
    pixels = np.asarray(array)
    colour = pixels.ndim == 3 and pixels.shape[2] == 3
    if pixels.dtype.kind not in "buif" or not (pixels.ndim == 2 or colour) or not pixels.size:
        raise InputError(
            "a picture is an array of numbers, (height, width) or (height, width, 3)", where
        )
    _check_size(pixels.shape[1], pixels.shape[0], resize, where, limit)
    pixels = pixels / (255.0 if pixels.dtype == np.uint8 else np.float64(1))
    if not ((pixels >= 0) & (pixels <= 1)).all():
        raise InputError("pixels must lie between 0 and 1", where)
    if colour and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    return resized(pixels, *fit(pixels.shape[1], pixels.shape[0], resize)) if resize else pixels


def _check_size(width: int, height: int, resize: int | None, where: object, limit: int) -> None:
    if max(width, height) > limit and not resize:
        cause = f"{width}x{height} is over the limit of {limit} pixels a side"
        raise InputError(
            f"{cause}; shrink it with --resize {64 if limit == MAX_SIDE else 1000}", where
        )


def _pixels(image: Image.Image, resize: int | None) -> np.ndarray:
    if image.mode.startswith("I"):  # converting would clip 16 bits to 8
        return np.asarray(image) / 65535
    if image.mode == "F":
        return np.asarray(image)
    white = Image.new("RGBA", image.size, "white")
    flat = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if resize:  # while the pixels are still bytes
        flat = flat.resize(fit(*flat.size, resize), Image.Resampling.BOX)
    return np.asarray(flat)


def _aligned(data: bytes, image: ImageFile.ImageFile, path: Path) -> bytes:
    """A binary Netpbm header ends in one white-space byte; more would shift every pixel."""
    start, (width, height) = image.tile[0].offset, image.size
    if image.mode == "1":
        expected = -(-width // 8) * height
    else:
        wide = int(data[:start].split()[-1]) > 255
        expected = width * height * len(image.getbands()) * (1 + wide)
    crlf = data[start - 1 : start + 1] == b"\r\n"
    if crlf:
        data = data[: start - 1] + data[start:]
    found = len(data) - start
    if found < expected or (found > expected and (crlf or data[start : start + 1].isspace())):
        raise InputError(
            f"expected {expected} bytes of pixels after the header, found {found}", path
        )
    return data
