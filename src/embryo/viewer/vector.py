"""An embryo's cells as SVG or PDF, by pycairo."""

import io
from pathlib import Path

import numpy as np

from embryo.errors import needing
from embryo.viewer.drawing import OUTLINE, Panel, Tiles


def write_vector(panel: Panel, tiling: Tiles, scale: int, path: Path) -> None:
    with needing("cairo", f"a {path.suffix}"):
        import cairo

    pdf, size = path.suffix.lower() == ".pdf", (scale * panel.size[0], scale * panel.size[1])
    file = io.BytesIO()  # on a real file, cairo gives up silently when a write fails
    with (cairo.PDFSurface if pdf else cairo.SVGSurface)(file, *size) as page:
        if isinstance(page, cairo.PDFSurface):  # so that the same export gives the same bytes
            page.set_metadata(cairo.PDFMetadata.CREATE_DATE, "2000-01-01T00:00:00Z")
        pen, tiles = cairo.Context(page), tiling.tiles.tolist()
        pen.scale(scale, scale)
        for x, y, width, height in tiles:
            pen.set_source_rgb(*np.resize(panel.picture[y, x], 3))
            pen.rectangle(x, y, width + 0.1, height + 0.1)  # the overlap hides viewers' seams
            pen.fill()
        for tile in tiles if panel.tiling else ():
            pen.rectangle(*tile)
        pen.set_source_rgb(*np.divide(OUTLINE, 255))
        pen.set_line_width(0.1)
        pen.stroke()
    path.write_bytes(file.getvalue())
