"""The layout of the window.

From top to bottom: a header with the status, the speed and the noise's σ; the scene's panels; a
row of cards, each with the curve of one measurement over the steps; and a footer for hints.
All lengths are in screen pixels.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pygame
from pygame import Rect, Surface

from embryo.viewer.drawing import Panel, fitted, render
from embryo.viewer.text import FAINT, LARGE, NORMAL, SMALL, Colour, TextWriter

Curve = list[tuple[int, float]]
"""A measurement's history, as (step, value)."""
Curves = dict[str, Curve]

_BACKGROUND = 30, 34, 41
_CARD = 43, 49, 59
_ORANGE = 255, 170, 80
_BLUE = 110, 190, 255
_CURVE_COLOURS = _ORANGE, _BLUE

_GAP = 10
_LINE_HEIGHT = 20
_HEADER_HEIGHT = 30
_FOOTER_HEIGHT = 24

# With more panels than this, the main one gets its own column. Equal sizes would make it too small.
_MOST_EQUAL_PANELS = 4
_MAIN_PANEL_SHARE = 0.5  # of the width, at most
_MAIN_PANEL_MIN_WIDTH = 100
# A narrow panel gets a small, abbreviated title, and a very narrow one only its first word.
_NARROW = 110
_VERY_NARROW = 62
_NARROW_TITLE_HEIGHT = 13
_NARROW_GAP = 4

# The curves get this share of the height: enough for their labels, and the rest for the pictures.
_CURVES_SHARE = 0.2
_CURVES_HEIGHTS = 64, 170  # least and most
_MOST_CURVE_POINTS = 600  # about one to a pixel of a card's width
_LOG_RANGE = 1e-12, 1e12  # a log scale has no place for 0 or infinity
_AXIS_LABEL_WIDTH = 50
_STEP_LABEL_WIDTH = 80

_HELP_WIDTH = 470
_HELP_ROW_HEIGHT = 22
_HELP_KEY_WIDTH = 120
_HELP_MEANING_WIDTH = 315


