"""Panels as images, for the window and for files alike."""

import functools
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.pixels import to_image

# The typeface that the plots use, found without the wait for importing their library.
FONT = Path(str(getattr(importlib.util.find_spec("matplotlib"), "origin", ""))).parent.joinpath(
    "mpl-data/fonts/ttf/DejaVuSans.ttf"
)
PAPER, INK, OUTLINE, STEM = (216, 222, 230), (25, 30, 38), (230, 90, 40), (0, 170, 70)
_DIVERGING = np.array(
    [(20, 70, 150), (110, 165, 210), (247, 247, 247), (235, 140, 105), (150, 15, 35)]
)
_PALETTE = np.column_stack([np.interp(np.linspace(0, 4, 255), range(5), c) for c in _DIVERGING.T])
_GIF_COLOURS = 256  # in one frame
_MARK_COLOURS = 2  # OUTLINE and STEM
_THINNEST_CELL = 3  # pixels; an outline would hide a smaller one
_USUAL_SIDE, _LARGEST_SIDE, _GAP, _CAPTION = 256, 1024, 12, 24  # pixels


class Tiles(Protocol):
    """Rectangular cells that cover a picture."""

    def __hash__(self) -> int: ...

    @property
    def tiles(self) -> np.ndarray:
        """Each cell's x, y, width and height."""

    @property
    def owner(self) -> np.ndarray:
        """Which cell each pixel belongs to, as (y, x)."""


class Panel(NamedTuple):
    """A picture with a title, and what to draw over it."""

    title: str
    picture: np.ndarray
    limit: float = 0.0  # if not 0, its values run from -limit (blue) to limit (red)
    tiling: Tiles | None = None
    dots: np.ndarray | None = None  # (dot, 2)
    loops: np.ndarray | None = None  # (loop, point, 2)
    chart: bool = False  # a drawing, whose pixels are not the body's

    @classmethod
    def signed(cls, title: str, values: np.ndarray) -> "Panel":
        limit = float(max(values.max(), -values.min(), 0.01))
        return cls(f"{title} ±{limit:.2g}", values, limit)

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]


def render(
    panel: Panel, size: tuple[int, int], palette: Literal["quick", "best"] | None = None
) -> Image.Image:
    """With a `palette`, the image is one that a GIF can hold."""
    skip = 1 if panel.chart else max(panel.size[0] // size[0], 1)
    picture, zoom = panel.picture[::skip, ::skip], size[0] / panel.size[0]
    outlined = panel.tiling and zoom >= _THINNEST_CELL
    marked = outlined or panel.dots is not None or panel.loops is not None
    image = to_image(picture / panel.limit * 127 / 255 + 127 / 255 if panel.limit else picture)
    if panel.limit:
        image.putpalette(_PALETTE.astype(np.uint8).tobytes())
    if marked or panel.limit:
        image = image.convert("RGB")
    if palette and image.mode == "RGB":
        image = _quantized(image.tobytes(), image.size, palette == "quick")
    smooth = panel.chart or (zoom < 1 and size[0] > _USUAL_SIDE)
    image = image.resize(size, Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(image)
    if outlined:
        pen.bitmap((0, 0), _outlines(panel.tiling, size), OUTLINE)
    if panel.dots is not None:
        side = int(np.clip(zoom, 1, 4) + 0.5)
        spots = (
            (panel.dots[:, None] + 0.5) * zoom
            + np.indices((side, side)).reshape(2, -1).T
            - side // 2
        )
        pen.point(spots.ravel().tolist(), STEM)
    for loop in () if panel.loops is None else (panel.loops + 0.5) * zoom:
        pen.line(loop.ravel().tolist(), OUTLINE)
    return image


def usual_scale(panel: Panel) -> int:
    return max(_USUAL_SIDE // max(panel.size), 1)


def sheet(panels: Sequence[Panel], columns: int, scale: int | None = None) -> Image.Image:
    """The panels in rows, each under its title, and as large as the first."""
    first = panels[0]
    zoom = scale or min(usual_scale(first), _LARGEST_SIDE / max(first.size))
    box = max(round(zoom * first.size[0]), 1), max(round(zoom * first.size[1]), _GAP)
    width = max(box[0], *(round(font(14).getlength(panel.title)) for panel in panels)) + _GAP
    height, rows = box[1] + _CAPTION + _GAP, -(-len(panels) // columns)
    page = Image.new("RGB", (_GAP + width * columns, _GAP + height * rows), PAPER)
    for i, panel in enumerate(panels):
        x, y = _GAP + i % columns * width, _GAP + i // columns * height
        ImageDraw.Draw(page).text((x, y), panel.title, INK, font(14))
        page.paste(render(panel, fitted(panel, *box)), (x, y + _CAPTION))
    return page


def fitted(panel: Panel, width: int, height: int) -> tuple[int, int]:
    """The largest size within these, with whole screen pixels to a cell where cells are large."""
    zoom = min(width / panel.size[0], height / panel.size[1])
    zoom = int(zoom) if zoom > 5 and not panel.chart else zoom
    return max(round(zoom * panel.size[0]), 1), max(round(zoom * panel.size[1]), min(height, _GAP))


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)


@functools.lru_cache(maxsize=1)  # a settled embryo's frames are all alike
def _quantized(pixels: bytes, size: tuple[int, int], quick: bool) -> Image.Image:
    image = Image.frombytes("RGB", size, pixels)
    # The octree merges near colours even where all would fit, as those of a grey picture do.
    rough = quick and image.getcolors(_GIF_COLOURS) is None
    method = Image.Quantize.FASTOCTREE if rough else Image.Quantize.MEDIANCUT
    return image.quantize(_GIF_COLOURS - _MARK_COLOURS, method)


@functools.lru_cache(maxsize=4)
def _outlines(tiling: Tiles, size: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(tiling.owner.astype(np.int32)).resize(size, Image.Resampling.NEAREST)
    owner, edges = np.asarray(image), np.zeros(size[::-1], bool)
    edges[1:] = owner[1:] != owner[:-1]
    edges[:, 1:] |= owner[:, 1:] != owner[:, :-1]
    return Image.fromarray(edges)
