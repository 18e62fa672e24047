"""Conversion from a picture's ICC profile to sRGB.

As in viewers, a profile that is damaged, or made for another kind of picture, is ignored.
"""

import io
import itertools

import numpy as np
from PIL import Image, ImageCms

from embryo.pixels import to_image

# The many sRGB profiles in use differ by rounding, by up to this many levels of 255.
_SRGB_TOLERANCE = 4
_GREYS = np.arange(256, dtype=np.uint8)
_COLOUR_CUBE = np.array([list(itertools.product(_GREYS[::17], repeat=3))])  # (1, 16**3, RGB)
_MODES = {"GRAY": "L", "RGB": "RGB", "CMYK": "CMYK"}


def to_srgb(pixels: np.ndarray, profile: bytes) -> np.ndarray:
    """Grey or RGB pixels, bytes or floats from 0 to 1, in sRGB. Grey stays grey."""
    if pixels.ndim == 2 or (pixels == pixels[..., :1]).all():
        return _grey_to_srgb(pixels, profile)
    transform = _transform(profile, "RGB")
    if transform is None:
        return pixels
    if _is_unchanged(_COLOUR_CUBE, np.asarray(transform.apply(Image.fromarray(_COLOUR_CUBE)))):
        return pixels
    converted = np.asarray(transform.apply(to_image(pixels)))
    return converted if pixels.dtype == np.uint8 else converted / 255


def cmyk_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform(profile, "CMYK") if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


def _grey_to_srgb(pixels: np.ndarray, profile: bytes) -> np.ndarray:
    """Convert greys by a tone curve, so that deep pictures keep more than 256 levels."""
    exact = ImageCms.Flags.NOOPTIMIZE  # the faster way is coarse near black
    transform = _transform(profile, "L", exact) or _transform(profile, "RGB", exact)
    if transform is None:
        return pixels
    ramp = Image.fromarray(_GREYS[None]).convert(transform.input_mode)
    curve = np.asarray(transform.apply(ramp).convert("L"))[0]
    if _is_unchanged(_GREYS, curve):
        return pixels
    if pixels.dtype == np.uint8:
        return curve[pixels]
    return np.interp(pixels, _GREYS / 255, curve / 255)


def _transform(
    profile: bytes, mode: str, flags: ImageCms.Flags = ImageCms.Flags.NONE
) -> ImageCms.ImageCmsTransform | None:
    """From `mode` to sRGB, or None if the profile cannot do that."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if _MODES.get(source.profile.xcolor_space.strip()) != mode:
            return None
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=flags)
    except OSError, TypeError, ValueError, ImageCms.PyCMSError:
        return None


def _is_unchanged(before: np.ndarray, after: np.ndarray) -> bool:
    return np.abs(before.astype(int) - after).max() <= _SRGB_TOLERANCE
