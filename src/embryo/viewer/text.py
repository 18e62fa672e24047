"""Text in the window, shrunk or shortened to fit the room that it has."""

import functools

import pygame
from pygame import Rect, Surface

from embryo.viewer.drawing import FONT

Colour = tuple[int, int, int]
BRIGHT = 232, 236, 241
FAINT = 150, 160, 174

# Font sizes. Text shrinks to SMALL at most, to stay legible.
SMALL = 10
NORMAL = 13
LARGE = 16

# Rendered labels to keep. Most come again in the next frame, but changing numbers never do.
_CACHED_LABELS = 2048


class TextWriter:
    """Writes single lines of text. Its fonts are valid only until `pygame.quit`."""

    def __init__(self) -> None:
        self._font = functools.cache(lambda size: pygame.font.Font(FONT, size))
        self._cached_label = functools.lru_cache(_CACHED_LABELS)(self._label)

    def write(
        self,
        screen: Surface,
        text: str,
        corner: tuple[int, int],
        room: int,
        size: int = NORMAL,
        colour: Colour = BRIGHT,
        right: bool = False,
    ) -> Rect:
        """Write at most `room` pixels wide, and return the area covered.

        `corner` is the top left of the text, or with `right` its top right.
        """
        label = self._cached_label(text, room, size, colour)
        x, y = corner
        if right:
            x -= label.get_width()
        return screen.blit(label, (x, y))

    def _label(self, text: str, room: int, size: int, colour: Colour) -> Surface:
        while self._font(size).size(text)[0] > room and len(text) > 1:
            if size > SMALL:
                size -= 1
            else:
                text = text[:-2] + "…"
        return self._font(size).render(text, True, colour)
