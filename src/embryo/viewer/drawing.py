"""Turns panels (titled pictures, perhaps with marks on them) into images, for windows and files."""

import functools
import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.pixels import USUAL_SIDE, to_image

# The typeface that the plots use, found without the wait for importing Matplotlib.
_MATPLOTLIB = Path(str(getattr(importlib.util.find_spec("matplotlib"), "origin", ""))).parent
FONT = _MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans.ttf"

PAPER = 216, 222, 230  # neither black nor white, so that a picture's edge shows
INK = 25, 30, 38
OUTLINE = 230, 90, 40  # of cells, and of a panel's loops
DOT = 0, 170, 70

# The colour map of signed values, from blue through white to red. It has an odd number of levels,
# so that 0 has one of its own.
_SIGNED_ANCHORS = np.array(
    [(20, 70, 150), (110, 165, 210), (247, 247, 247), (235, 140, 105), (150, 15, 35)]
)
_SIGNED_PALETTE = np.column_stack(
    [np.interp(np.linspace(0, 4, 255), range(5), channel) for channel in _SIGNED_ANCHORS.T]
)
_ZERO_LEVEL = 127  # the middle of the palette's 255 levels
_LEAST_LIMIT = 0.01  # of a signed panel, so that rounding noise does not show in full colour

_GIF_COLOURS = 256  # in one frame
_MARK_COLOURS = 2  # OUTLINE and DOT

# Lengths, in pixels of the image.
_THINNEST_OUTLINED_CELL = 3  # an outline would hide a smaller cell
_LARGEST_DOT = 4  # so that dots do not hide the picture
_WHOLE_ZOOM_ABOVE = 5  # below it, rounding the zoom down would waste too much room
_LARGEST_SHEET_PANEL = 1024  # keeps a sheet of large pictures quick to write
_GAP = 12
_TITLE_HEIGHT = 24
_TITLE_FONT_SIZE = 14


class Tiles(Protocol):
    """Rectangular cells that cover a picture. Hashable, so that their outlines can be cached."""

    def __hash__(self) -> int: ...

    @property
    def tiles(self) -> np.ndarray:
        """Each cell's x, y, width and height: (cell, 4)."""

    @property
    def owner(self) -> np.ndarray:
        """The index of the cell that each pixel belongs to: (y, x)."""


class Panel(NamedTuple):
    """A picture with a title, and what to draw over it.

    Attributes:
        picture: (y, x) or (y, x, 3), as floats from 0 to 1 or as bytes.
        limit: If not 0, the picture holds signed values, from -limit (blue) to limit (red).
        tiling: Cells to outline.
        dots: Pixels to mark, such as stem cells: (dot, 2), as x and y.
        loops: Lines to draw, such as the edges of events: (loop, point, 2), as x and y.
        chart: Whether the picture is a diagram, whose pixels are not the organism's.
    """

    title: str
    picture: np.ndarray
    limit: float = 0.0
    tiling: Tiles | None = None
    dots: np.ndarray | None = None
    loops: np.ndarray | None = None
    chart: bool = False

    @classmethod
    def signed(cls, title: str, values: np.ndarray) -> Panel:
        """A panel of signed values (y, x), whose title states the largest magnitude."""
        limit = float(max(values.max(), -values.min(), _LEAST_LIMIT))
        return cls(f"{title} ±{limit:.2g}", values, limit)

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return self.picture.shape[1], self.picture.shape[0]

    def size_at(self, scale: int) -> tuple[int, int]:
        """Its width and height when it is enlarged `scale` times."""
        width, height = self.size
        return scale * width, scale * height


def render(
    panel: Panel, size: tuple[int, int], palette: Literal["quick", "best"] | None = None
) -> Image.Image:
    """The panel's picture and marks at this width and height, without its title.

    With a `palette`, the colours are reduced to those that a frame of a GIF can hold.
    """
    zoom = size[0] / panel.size[0]
    outlined = panel.tiling and zoom >= _THINNEST_OUTLINED_CELL
    marked = outlined or panel.dots is not None or panel.loops is not None

    image = _unmarked_image(panel, size[0])
    if marked or panel.limit:
        image = image.convert("RGB")
    if palette and image.mode == "RGB":
        image = _quantized(image.tobytes(), image.size, palette == "quick")
    smooth = panel.chart or (zoom < 1 and size[0] > USUAL_SIDE)
    image = image.resize(size, Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST)

    pen = ImageDraw.Draw(image)
    if outlined:
        pen.bitmap((0, 0), _outlines(panel.tiling, size), OUTLINE)
    if panel.dots is not None:
        pen.point(_dot_pixels(panel.dots, zoom).ravel().tolist(), DOT)
    if panel.loops is not None:
        for loop in (panel.loops + 0.5) * zoom:
            pen.line(loop.ravel().tolist(), OUTLINE)
    return image


