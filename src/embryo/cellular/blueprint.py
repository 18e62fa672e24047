"""The plan that the structure phase's scaffold follows."""

from typing import NamedTuple

import numpy as np

from embryo.cellular.problem import Problem

_OFFSETS = 8  # places to try for a quadtree's corner, each way


class Blueprint(NamedTuple):
    error: float  # the structure error, on average over the targets
    masks: np.ndarray  # (doubling, pixel): whether the pixel's cell doubles once, twice, ...


def draw_blueprint(problem: Problem) -> Blueprint:
    """The quadtree with the lowest structure error, shifted across and then down to suit."""
    model, pixels = problem.species.model, _costs(problem, 1, 0, 0)

    def quadtree(x: int, y: int) -> Blueprint:
        levels, error = np.zeros(pixels.shape, int), pixels.sum()
        costs, left, top = pixels, 0, 0
        for level in range(1, min(levels.shape).bit_length()):
            size = 1 << level
            costs = costs[(y % size - top) * 2 // size :, (x % size - left) * 2 // size :]
            left, top = x % size, y % size
            whole = _costs(problem, size, left, top)
            if not whole.size:
                break
            rows, columns = whole.shape
            parts = costs[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2).sum((1, 3))
            merged = (whole < parts).repeat(size, 0).repeat(size, 1)
            levels[top:, left:][: rows * size, : columns * size][merged] = level
            costs = np.minimum(whole, parts)
            error -= (parts - costs).sum()
        return Blueprint(float(error), levels.ravel() > np.arange(levels.max() or 1)[:, None])

    x = min(range(min(_OFFSETS, model.width)), key=lambda x: round(quadtree(x, 0).error, 12))
    shifted = (quadtree(x, y) for y in range(min(_OFFSETS, model.height)))
    return min(shifted, key=lambda blueprint: round(blueprint.error, 12))


def _costs(problem: Problem, size: int, left: int, top: int) -> np.ndarray:
    """What each square of a lattice would add to the error, as (row, column)."""
    model = problem.species.model
    y, x = np.mgrid[top : model.height + 1 : size, left : model.width + 1 : size][:, :-1, :-1]
    tiles = np.column_stack([x.ravel(), y.ravel(), np.full((x.size, 2), size)])
    return problem.mixture.errors(tiles, np.ones(x.size, int)).mean(1).reshape(x.shape)
