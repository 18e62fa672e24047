"""Draws the example targets in this folder: python targets/draw.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SAMPLES = 8  # per pixel and axis, for smooth edges
WHITE, BLACK, YELLOW = (1, 1, 1), (0, 0, 0), (1, 0.8, 0.1)
RED, BLUE = (0.8, 0.06, 0.18), (0, 0.13, 0.41)


def draw(name, shade, width=32, height=32, samples=SAMPLES):
    """`shade(x, y)` gives grey or RGB from 0 to 1, at pixel coordinates from the centre."""
    y, x = (np.indices((height * samples, width * samples)) + 0.5) / samples
    fine = np.asarray(shade(x - width / 2, y - height / 2), float)
    pixels = fine.reshape(height, samples, width, samples, *fine.shape[2:]).mean((1, 3))
    Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).save(Path(__file__).parent / name)


def bands(degrees):
    """Black and white halves, whose boundary lies at this angle to the horizontal."""
    return lambda x, y: x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees)) > 0


def cross(x, y):
    return (np.minimum(abs(x), abs(y)) < 3) & (np.maximum(abs(x), abs(y)) < 10)


def tricolour(x, y):
    return np.array([[0, 0.33, 0.64], [1, 1, 1], [0.94, 0.25, 0.21]])[np.digitize(x, [-6, 6])]


def text(words, size):
    def shade(x, y):
        image, font = Image.new("L", x.shape[::-1], 255), ImageFont.load_default(size * SAMPLES)
        middle = image.width / 2, image.height / 2
        ImageDraw.Draw(image).text(middle, words, 0, font, "mm", stroke_width=size * SAMPLES // 40)
        return np.asarray(image) / 255

    return shade


def paint(ground, *layers):
    """Later (mask, colour) layers cover earlier ones."""
    picture = np.array(ground)
    for mask, colour in layers:
        picture = np.where(mask[..., None], colour, picture)
    return picture


def nordic(x, y):
    distance = np.minimum(abs(x + 6), abs(y))
    return paint(RED, (distance < 4, WHITE), (distance < 2, BLUE))


def union(x, y):
    upright, slanted = np.minimum(abs(x), abs(y)), abs(abs(x) / 2 - abs(y))
    return paint(
        BLUE, (slanted < 3, WHITE), (slanted < 1, RED), (upright < 5, WHITE), (upright < 3, RED)
    )


def smiley(x, y):
    radius, eyes = np.hypot(x, y), np.hypot(abs(x) - 7, (y + 6) / 1.5) < 2.5
    mouth = (abs(radius - 13) < 1.2) & (y > 5)
    return paint(WHITE, (radius < 22, BLACK), (radius < 20.5, YELLOW), (eyes | mouth, BLACK))


def house(x, y):
    walls, roof = (abs(x) < 11) & (abs(y - 6) < 9), (y < -2) & (abs(x) - y < 15)
    window, door = np.maximum(abs(x - 5), abs(y - 4)) < 3, (abs(x + 4) < 2.5) & (abs(y - 10) < 5)
    return paint(WHITE, (walls, YELLOW), (roof, RED), (window, BLUE), (door, BLACK))


def town(x, y):
    """Flat colours with fine details: outlines, a fence, specks and small print."""
    rng, image = np.random.default_rng(1), Image.new("RGB", x.shape[::-1], (135, 200, 235))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 700, 1000, 1000), (70, 160, 70))
    pen.ellipse((760, 60, 920, 220), (255, 220, 40))
    for left, top in zip(range(20, 1000, 140), rng.integers(250, 550, 7).tolist(), strict=True):
        pen.rectangle((left, top, left + 115, 700), tuple(rng.integers(60, 230, 3)), "black", 2)
        pen.polygon([left - 8, top, left + 57, top - 60, left + 123, top], "brown", "black")
        for row in range(top + 20, 670, 40):
            for column in range(left + 12, left + 100, 34):
                pen.rectangle((column, row, column + 20, row + 24), "lightyellow", "black")
    for post in range(0, 1000, 18):
        pen.line((post, 760, post, 830), "white", 4)
    pen.line((0, 790, 1000, 790), "white", 3)
    for left, top in rng.integers([0, 850], 1000, (150, 2)).tolist():
        pen.ellipse((left, top, left + 7, top + 7), tuple(rng.integers(0, 255, 3)))
    pen.text((30, 30), "Grown from one cell", "black", ImageFont.load_default(48))
    pen.text((30, 100), "by ellipses, one gene after another", "navy", ImageFont.load_default(16))
    return np.asarray(image) / 255


def colour_wheel(x, y):
    return (1 + np.cos(np.arctan2(y, x)[..., None] + [0, 2.1, 4.2])) / 2


def blocks(size, seed):
    bits = np.random.default_rng(seed).random((64, 64)) < 0.5
    return lambda x, y: bits[(y // size[1]).astype(int), (x // size[0]).astype(int)]


if __name__ == "__main__":
    for angle in 90, 45, 30:
        draw(f"two-bands-{angle}.pgm", bands(angle))
    draw("two-bands-inverted.pgm", bands(270))
    draw("disc.pgm", lambda x, y: np.hypot(x, y) < 10)
    draw("ring.pgm", lambda x, y: abs(np.hypot(x, y) - 9) < 3)
    draw("swiss-cross.pgm", cross)
    draw("french-flag.png", tricolour, 36, 24)
    draw("swiss-cross-256.png", lambda x, y: cross(x / 8, y / 8), 256, 256)
    draw("bands-33.pgm", lambda x, y: x < -1.5, 33, 33)
    draw("triangle-33.pgm", lambda x, y: np.round(x) > np.round(y), 33, 33)
    draw("chess-64.pgm", lambda x, y: (x // 16 + y // 16) % 2, 64, 64)
    for letter in "ABCDEFGHIJKLMNOP":
        draw(f"letters/letter-{letter}.png", text(letter, 30))

    draw("large/town.png", town, 1000, 1000, samples=1)

    draw("suite/nordic.png", nordic, 44, 32)
    draw("suite/sun.png", lambda x, y: paint(WHITE, (np.hypot(x, y) < 9.6, RED)), 48, 32)
    draw("suite/word.png", text("evo devo", 15), 64, 20)
    draw("suite/rings.png", lambda x, y: np.hypot(x, y) % 10 < 5, 48, 48)
    draw("suite/stripes.png", lambda x, y: (x + y) % 12 < 6, 40, 40)
    draw("suite/chess.png", lambda x, y: (x // 4 + y // 4) % 2)
    draw(
        "suite/flower.png",
        lambda x, y: np.hypot(x, y) < 11 + 6 * np.cos(5 * np.arctan2(x, y)),
        40,
        40,
    )
    draw("suite/smiley.png", smiley, 48, 48)
    draw("suite/wheel.png", colour_wheel, 24, 24)

    draw("held-out/union.png", union, 60, 30)
    draw("held-out/ampersand.png", text("&", 34), 28, 40)
    draw(
        "held-out/spiral.png",
        lambda x, y: np.sin(np.hypot(x, y) / 2 + np.arctan2(y, x)) > 0,
        96,
        96,
    )
    draw("held-out/code.png", blocks((2, 2), 1), 42, 42)
    draw("held-out/barcode.png", blocks((64, 2), 2), 16, 64)
    draw("held-out/house.png", house, 36, 36)
