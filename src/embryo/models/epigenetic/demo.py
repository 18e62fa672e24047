"""`data: demo`: a small data set of digits that needs no download."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.formats.datasets import Dataset, Images

_TRAINING_IMAGES = 2000
_TEST_IMAGES = 1000
_DIGITS = 10
_SIDE = 16  # pixels
_OVERSAMPLING = 4  # digits are drawn this much larger and then reduced, for smooth edges
_CANVAS = _SIDE * _OVERSAMPLING
_FONT_SIZE = 0.9 * _CANVAS
_STROKE_WIDTHS = 0, 1, 2
# Standard deviations of the random affine map. Larger ones make the task harder.
_DISTORTION = 0.14  # of each entry of its matrix
_DISPLACEMENT = 0.04 * _CANVAS


def demo_dataset() -> Dataset:
    """The ten digits of a font, distorted at random. It is the same at every call."""
    rng = np.random.default_rng(0)
    glyphs = [[_glyph(digit, width) for width in _STROKE_WIDTHS] for digit in range(_DIGITS)]
    labels = np.arange(_TRAINING_IMAGES + _TEST_IMAGES) % _DIGITS
    pixels = np.empty((len(labels), _SIDE, _SIDE), np.uint8)
    for i, label in enumerate(labels):
        affine_map = _random_affine_map(rng)
        glyph = glyphs[label][rng.integers(len(_STROKE_WIDTHS))]
        distorted = glyph.transform((_CANVAS, _CANVAS), Image.Transform.AFFINE, affine_map)
        pixels[i] = np.asarray(distorted.reduce(_OVERSAMPLING))
    train = Images(pixels[:_TRAINING_IMAGES], labels[:_TRAINING_IMAGES])
    test = Images(pixels[_TRAINING_IMAGES:], labels[_TRAINING_IMAGES:])
    return Dataset(train, test)


def _random_affine_map(rng: np.random.Generator) -> list[float]:
    """Pillow's six coefficients of a distortion about the centre, and a small displacement."""
    matrix = np.eye(2) + rng.normal(0, _DISTORTION, (2, 2))
    offset = _CANVAS / 2 - matrix.sum(1) * _CANVAS / 2 + rng.normal(0, _DISPLACEMENT, 2)
    return np.column_stack([matrix, offset]).ravel().tolist()


def _glyph(digit: int, stroke_width: int) -> Image.Image:
    image = Image.new("L", (_CANVAS, _CANVAS))
    font = ImageFont.load_default(_FONT_SIZE)
    centre = _CANVAS / 2, _CANVAS / 2
    ImageDraw.Draw(image).text(centre, str(digit), 255, font, "mm", stroke_width=stroke_width)
    return image
