"""Pictures as arrays: their two layouts, resizing, and conversion to images.

A *picture* is (y, x) for grey or (y, x, 3) for RGB. The same numbers as *colours* are
(channel, cell), with the cells row by row. Both run from 0 (black) to 1 (white).
"""

import io

import numpy as np
from PIL import Image

USUAL_SIDE = 256
"""Small pictures are enlarged to about this many pixels a side, so that their cells can be seen."""


def as_picture(colours: np.ndarray, width: int) -> np.ndarray:
    """From (channel, cell) to (y, x) or (y, x, 3)."""
    channels = colours.reshape(len(colours), -1, width)  # (channel, y, x)
    return channels[0] if len(channels) == 1 else np.moveaxis(channels, 0, -1)


def as_colours(picture: np.ndarray) -> np.ndarray:
    """From (y, x) or (y, x, 3) to (channel, cell)."""
    return np.ascontiguousarray(picture.reshape(picture.shape[0] * picture.shape[1], -1).T)


def to_image(picture: np.ndarray) -> Image.Image:
    """An 8-bit image of a picture. Floats are clipped to 0 to 1, and bytes are kept as they are."""
    if picture.dtype == np.uint8:
        return Image.fromarray(picture)
    levels = np.fmin(np.fmax(picture, 0), 1)  # NaN counts as black
    levels *= 255
    return Image.fromarray(np.rint(levels, out=levels).astype(np.uint8))


def as_png(picture: np.ndarray) -> bytes:
    """The content of a PNG file of the picture, enlarged if it is small."""
    image = to_image(picture)
    scale = max(USUAL_SIDE // max(image.size), 1)
    image = image.resize((scale * image.width, scale * image.height), Image.Resampling.NEAREST)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def fit(width: int, height: int, side: int) -> tuple[int, int]:
    """The width and height, scaled alike so that the longer is `side`."""
    scale = side / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """The picture at another size. Each new pixel is the mean of those that it covers."""
    if picture.shape[:2] == (height, width):
        return picture
    if picture.ndim == 3:
        return np.dstack([resized(plane, width, height) for plane in np.moveaxis(picture, 2, 0)])
    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.BOX), float).clip(0, 1)
