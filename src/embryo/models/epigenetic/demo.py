"""`data: demo`: a small data set that needs no download."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.formats.datasets import Dataset, Images

_SIDE, _FINE = 16, 4  # pixels; samples to a pixel


def demo_dataset() -> Dataset:
    """The ten digits of a font, bent at random: 2,000 to train on and 1,000 to test."""
    rng, side = np.random.default_rng(0), _SIDE * _FINE
    glyphs = [[_glyph(str(digit), stroke) for stroke in (0, 1, 2)] for digit in range(10)]
    labels, pixels = np.arange(3000) % 10, np.empty((3000, _SIDE, _SIDE), np.uint8)
    for i, label in enumerate(labels):
        matrix = np.eye(2) + rng.normal(0, 0.14, (2, 2))
        offset = side / 2 - matrix.sum(1) * side / 2 + rng.normal(0, 0.04 * side, 2)
        warp = np.column_stack([matrix, offset]).ravel().tolist()
        bent = glyphs[label][rng.integers(3)].transform((side, side), Image.Transform.AFFINE, warp)
        pixels[i] = np.asarray(bent.reduce(_FINE))
    return Dataset(Images(pixels[:2000], labels[:2000]), Images(pixels[2000:], labels[2000:]))


def _glyph(text: str, stroke: int) -> Image.Image:
    side = _SIDE * _FINE
    image, font = Image.new("L", (side, side)), ImageFont.load_default(0.9 * side)
    ImageDraw.Draw(image).text((side / 2, side / 2), text, 255, font, "mm", stroke_width=stroke)
    return image
