"""cells.params: the cells of a grown variable grid."""

import json

import numpy as np

from embryo.formats.params import FORMAT


def cells_text(tiles: np.ndarray, run: str) -> str:
    """A line per cell, then a trailer that names the columns and the run."""
    trailer = {"format": FORMAT, "columns": ["x", "y", "width", "height"], "run": run}
    lines = [" ".join(map(str, tile)) for tile in tiles.tolist()]
    return "\n".join([*lines, f"# {json.dumps(trailer)}\n"])
