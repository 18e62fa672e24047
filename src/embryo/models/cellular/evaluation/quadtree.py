"""A yardstick for evolved grids: the structure error of the best quadtree."""

from collections.abc import Callable

import numpy as np

from embryo.models.cellular.evaluation.structure_error import StructureError

_SHIFTS = 8  # places to try for the quadtree's corner, across and then down
_ROUNDING = 1e-12


def quadtree_error(
    mixture: StructureError, width: int, height: int, between_trees: Callable[[], None]
) -> float:
    """The lowest structure error of a quadtree, on average over the targets.

    It is worked out from the targets, and no genome grows it. `between_trees` may raise to stop.
    """

    def error_at(corner: tuple[int, int]) -> float:
        between_trees()
        return round(_error_at(mixture, width, height, *corner), 12)

    x, _ = min(((x, 0) for x in range(min(_SHIFTS, width))), key=error_at)
    return min(error_at((x, y)) for y in range(min(_SHIFTS, height))) + _ROUNDING


def _error_at(mixture: StructureError, width: int, height: int, x: int, y: int) -> float:
    """With its corner at (x, y). Four squares become one wherever that lowers the error."""
    costs = _costs(mixture, width, height, 1, 0, 0)
    error = costs.sum()
    left = top = 0
    for level in range(1, min(width, height).bit_length()):
        size = 1 << level
        costs = costs[(y % size - top) * 2 // size :, (x % size - left) * 2 // size :]
        left = x % size
        top = y % size
        whole = _costs(mixture, width, height, size, left, top)
        if not whole.size:
            break
        rows, columns = whole.shape
        parts = costs[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2).sum((1, 3))
        costs = np.minimum(whole, parts)
        error -= (parts - costs).sum()
    return float(error)


def _costs(
    mixture: StructureError, width: int, height: int, size: int, left: int, top: int
) -> np.ndarray:
    """What each square of a lattice would add to the error, as (row, column)."""
    y, x = np.mgrid[top : height + 1 : size, left : width + 1 : size][:, :-1, :-1]
    tiles = np.column_stack([x.ravel(), y.ravel(), np.full((x.size, 2), size)])
    return mixture.errors(tiles, np.ones(x.size, int)).mean(1).reshape(x.shape)
