"""Paints the window."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
import pygame
from pygame import Rect, Surface

from embryo.viewer.drawing import FONT, Panel, fitted, render

Curves = dict[str, list[tuple[int, float]]]
_GROUND, _CARD, _TEXT, _FAINT = (30, 34, 41), (43, 49, 59), (232, 236, 241), (150, 160, 174)
_LINES = (255, 170, 80), (110, 190, 255)
_GAP, _LINE = 10, 20  # pixels
_SMALL, _NORMAL, _LARGE = 10, 13, 16  # font sizes


class Dashboard:
    """`places` has where each of the body's own pictures was last painted."""

    def __init__(self) -> None:
        self.places: list[Rect] = []
        self._font = functools.cache(lambda size: pygame.font.Font(FONT, size))
        self._label = functools.lru_cache(2048)(self._letters)

    def paint(
        self, screen: Surface, panels: list[Panel], curves: Curves, lines: tuple[str, str, str]
    ) -> None:
        """`lines` are the status, the state of the controls, and the foot."""
        self._screen, self.places = screen, []
        screen.fill(_GROUND)
        inner = screen.get_rect().inflate(-2 * _GAP, -2 * _GAP)
        status = self._write(lines[0], inner.topleft, inner.w, _LARGE)
        self._write(
            lines[1], (inner.right, inner.y + 3), inner.w - status.w - 20, colour=_FAINT, right=True
        )
        self._write(lines[2], (inner.x, inner.bottom - 15), inner.w)
        height = int(np.clip(inner.h * 0.2, 64, 170))
        strip = Rect(inner.x, inner.bottom - _LINE - 4 - height, inner.w + _GAP, height)
        for cell, name, colour in zip(_cut(strip, len(curves), 1), curves, _LINES, strict=False):
            self._curve(cell.inflate(-_GAP, 0).move(-_GAP // 2, 0), name, curves[name], colour)
        self._panels(Rect(inner.x, inner.y + 30, inner.w + _GAP, strip.y - inner.y - 30), panels)

    def explain(self, keys: Sequence[tuple[str, str]]) -> None:
        card = Rect(0, 0, 470, len(keys) * (_LINE + 2) + 2 * _LINE)
        card.center = self._screen.get_rect().center
        pygame.draw.rect(self._screen, _CARD, card, border_radius=8)
        pygame.draw.rect(self._screen, _FAINT, card, 1, border_radius=8)
        for y, (key, meaning) in zip(itertools.count(card.y + _LINE, _LINE + 2), keys):
            self._write(key, (card.x + 130, y), 120, colour=_LINES[0], right=True)
            self._write(meaning, (card.x + 146, y), 315)

    def _panels(self, area: Rect, panels: list[Panel]) -> None:
        aspect = panels[-1].size[0] / panels[-1].size[1]
        if len(panels) > 4:  # the first gets a place of honour
            width = int(min(area.w * 0.5, (area.h - _LINE - _GAP) * aspect + _GAP))
            width = max(width, 100)
            self._panel(Rect(area.topleft, (width, area.h)), panels[0])
            area, panels = Rect(area.x + width, area.y, area.w - width, area.h), panels[1:]

        def side(columns: int) -> float:
            rows = math.ceil(len(panels) / columns)
            return min(area.w / columns - _GAP, (area.h / rows - _LINE - _GAP) * aspect)

        columns = max(range(1, len(panels) + 1), key=side)
        for cell, panel in zip(
            _cut(area, columns, math.ceil(len(panels) / columns)), panels, strict=False
        ):
            self._panel(cell, panel)

    def _panel(self, cell: Rect, panel: Panel) -> None:
        cramped = cell.w < 110
        caption, gap = (13, 4) if cramped else (_LINE, _GAP)
        title = (
            panel.title.replace("state ", "s").replace("chemical ", "c") if cramped else panel.title
        )
        title = title.split()[0].replace("erence", "") if cell.w < 62 else title
        self._write(title, cell.topleft, cell.w - gap, _SMALL if cramped else _NORMAL)
        size = fitted(panel, max(cell.w - gap, 1), max(cell.h - caption - gap, 1))
        pixels = render(panel, size).convert("RGB").tobytes()
        place = self._screen.blit(
            pygame.image.frombuffer(pixels, size, "RGB"), (cell.x, cell.y + caption)
        )
        pygame.draw.rect(self._screen, _FAINT, place.inflate(2, 2), 1)
        if not panel.chart:
            self.places.append(place)

    def _curve(
        self, card: Rect, name: str, points: list[tuple[int, float]], colour: tuple[int, int, int]
    ) -> None:
        pygame.draw.rect(self._screen, _CARD, card, border_radius=4)
        self._write(
            f"{name} {_number(points[-1][1])}", (card.x + 8, card.y + 3), card.w, colour=colour
        )
        plot = Rect(card.x + 56, card.y + 28, card.w - 66, card.h - 44)
        steps, values = np.array([*points[:: len(points) // 600 + 1], points[-1]]).T
        heights = np.log10(np.nan_to_num(values).clip(1e-12, 1e12)) if "error" in name else values
        heights = np.nan_to_num(heights)
        xs = plot.x + plot.w * (steps - steps[0]) / (np.ptp(steps) or 1)
        ys = plot.bottom - plot.h * (heights - heights.min()) / (np.ptp(heights) or 1)
        pygame.draw.aalines(self._screen, colour, False, np.column_stack([xs, ys]).tolist())
        for value, y in (values.max(), plot.y), (values.min(), plot.bottom):
            self._write(_number(value), (plot.x - 5, y - 7), 50, _SMALL, _FAINT, right=True)
        self._write(f"{steps[0]:.0f}", (plot.x, plot.bottom + 2), 50, _SMALL, _FAINT)
        self._write(
            f"step {steps[-1]:.0f}", (plot.right, plot.bottom + 2), 80, _SMALL, _FAINT, right=True
        )

    def _write(
        self,
        text: str,
        corner: tuple[int, int],
        room: int,
        size: int = _NORMAL,
        colour: tuple[int, int, int] = _TEXT,
        right: bool = False,
    ) -> Rect:
        label = self._label(text, room, size, colour)
        return self._screen.blit(label, (corner[0] - right * label.get_width(), corner[1]))

    def _letters(self, text: str, room: int, size: int, colour: tuple[int, int, int]) -> Surface:
        """Smaller if it would not fit, and then cut short."""
        while self._font(size).size(text)[0] > room and len(text) > 1:
            size, text = (size - 1, text) if size > _SMALL else (size, text[:-2] + "…")
        return self._font(size).render(text, True, colour)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:.3g}"


def _cut(area: Rect, columns: int, rows: int) -> list[Rect]:
    width, height = area.w // columns, area.h // rows
    places = itertools.product(range(rows), range(columns))
    return [Rect(area.x + x * width, area.y + y * height, width, height) for y, x in places]
