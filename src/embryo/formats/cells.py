"""cells.params: the cells of a grown variable grid."""

import json
from pathlib import Path

import numpy as np

from embryo.formats.files import write_text
from embryo.formats.params import FORMAT


def write_cells(path: Path, tiles: np.ndarray, run: str) -> None:
    """A line per cell, then a trailer that names the columns and the run."""
    trailer = {"format": FORMAT, "columns": ["x", "y", "width", "height"], "run": run}
    lines = [" ".join(map(str, tile)) for tile in tiles.tolist()]
    write_text(path, "\n".join([*lines, f"# {json.dumps(trailer)}\n"]))