def usual_scale(panel: Panel) -> int:
    """How many times a panel is enlarged if the user does not say."""
    return max(USUAL_SIDE // max(panel.size), 1)


def sheet(panels: Sequence[Panel], columns: int, scale: int | None = None) -> Image.Image:
    """One image of the panels in rows, each under its title and fitted to the first one's size."""
    first = panels[0]
    zoom = scale or min(usual_scale(first), _LARGEST_SHEET_PANEL / max(first.size))
    picture_width = max(round(zoom * first.size[0]), 1)
    picture_height = max(round(zoom * first.size[1]), _GAP)
    title_font = font(_TITLE_FONT_SIZE)
    title_width = max(round(title_font.getlength(panel.title)) for panel in panels)
    column_width = max(picture_width, title_width) + _GAP
    row_height = picture_height + _TITLE_HEIGHT + _GAP
    rows = math.ceil(len(panels) / columns)

    page = Image.new("RGB", (_GAP + column_width * columns, _GAP + row_height * rows), PAPER)
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        x = _GAP + column * column_width
        y = _GAP + row * row_height
        ImageDraw.Draw(page).text((x, y), panel.title, INK, title_font)
        size = fitted(panel, picture_width, picture_height)
        page.paste(render(panel, size), (x, y + _TITLE_HEIGHT))
    return page


def fitted(panel: Panel, width: int, height: int) -> tuple[int, int]:
    """The largest size of the panel that fits within this width and height.

    A large zoom is a whole number, so that all cells look alike. A very flat picture is stretched
    until it can be seen.
    """
    zoom = min(width / panel.size[0], height / panel.size[1])
    if zoom > _WHOLE_ZOOM_ABOVE and not panel.chart:
        zoom = int(zoom)
    least_height = min(height, _GAP)
    return max(round(zoom * panel.size[0]), 1), max(round(zoom * panel.size[1]), least_height)


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)


def _unmarked_image(panel: Panel, width: int) -> Image.Image:
    """The panel's picture, thinned out if it is several times as wide as it will be shown."""
    stride = 1 if panel.chart else max(panel.size[0] // width, 1)
    picture = panel.picture[::stride, ::stride]
    if not panel.limit:
        return to_image(picture)
    image = to_image(picture / panel.limit * _ZERO_LEVEL / 255 + _ZERO_LEVEL / 255)
    image.putpalette(_SIGNED_PALETTE.astype(np.uint8).tobytes())
    return image


def _dot_pixels(dots: np.ndarray, zoom: float) -> np.ndarray:
    """The image's pixels in a small square around each dot: (dot, pixel, 2)."""
    side = int(np.clip(zoom, 1, _LARGEST_DOT) + 0.5)
    centres = (dots[:, None] + 0.5) * zoom
    square = np.indices((side, side)).reshape(2, -1).T
    return centres + square - side // 2


@functools.lru_cache(maxsize=1)  # a settled embryo's frames are all alike
def _quantized(pixels: bytes, size: tuple[int, int], quick: bool) -> Image.Image:
    """RGB pixels as an image with a palette, which has room left for the marks."""
    image = Image.frombytes("RGB", size, pixels)
    # The quick octree method merges similar colours even if all would fit, as a grey picture's do.
    # So it is used only when there are too many colours.
    rough = quick and image.getcolors(_GIF_COLOURS) is None
    method = Image.Quantize.FASTOCTREE if rough else Image.Quantize.MEDIANCUT
    return image.quantize(_GIF_COLOURS - _MARK_COLOURS, method)


@functools.lru_cache(maxsize=4)  # a frozen grid has the same outlines in every frame
def _outlines(tiling: Tiles, size: tuple[int, int]) -> Image.Image:
    """A mask of the pixels whose cell differs from that of the pixel above or to the left."""
    image = Image.fromarray(tiling.owner.astype(np.int32)).resize(size, Image.Resampling.NEAREST)
    owner = np.asarray(image)
    edges = np.zeros(owner.shape, bool)
    edges[1:] = owner[1:] != owner[:-1]
    edges[:, 1:] |= owner[:, 1:] != owner[:, :-1]
    return Image.fromarray(edges)
