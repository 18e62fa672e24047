"""Pictures as arrays.

A *picture* is (y, x) for grey or (y, x, 3) for RGB. The same numbers as *colours* are
(channel, cell). Both run from 0 (black) to 1 (white).
"""

import io

import numpy as np
from PIL import Image


def as_picture(colours: np.ndarray, width: int) -> np.ndarray:
    planes = colours.reshape(len(colours), -1, width)
    return planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, -1)


def as_colours(picture: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(picture.reshape(picture.shape[0] * picture.shape[1], -1).T)


def to_image(picture: np.ndarray) -> Image.Image:
    if picture.dtype == np.uint8:
        return Image.fromarray(picture)
    levels = np.fmin(np.fmax(picture, 0), 1)  # NaN counts as black
    levels *= 255
    return Image.fromarray(np.rint(levels, out=levels).astype(np.uint8))


def as_png(picture: np.ndarray) -> bytes:
    """Enlarged to some 256 pixels a side."""
    image, file = to_image(picture), io.BytesIO()
    scale = max(256 // max(image.size), 1)
    image.resize((scale * image.width, scale * image.height), Image.Resampling.NEAREST).save(
        file, "PNG"
    )
    return file.getvalue()


def fit(width: int, height: int, side: int) -> tuple[int, int]:
    """The size of the same shape whose longer side is `side`."""
    scale = side / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Each new pixel is the mean of those that it covers."""
    if picture.shape[:2] == (height, width):
        return picture
    if picture.ndim == 3:
        return np.dstack([resized(plane, width, height) for plane in np.moveaxis(picture, 2, 0)])
    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.BOX), float).clip(0, 1)
