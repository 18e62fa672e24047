"""What a classifier has learnt, and where it fails."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.layout import patch_indices
from embryo.viewer.drawing import INK, Panel, fitted, font, render

_SIDE, _EDGE = 480, 40  # pixels
_MOST = 10  # classes with receptive fields shown


def receptive_fields(body: Body) -> Panel:
    """For each class, the input weights of the hidden neurons that weigh most."""
    network, (page, pen) = body.network(), _page()
    rows = min(len(network.classes), _MOST)
    pitch = (_SIDE - _EDGE) // max(rows, 4)
    strength = np.linalg.norm(network.w1, axis=2) * abs(network.w2).sum(1)
    for k in range(rows):
        pen.text((_EDGE / 2, (k + 0.5) * pitch), str(network.classes[k]), INK, font(18), "mm")
        for i, unit in enumerate(np.argsort(-strength[k])[: max(rows, 4)]):
            field = np.atleast_3d(_shaped(network.w1[k, unit], body.config.shape)).mean(2)
            panel = Panel.signed("", field)
            page.paste(
                render(panel, fitted(panel, pitch - 3, pitch - 3)), (_EDGE + i * pitch, k * pitch)
            )
    return _chart("strongest receptive fields, by class", page)


def confusion(
    classes: Sequence[int], images: Images, margins: np.ndarray, rivals: np.ndarray
) -> Panel:
    own = (images.labels[:, None] == classes).argmax(1)
    counts, (page, pen) = np.zeros((len(classes), len(classes)), int), _page()
    np.add.at(counts, (own, np.where(margins > 0, own, rivals)), 1)
    pitch = (_SIDE - _EDGE) / len(classes)
    shades = np.log1p(counts) / np.log1p(counts.max()) * (1 - 2 * np.eye(len(classes)))
    page.paste(render(Panel("", shades, 1.6), (_SIDE - _EDGE, _SIDE - _EDGE)), (_EDGE, _EDGE))
    for i, label in enumerate(classes if pitch >= 20 else ()):
        letters, middle = font(int(min(pitch / 3, 22))), _EDGE + (i + 0.5) * pitch
        for place in (middle, _EDGE / 2), (_EDGE / 2, middle):
            pen.text(place, str(label), INK, letters, "mm")
        for j in np.flatnonzero(counts[i]):
            pen.text((_EDGE + (j + 0.5) * pitch, middle), str(counts[i, j]), INK, letters, "mm")
    return _chart(f"true (rows) against answered, {len(own):,} tests", page)


def worst_mistakes(
    classes: Sequence[int], images: Images, margins: np.ndarray, rivals: np.ndarray
) -> Panel:
    (page, pen), pitch = _page(), _SIDE // 4
    for place, i in enumerate(i for i in np.argsort(margins)[:16] if margins[i] <= 0):
        x, y, image = place % 4 * pitch, place // 4 * pitch, images.pixels[i]
        panel = Panel("", _shaped(image.ravel(), image.shape) / 255)
        page.paste(render(panel, fitted(panel, pitch - 28, pitch - 28)), (x + 14, y + 4))
        caption = f"{images.labels[i]} → {classes[rivals[i]]}"
        pen.text((x + pitch / 2, y + pitch - 12), caption, INK, font(17), "mm")
    return _chart("worst mistakes, true → answered", page)


def _shaped(numbers: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    rgb = len(shape) == 3 and shape[2] == 3
    return numbers.reshape(shape) if rgb else np.append(numbers, 0)[patch_indices(shape)]


def _page() -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("RGB", (_SIDE, _SIDE), "white")
    return page, ImageDraw.Draw(page)


def _chart(title: str, page: Image.Image) -> Panel:
    return Panel(title, np.asarray(page), chart=True)
