"""The static grid: its memory layout, diffusion, and what each cell senses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo.compiled.compiler import inline, part
from embryo.compiled.packs import (
    Pack,
    aligned_zeros,
    lanes,
    leading,
    load,
    store,
    unless_nan,
    whole_packs,
)

WEST, EAST, SOUTH = range(3)


class Lattice(NamedTuple):
    """Working memory: one flat plane per variable, with the cells in columns `start` to `stop`.

    The north and south borders lie just before and after the cells. Rows have no gaps between
    them, so the west and east borders lie in `walls`, which is NaN where the neighbour is a cell.
    """

    values: np.ndarray  # states, then chemicals
    across: np.ndarray  # chemicals, diffused across
    diffused: np.ndarray  # and then down
    walls: np.ndarray
    width: int
    start: int
    stop: int
    diffuses: bool


def new_lattice(
    width: int, height: int, states: int, chemicals: int, diffuses: bool, dtype: DTypeLike
) -> Lattice:
    """A grid of zeros, in a ring of zeros."""
    margin, cells = whole_packs(width, dtype), width * height
    values, across, diffused, walls = (
        aligned_zeros(rows, margin + whole_packs(cells, dtype) + margin, dtype)
        for rows in (states + chemicals, chemicals, chemicals, 3)
    )
    walls[:SOUTH] = np.nan
    walls[WEST, margin::width] = walls[EAST, margin + width - 1 :: width] = 0
    return Lattice(values, across, diffused, walls, width, margin, margin + cells, diffuses)


@part
def set_ring(grid: Lattice, ring: np.ndarray) -> None:
    """The ring runs clockwise from the top-left corner."""
    width, height = grid.width, (grid.stop - grid.start) // grid.width
    for x in range(width):
        grid.walls[SOUTH, x] = ring[2 * width + height - 1 - x]
        for k in range(len(grid.across)):
            grid.across[k, grid.start - width + x] = ring[x]
            grid.diffused[k, grid.start - width + x] = ring[x]
    for y in range(height):
        grid.walls[WEST, grid.start + y * width] = ring[len(ring) - 1 - y]
        grid.walls[EAST, grid.start + y * width + width - 1] = ring[width + y]


@inline
def _beside(grid: Lattice, planes: np.ndarray, k: int, i: int) -> tuple[Pack, Pack]:
    west = unless_nan(load(grid.walls, WEST, i), load(planes, k, i - 1))
    east = unless_nan(load(grid.walls, EAST, i), load(planes, k, i + 1))
    return west, east


@inline
def _above_and_below(grid: Lattice, planes: np.ndarray, k: int, i: int) -> tuple[Pack, Pack]:
    return load(planes, k, i - grid.width), load(planes, k, i + grid.width)


@inline
def blend(own: Pack, sides: tuple[Pack, Pack]) -> Pack:
    return (sides[0] + sides[1] + 2 * own) * 0.25


@inline
def _mend_south(grid: Lattice, planes: np.ndarray, k: int) -> None:
    """Write the south border, which the last pack of cells may have run over."""
    for x in range(0, grid.width, lanes(planes)):
        store(planes, k, grid.stop + x, load(grid.walls, SOUTH, x))


@inline
def diffuse(grid: Lattice) -> None:
    values, across, diffused = grid.values, grid.across, grid.diffused
    packs = range(grid.start, grid.stop, lanes(values))
    for k in range(len(diffused)):
        row = len(values) - len(diffused) + k
        if grid.diffuses:
            for i in packs:
                store(across, k, i, blend(load(values, row, i), _beside(grid, values, row, i)))
            _mend_south(grid, across, k)
            for i in packs:
                sides = _above_and_below(grid, across, k, i)
                store(diffused, k, i, blend(load(across, k, i), sides))
        else:
            for i in packs:
                store(diffused, k, i, load(values, row, i))
        _mend_south(grid, diffused, k)


@inline
def gather(grid: Lattice, i: int, inputs: np.ndarray, column: int) -> None:
    """Write the states and the north, south, west and east sides of the pack of cells at `i`."""
    chemicals = len(grid.diffused)
    states = len(grid.values) - chemicals
    for k in range(states):
        store(inputs, k, column, load(grid.values, k, i))
    for k in range(chemicals):
        north, south = _above_and_below(grid, grid.diffused, k, i)
        west, east = _beside(grid, grid.diffused, k, i)
        store(inputs, states + k, column, north)
        store(inputs, states + chemicals + k, column, south)
        store(inputs, states + 2 * chemicals + k, column, west)
        store(inputs, states + 3 * chemicals + k, column, east)


@inline
def spread_back(mirror: Lattice, sides: np.ndarray, pull: np.ndarray) -> None:
    """The transpose of diffusing and gathering; see `grid.spread_back`."""
    chemicals = len(mirror.diffused)
    states, packs = len(pull) - chemicals, range(mirror.start, mirror.stop, lanes(pull))
    for k in range(chemicals):
        for i in packs:
            # A cell is the north side of the one below, the west side of the next, and so on.
            own = load(pull, states + k, i - mirror.start)
            own += _above_and_below(mirror, sides, k, i)[1]
            own += _above_and_below(mirror, sides, chemicals + k, i)[0]
            own += _beside(mirror, sides, 2 * chemicals + k, i)[1]
            own += _beside(mirror, sides, 3 * chemicals + k, i)[0]
            store(mirror.values, states + k, i, own)
    diffuse(mirror)  # here, diffusion is its own transpose
    for k in range(chemicals):
        for i in packs:
            own = leading(load(mirror.diffused, k, i), mirror.stop - i)
            store(pull, states + k, i - mirror.start, own)
