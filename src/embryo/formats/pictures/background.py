"""The background: the colour that lies under a picture's transparency."""

import re
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from embryo.errors import InputError, short_repr

Colour = tuple[float, float, float]
WHITE: Colour = (1.0, 1.0, 1.0)

# A pixel vanishes if no channel differs from the background by this much: 20 levels of 255.
_LEAST_CONTRAST = 0.08
# If less than this share of the shape is visible, only stray pixels show.
_LEAST_VISIBLE_SHARE = 0.001
# Less transparency than this, such as rounded corners, does not draw a shape.
_LEAST_TRANSPARENT_SHARE = 0.05
# The default background must leave half of the shape, or half of its outline.
_ENOUGH_VISIBLE_SHARE = 0.5


def parse_colour(value: Any, where: object) -> Colour:
    """A name, `#rrggbb` or `rrggbb`, a grey level from 0 to 1, or three such numbers or bytes."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    text = " ".join(map(str, plain)) if isinstance(plain, list | tuple) else str(plain).strip()
    channels = _channels(text)
    if len(channels) != 3 or not all(0 <= channel <= 1 for channel in channels):
        forms = "a colour's name, rrggbb, a grey level from 0 to 1, or red, green and blue"
        cause = f"background must be {forms} (from 0 to 1, or bytes), not {short_repr(value)}"
        raise InputError(cause, where)
    red, green, blue = channels
    return red, green, blue


def flatten(
    pixels: np.ndarray, alpha: np.ndarray, background: Colour | None, where: object
) -> np.ndarray:
    """Lay grey or RGB pixels on the background, as RGB. Refuse if that erases their shape.

    Pixels and alpha are both bytes, or both floats from 0 to 1.
    """
    colour = np.array(WHITE if background is None else background, float)
    rgb = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    if pixels.dtype == np.uint8:
        top = Image.fromarray(np.dstack([rgb, alpha]))
        bottom = Image.new("RGBA", top.size, tuple(round(255 * channel) for channel in colour))
        flat = np.asarray(Image.alpha_composite(bottom, top).convert("RGB"))
        white = 255
    else:
        flat = (rgb * alpha[..., None] + colour * (1 - alpha[..., None])).clip(0, 1)
        white = 1
    margin = white * _LEAST_CONTRAST
    visible = ((flat <= white * colour - margin) | (flat >= white * colour + margin)).any(axis=2)
    shape = alpha >= margin
    example = f"--set background={'black' if colour.mean() > 0.5 else 'white'}"
    if not shape.any():
        raise InputError("the picture is transparent all over: only the background shows", where)
    if _is_erased(shape, visible, chosen=background is not None):
        cause = "the picture's shape vanishes on the background under its transparency"
        raise InputError(f"{cause}; choose another, as in {example}", where)
    return flat


def _is_erased(shape: np.ndarray, visible: np.ndarray, chosen: bool) -> bool:
    """Whether too little of the shape is `visible` against the background.

    `shape` marks the pixels that are not transparent. If the user has `chosen` the background, only
    a shape that all but vanishes counts as erased.
    """
    visible_share = visible[shape].mean()
    if visible_share < _LEAST_VISIBLE_SHARE:
        return True
    if chosen or 1 - shape.mean() < _LEAST_TRANSPARENT_SHARE:
        return False
    return max(visible_share, visible[_outline(shape)].mean()) < _ENOUGH_VISIBLE_SHARE


def _outline(shape: np.ndarray) -> np.ndarray:
    """The pixels of the shape that have a transparent neighbour."""
    padded = np.pad(shape, 1, mode="edge")
    return shape & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def _channels(text: str) -> list[float]:
    """The channels that the text spells, unchecked, with 1 for full. Empty if it is no colour."""
    if re.fullmatch("[0-9a-fA-F]{6}", text):  # before numbers: 808080 is not a grey level
        return _named_channels(f"#{text}")
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,()\[\]]+", text)]
    except ValueError:
        return _named_channels(text.replace(" ", "")) or _named_channels(f"#{text}")
    if len(numbers) == 1:
        return numbers * 3
    if all(number.is_integer() for number in numbers) and max(numbers, default=0) > 1:
        return [number / 255 for number in numbers]
    return numbers


def _named_channels(name: str) -> list[float]:
    try:
        return [channel / 255 for channel in ImageColor.getrgb(name)]
    except ValueError:
        return []
