"""Charts of what a classifier has learnt, and where it fails. Lengths are in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.layout import patch_indices
from embryo.viewer.drawing import INK, Panel, fitted, font, render

_SIDE = 480  # of a chart
_LABEL_STRIP = 40  # the room for the classes' labels, along an edge
_PLOT_SIDE = _SIDE - _LABEL_STRIP

_MOST_FIELD_ROWS = 10  # more classes would make the fields too small to see
_FEWEST_FIELD_COLUMNS = 4
_FIELD_GAP = 3

_SMALLEST_LABELLED_CELL = 20  # of the confusion matrix; numbers would not fit in less
_SHADE_LIMIT = 1.6  # shades reach only 1, so they stay pale enough to write on

_MISTAKES_PER_ROW = 4
_CAPTION_STRIP = 24  # below a mistake
_MISTAKE_GAP = 4  # above it


class Answers(NamedTuple):
    """How a classifier does on some images, as from `Network.margins`."""

    images: Images
    margins: np.ndarray  # (image,): above 0 if the answer is right
    rivals: np.ndarray  # (image,): the index of the best wrong class


def receptive_fields(body: Body) -> Panel:
    """The input weights of the strongest hidden neurons, in a row for each of the first classes."""
    network = body.network()
    page, pen = _blank_page()
    rows = min(len(network.classes), _MOST_FIELD_ROWS)
    columns = max(rows, _FEWEST_FIELD_COLUMNS)
    cell = _PLOT_SIDE // columns
    strengths = np.linalg.norm(network.w1, axis=2) * abs(network.w2).sum(1)  # (class, hidden)
    for row in range(rows):
        label_place = _LABEL_STRIP / 2, (row + 0.5) * cell
        pen.text(label_place, str(network.classes[row]), INK, font(18), "mm")
        strongest = np.argsort(-strengths[row])[:columns]
        for column, neuron in enumerate(strongest):
            weights = _as_picture(network.w1[row, neuron], body.config.shape)
            field = Panel.signed("", np.atleast_3d(weights).mean(2))
            _paste(page, field, cell - _FIELD_GAP, (_LABEL_STRIP + column * cell, row * cell))
    return _chart("strongest receptive fields, by class", page)


def confusion(classes: Sequence[int], answers: Answers) -> Panel:
    """The confusion matrix, with right answers in blue and wrong ones in red."""
    true = (answers.images.labels[:, None] == classes).argmax(1)
    answered = np.where(answers.margins > 0, true, answers.rivals)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (true, answered), 1)

    page, pen = _blank_page()
    signs = 1 - 2 * np.eye(len(classes))  # negative, and so blue, on the diagonal
    shades = Panel("", np.log1p(counts) / np.log1p(counts.max()) * signs, _SHADE_LIMIT)
    page.paste(render(shades, (_PLOT_SIDE, _PLOT_SIDE)), (_LABEL_STRIP, _LABEL_STRIP))
    cell = _PLOT_SIDE / len(classes)
    if cell >= _SMALLEST_LABELLED_CELL:
        letters = font(int(min(cell / 3, 22)))
        middles = [_LABEL_STRIP + (i + 0.5) * cell for i in range(len(classes))]
        for row, label in enumerate(classes):
            pen.text((middles[row], _LABEL_STRIP / 2), str(label), INK, letters, "mm")
            pen.text((_LABEL_STRIP / 2, middles[row]), str(label), INK, letters, "mm")
            for column in np.flatnonzero(counts[row]):
                count = str(counts[row, column])
                pen.text((middles[column], middles[row]), count, INK, letters, "mm")
    return _chart(f"true (rows) against answered, {len(true):,} tests", page)


def worst_mistakes(classes: Sequence[int], answers: Answers) -> Panel:
    """The wrongly classified images with the lowest margins."""
    images, margins, rivals = answers
    page, pen = _blank_page()
    cell = _SIDE // _MISTAKES_PER_ROW
    side = cell - _CAPTION_STRIP - _MISTAKE_GAP
    lowest = np.argsort(margins)[: _MISTAKES_PER_ROW**2]
    for place, i in enumerate(lowest[margins[lowest] <= 0]):
        left = place % _MISTAKES_PER_ROW * cell
        top = place // _MISTAKES_PER_ROW * cell
        pixels = images.pixels[i]
        panel = Panel("", _as_picture(pixels.ravel(), pixels.shape) / 255)
        _paste(page, panel, side, (left + (cell - side) // 2, top + _MISTAKE_GAP))
        caption = f"{images.labels[i]} → {classes[rivals[i]]}"
        pen.text((left + cell / 2, top + cell - _CAPTION_STRIP / 2), caption, INK, font(17), "mm")
    return _chart("worst mistakes, true → answered", page)


def _as_picture(numbers: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """One number for each input, as an RGB picture or else as a rectangle filled up with 0."""
    if len(shape) == 3 and shape[2] == 3:
        return numbers.reshape(shape)
    return np.append(numbers, 0)[patch_indices(shape)]  # NONE is -1, so it picks the 0


def _blank_page() -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("RGB", (_SIDE, _SIDE), "white")
    return page, ImageDraw.Draw(page)


def _paste(page: Image.Image, panel: Panel, side: int, corner: tuple[int, int]) -> None:
    """Draw a panel as large as fits a square with this top left corner."""
    page.paste(render(panel, fitted(panel, side, side)), corner)


def _chart(title: str, page: Image.Image) -> Panel:
    return Panel(title, np.asarray(page), chart=True)
