"""Draws the example targets in this folder: python targets/draw.py"""

from pathlib import Path

import numpy as np
from PIL import Image

SAMPLES = 8  # per pixel and axis, for smooth edges


def draw(name, shade, width=32, height=32):
    """`shade(x, y)` gives grey or RGB from 0 to 1, at pixel coordinates from the centre."""
    y, x = (np.indices((height * SAMPLES, width * SAMPLES)) + 0.5) / SAMPLES
    fine = np.asarray(shade(x - width / 2, y - height / 2), float)
    pixels = fine.reshape(height, SAMPLES, width, SAMPLES, *fine.shape[2:]).mean((1, 3))
    Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).save(Path(__file__).parent / name)


def bands(degrees):
    """Black and white halves, whose boundary lies at this angle to the horizontal."""
    return lambda x, y: x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees)) > 0


def cross(x, y):
    return (np.minimum(abs(x), abs(y)) < 3) & (np.maximum(abs(x), abs(y)) < 10)


def tricolour(x, y):
    return np.array([[0, 0.33, 0.64], [1, 1, 1], [0.94, 0.25, 0.21]])[np.digitize(x, [-6, 6])]


if __name__ == "__main__":
    for angle in 90, 45, 30:
        draw(f"two-bands-{angle}.pgm", bands(angle))
    draw("two-bands-inverted.pgm", bands(270))
    draw("disc.pgm", lambda x, y: np.hypot(x, y) < 10)
    draw("swiss-cross.pgm", cross)
    draw("french-flag.png", tricolour, 36, 24)