class Dashboard:
    """Paints the window.

    Attributes:
        places: Where the panels that show the organism's pixels (all but charts) were last painted.
            The window maps the mouse to a pixel through them.
    """

    def __init__(self) -> None:
        self.places: list[Rect] = []
        self._text = TextWriter()

    def paint(
        self,
        screen: Surface,
        panels: list[Panel],
        curves: Curves,
        *,
        status: str,
        controls: str,
        footer: str,
    ) -> None:
        """Paint the whole window. The first of the panels is the main one."""
        self.places = []
        screen.fill(_BACKGROUND)
        inner = screen.get_rect().inflate(-2 * _GAP, -2 * _GAP)
        self._paint_header(screen, inner, status, controls)
        self._text.write(screen, footer, (inner.x, inner.bottom - 15), inner.w)

        width = inner.w + _GAP  # every column ends in a gap; the last gap is the window's margin
        curves_height = int(np.clip(inner.h * _CURVES_SHARE, *_CURVES_HEIGHTS))
        curves_top = inner.bottom - _FOOTER_HEIGHT - curves_height
        panels_top = inner.y + _HEADER_HEIGHT
        curves_area = Rect(inner.x, curves_top, width, curves_height)
        panels_area = Rect(inner.x, panels_top, width, curves_top - panels_top)
        self._paint_curves(screen, curves_area, curves)
        self._paint_panels(screen, panels_area, panels)

    def paint_help(self, screen: Surface, keys: Sequence[tuple[str, str]]) -> None:
        """Lay a list of (key, meaning) over the middle of the window."""
        card = Rect(0, 0, _HELP_WIDTH, len(keys) * _HELP_ROW_HEIGHT + 2 * _LINE_HEIGHT)
        card.center = screen.get_rect().center
        pygame.draw.rect(screen, _CARD, card, border_radius=8)
        pygame.draw.rect(screen, FAINT, card, width=1, border_radius=8)
        keys_right = card.x + _GAP + _HELP_KEY_WIDTH
        meanings_left = keys_right + 16
        write = self._text.write
        for row, (key, meaning) in enumerate(keys):
            y = card.y + _LINE_HEIGHT + row * _HELP_ROW_HEIGHT
            write(screen, key, (keys_right, y), _HELP_KEY_WIDTH, colour=_ORANGE, right=True)
            write(screen, meaning, (meanings_left, y), _HELP_MEANING_WIDTH)

    def _paint_header(self, screen: Surface, area: Rect, status: str, controls: str) -> None:
        covered = self._text.write(screen, status, area.topleft, area.w, LARGE)
        corner = area.right, area.y + LARGE - NORMAL  # on the status's baseline
        room = area.w - covered.w - 2 * _GAP
        self._text.write(screen, controls, corner, room, colour=FAINT, right=True)

    def _paint_panels(self, screen: Surface, area: Rect, panels: list[Panel]) -> None:
        aspect = panels[-1].size[0] / panels[-1].size[1]
        if len(panels) > _MOST_EQUAL_PANELS:
            width_at_full_height = (area.h - _LINE_HEIGHT - _GAP) * aspect + _GAP
            width = int(min(area.w * _MAIN_PANEL_SHARE, width_at_full_height))
            width = max(width, _MAIN_PANEL_MIN_WIDTH)
            self._paint_panel(screen, Rect(area.topleft, (width, area.h)), panels[0])
            area = Rect(area.x + width, area.y, area.w - width, area.h)
            panels = panels[1:]
        columns = _best_columns(area, len(panels), aspect)
        rows = math.ceil(len(panels) / columns)
        for slot, panel in zip(_divide(area, columns, rows), panels, strict=False):
            self._paint_panel(screen, slot, panel)

    def _paint_panel(self, screen: Surface, slot: Rect, panel: Panel) -> None:
        narrow = slot.w < _NARROW
        title_height = _NARROW_TITLE_HEIGHT if narrow else _LINE_HEIGHT
        gap = _NARROW_GAP if narrow else _GAP
        title = _abbreviated(panel.title, slot.w)
        self._text.write(screen, title, slot.topleft, slot.w - gap, SMALL if narrow else NORMAL)

        size = fitted(panel, max(slot.w - gap, 1), max(slot.h - title_height - gap, 1))
        pixels = render(panel, size).convert("RGB").tobytes()
        picture = pygame.image.frombuffer(pixels, size, "RGB")
        place = screen.blit(picture, (slot.x, slot.y + title_height))
        pygame.draw.rect(screen, FAINT, place.inflate(2, 2), width=1)
        if not panel.chart:
            self.places.append(place)

    def _paint_curves(self, screen: Surface, area: Rect, curves: Curves) -> None:
        slots = _divide(area, columns=len(curves), rows=1)
        for slot, name, colour in zip(slots, curves, _CURVE_COLOURS, strict=False):
            card = Rect(slot.topleft, (slot.w - _GAP, slot.h))
            self._paint_curve(screen, card, name, curves[name], colour)

    def _paint_curve(
        self, screen: Surface, card: Rect, name: str, curve: Curve, colour: Colour
    ) -> None:
        """The curve, scaled to fill its card. An error gets a log scale."""
        pygame.draw.rect(screen, _CARD, card, border_radius=4)
        title = f"{name} {_formatted(curve[-1][1])}"
        self._text.write(screen, title, (card.x + 8, card.y + 3), card.w, colour=colour)

        # The margins hold the title above, and the axes' labels to the left and below.
        plot = Rect(card.x + 56, card.y + 28, card.w - 66, card.h - 44)
        stride = len(curve) // _MOST_CURVE_POINTS + 1
        steps, values = np.array([*curve[::stride], curve[-1]]).T
        heights = np.nan_to_num(values)
        if "error" in name:
            heights = np.log10(heights.clip(*_LOG_RANGE))
        xs = plot.x + plot.w * (steps - steps[0]) / (np.ptp(steps) or 1)
        ys = plot.bottom - plot.h * (heights - heights.min()) / (np.ptp(heights) or 1)
        pygame.draw.aalines(screen, colour, False, np.column_stack([xs, ys]).tolist())
        self._label_axes(screen, plot, steps, values)

    def _label_axes(
        self, screen: Surface, plot: Rect, steps: np.ndarray, values: np.ndarray
    ) -> None:
        """Write the values at both ends of each axis."""

        def label(text: str, x: int, y: int, room: int, right: bool) -> None:
            self._text.write(screen, text, (x, y), room, SMALL, FAINT, right)

        beside = plot.x - 5
        below = plot.bottom + 2
        half_a_label = 7
        for value, y in (values.max(), plot.top), (values.min(), plot.bottom):
            label(_formatted(value), beside, y - half_a_label, _AXIS_LABEL_WIDTH, right=True)
        label(f"{steps[0]:.0f}", plot.left, below, _AXIS_LABEL_WIDTH, right=False)
        label(f"step {steps[-1]:.0f}", plot.right, below, _STEP_LABEL_WIDTH, right=True)


def _best_columns(area: Rect, count: int, aspect: float) -> int:
    """The number of columns that makes `count` pictures largest. `aspect` is width / height."""

    def picture_width(columns: int) -> float:
        rows = math.ceil(count / columns)
        return min(area.w / columns - _GAP, (area.h / rows - _LINE_HEIGHT - _GAP) * aspect)

    return max(range(1, count + 1), key=picture_width)


def _divide(area: Rect, columns: int, rows: int) -> list[Rect]:
    """Equal slots, row by row."""
    width = area.w // columns
    height = area.h // rows
    return [
        Rect(area.x + column * width, area.y + row * height, width, height)
        for row, column in itertools.product(range(rows), range(columns))
    ]


def _abbreviated(title: str, width: int) -> str:
    if width < _NARROW:
        title = title.replace("state ", "s").replace("chemical ", "c")
    if width < _VERY_NARROW:
        title = title.split()[0].replace("difference", "diff")
    return title


def _formatted(value: float) -> str:
    """A value from 100 up to 1e7 as a whole number, and any other to three significant digits."""
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:.3g}"
