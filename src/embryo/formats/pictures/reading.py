"""Pictures from files, Pillow images and arrays, as floats from 0 to 1: (y, x) or (y, x, 3)."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, UnidentifiedImageError

from embryo.errors import InputError
from embryo.formats.files import read_bytes
from embryo.formats.pictures.background import Colour, flatten
from embryo.formats.pictures.levels import WHITE_8_BIT, WHITE_16_BIT, find_opaque, find_white
from embryo.formats.pictures.profiles import to_srgb
from embryo.formats.pictures.rasters import Raster, array_raster, image_raster
from embryo.pixels import fit, resized
from embryo.settings import LARGEST_PICTURE

MAX_FILE_MB = 256
# Sides to suggest for a picture that is too large: under the general limit, and under a lower one.
_SUGGESTED_SIDE = 1000
_SUGGESTED_SMALL_SIDE = 64


def read_picture(
    path: Path,
    resize: int | None = None,
    limit: int = LARGEST_PICTURE,
    background: Colour | None = None,
    white_level: float | None = None,
) -> np.ndarray:
    """The picture in a file; see `as_target`."""
    data = read_bytes(path, MAX_FILE_MB)
    return decode_picture(data, path, resize, limit, background, white_level)


def decode_picture(
    data: bytes,
    path: Path,
    resize: int | None,
    limit: int,
    background: Colour | None = None,
    white_level: float | None = None,
) -> np.ndarray:
    """The picture in a file's bytes; see `as_target`."""
    with _decoding(path):
        file = io.BytesIO(data)
        is_array = path.suffix.lower() == ".npy"
        source = np.load(file, allow_pickle=False) if is_array else Image.open(file)
        return as_target(source, resize, path, limit, background, white_level)


def as_target(
    source: Image.Image | ArrayLike,
    resize: int | None,
    where: object,
    limit: int,
    background: Colour | None = None,
    white_level: float | None = None,
) -> np.ndarray:
    """The picture as a viewer shows it, with its longer side scaled to `resize`.

    `background` lies under transparency, and is white if None. `white_level` is the stored value
    that stands for white. A picture whose three channels are equal is grey. Without `resize`, a
    side over `limit` pixels is refused. `where` names the source in messages.
    """
    if white_level is not None and not 0 < white_level < math.inf:
        raise InputError(f"white_level must be a number above 0, not {white_level}", where)
    if isinstance(source, Image.Image):
        _check_size(source.width, source.height, resize, where, limit)
        with _decoding(where):
            raster = image_raster(source, where)
    else:
        raster = array_raster(source, where)
        _check_size(raster.samples.shape[1], raster.samples.shape[0], resize, where, limit)
    pixels, alpha = _scaled(raster, white_level, where)
    if raster.profile:
        pixels = to_srgb(pixels, raster.profile)
    if alpha is not None:
        pixels = flatten(pixels, alpha, background, where)
    return _finished(pixels, resize)


@contextlib.contextmanager
def _decoding(where: object) -> Iterator[None]:
    """Turn any failure of a decoder in the block into an `InputError`, and hide its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            yield
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format", where) from None
    except Exception as error:  # decoders raise many kinds on a damaged file
        raise InputError(f"cannot read the picture: {error}", where) from None


def _check_size(width: int, height: int, resize: int | None, where: object, limit: int) -> None:
    if not width or not height:
        raise InputError("the picture has no pixels", where)
    if max(width, height) > limit and not resize:
        cause = f"{width}x{height} is over the limit of {limit} pixels a side"
        side = _SUGGESTED_SIDE if limit == LARGEST_PICTURE else _SUGGESTED_SMALL_SIDE
        raise InputError(f"{cause}; shrink it with --resize {side}", where)


def _scaled(
    raster: Raster, white_level: float | None, where: object
) -> tuple[np.ndarray, np.ndarray | None]:
    """Grey or RGB pixels, and their alpha unless all are opaque.

    Both are bytes if the samples are integers whose white is 1 or 255, or a file's full-range
    16-bit colour. Otherwise both are floats from 0 to 1.
    """
    samples = raster.samples
    pixels = samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0]
    alpha = samples[..., -1] if samples.shape[2] in (2, 4) else None
    white = _white(raster, pixels, alpha, white_level, where)
    opaque = white if alpha is None else find_opaque(alpha, white, where)
    if raster.transparent is not None:
        alpha = ~raster.transparent
        opaque = 1
    if alpha is not None and (alpha == opaque).all():
        alpha = None
    as_bytes = samples.dtype.kind != "f" and (
        white in (1, WHITE_8_BIT) or (raster.is_deep_colour and white == WHITE_16_BIT)
    )
    convert = _as_bytes if as_bytes else _as_floats
    pixels = convert(pixels, white)
    if raster.white_is_zero:
        pixels = (WHITE_8_BIT if as_bytes else 1) - pixels
    return pixels, None if alpha is None else convert(alpha, opaque)


def _white(
    raster: Raster,
    pixels: np.ndarray,
    alpha: np.ndarray | None,
    white_level: float | None,
    where: object,
) -> float:
    """The sample value that stands for white."""
    if not raster.has_levels:
        return WHITE_8_BIT
    if white_level is not None and raster.gain != 1:
        white_level = max(round(white_level * raster.gain), 1)
    if alpha is not None:
        # Include alpha among the samples: it shows their range even if all colours are dark, as in
        # a black logo.
        is_in_use = alpha.min() < alpha.max()
        if alpha.dtype.kind == "f" or (is_in_use and white_level is None):
            pixels = raster.samples
    return find_white(pixels, raster.white, white_level, where)


def _as_bytes(values: np.ndarray, full: float) -> np.ndarray:
    if full == WHITE_8_BIT:
        return values.astype(np.uint8, copy=False)
    if full == WHITE_16_BIT:  # the high byte, as Pillow takes it
        return (values >> 8).astype(np.uint8)
    return np.rint(values * (WHITE_8_BIT / full)).astype(np.uint8)


def _as_floats(values: np.ndarray, full: float) -> np.ndarray:
    return values.astype(np.float64) / full


def _finished(pixels: np.ndarray, resize: int | None) -> np.ndarray:
    """Floats at the final size, as grey if the three channels are equal.

    Bytes are resized before they are converted, which saves memory on a photograph.
    """
    height, width = pixels.shape[:2]
    size = fit(width, height, resize) if resize else (width, height)
    if pixels.dtype == np.uint8:
        pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BOX)) / 255
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    return resized(pixels, *size)
