"""A yardstick for evolved grids: the structure error of the best quadtree.

A *quadtree* is a grid of squares whose sides are powers of two, each aligned to its own size from
one corner point.
"""

from collections.abc import Callable

import numpy as np

from embryo.models.cellular.evaluation.structure_error import StructureError

_SHIFTS = 8  # places to try for the quadtree's corner, across and then down; each costs a tree
_DECIMALS = 12  # errors are rounded, so that equally good trees tie on every machine
_ROUNDING = 1e-12  # added to the result, so that an equally good evolved grid counts as a match


def quadtree_error(
    measure: StructureError, width: int, height: int, between_trees: Callable[[], None]
) -> float:
    """The lowest structure error of a quadtree, on average over the targets.

    Only a few places for the corner are tried: see `_SHIFTS`. The tree is worked out from the
    targets, and no genome grows it. `between_trees` may raise to stop.
    """

    def error_at(x: int, y: int) -> float:
        between_trees()
        return round(_error_at(measure, width, height, x, y), _DECIMALS)

    best_x = min(range(min(_SHIFTS, width)), key=lambda x: error_at(x, 0))
    return min(error_at(best_x, y) for y in range(min(_SHIFTS, height))) + _ROUNDING


def _error_at(measure: StructureError, width: int, height: int, x: int, y: int) -> float:
    """The error of the best quadtree whose corner is at (x, y).

    From single pixels up, four squares become one wherever that lowers the error.
    """
    costs = _costs(measure, width, height, 1, 0, 0)
    error = costs.sum()
    left = 0
    top = 0
    for level in range(1, min(width, height).bit_length()):
        size = 1 << level
        # Drop the smaller squares that lie before the first one of this size.
        costs = costs[(y % size - top) * 2 // size :, (x % size - left) * 2 // size :]
        left = x % size
        top = y % size
        whole = _costs(measure, width, height, size, left, top)
        if not whole.size:
            break
        rows, columns = whole.shape
        parts = costs[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2).sum((1, 3))
        costs = np.minimum(whole, parts)
        error -= (parts - costs).sum()
    return float(error)


def _costs(
    measure: StructureError, width: int, height: int, size: int, left: int, top: int
) -> np.ndarray:
    """What each square of this size, from (left, top) on, would add to the error: (row, column)."""
    y, x = np.mgrid[top : height + 1 : size, left : width + 1 : size][:, :-1, :-1]
    tiles = np.column_stack([x.ravel(), y.ravel(), np.full((x.size, 2), size)])
    return measure.errors(tiles, np.ones(x.size, int)).mean(1).reshape(x.shape)
