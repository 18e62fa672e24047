"""cells.params: the cells of a grown variable grid."""

import json

import numpy as np

from embryo.formats.params import FORMAT


def cells_text(tiles: np.ndarray, run: str) -> str:
    """A line for each row of `tiles` (cell, 4), then a comment that names the columns and run."""
    trailer = {"format": FORMAT, "columns": ["x", "y", "width", "height"], "run": run}
    lines = [" ".join(map(str, tile)) for tile in tiles.tolist()]
    return "\n".join([*lines, f"# {json.dumps(trailer)}\n"])
