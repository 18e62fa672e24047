"""An embryo's cells as rectangles in an SVG or a PDF, drawn by pycairo."""

import io
from pathlib import Path

import numpy as np

from embryo.errors import requires_extra
from embryo.viewer.drawing import OUTLINE, Panel, Tiles

# Both are in the embryo's pixels.
_OVERLAP = 0.1  # of neighbouring rectangles; without it, viewers show seams between them
_OUTLINE_WIDTH = 0.1
_CREATION_DATE = "2000-01-01T00:00:00Z"  # fixed, so that the same export gives the same bytes


def write_vector(panel: Panel, tiling: Tiles, scale: int, path: Path) -> None:
    """Fill each cell with its colour in the panel, and outline it if the panel has outlines."""
    with requires_extra("cairo", f"a {path.suffix}"):
        import cairo

    surface_type = cairo.PDFSurface if path.suffix.lower() == ".pdf" else cairo.SVGSurface
    tiles = tiling.tiles.tolist()
    file = io.BytesIO()  # draw in memory, since cairo would not report a failed write to a file
    with surface_type(file, *panel.size_at(scale)) as page:
        if isinstance(page, cairo.PDFSurface):
            page.set_metadata(cairo.PDFMetadata.CREATE_DATE, _CREATION_DATE)
        pen = cairo.Context(page)
        pen.scale(scale, scale)
        for x, y, width, height in tiles:
            pen.set_source_rgb(*np.resize(panel.picture[y, x], 3))  # repeats a grey level
            pen.rectangle(x, y, width + _OVERLAP, height + _OVERLAP)
            pen.fill()
        if panel.tiling:
            for tile in tiles:
                pen.rectangle(*tile)
        pen.set_source_rgb(*np.divide(OUTLINE, 255))
        pen.set_line_width(_OUTLINE_WIDTH)
        pen.stroke()
    path.write_bytes(file.getvalue())
