"""The static grid, whose cells are pixels: its memory layout, diffusion, and what each cell senses.

`grid` describes the functions that it shares with the variable grid.
"""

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

WEST, EAST, SOUTH = range(3)  # the rows of `Lattice.walls`


class Lattice(NamedTuple):
    """Working memory for one embryo. Each plane lists the pixels row by row, `start` to `stop`.

    A cell's neighbours are therefore 1 and `width` columns away, and the north and south borders
    lie just before and after the cells. That leaves no room for the west and east borders, which
    lie in `walls`: at the cells that touch them, with NaN at all others. The last row of `walls`
    keeps a copy of the south border, from column 0 on.
    """

    values: np.ndarray  # (variable, column): states, then chemicals
    across: np.ndarray  # (chemical, column): after diffusion from west to east
    diffused: np.ndarray  # (chemical, column): after diffusion from north to south as well
    walls: np.ndarray  # (3, column)
    width: int
    start: int
    stop: int
    diffuses: bool  # if not, `diffused` is a copy of the chemicals


def new_lattice(
    width: int, height: int, states: int, chemicals: int, diffuses: bool, dtype: DTypeLike
) -> Lattice:
    """A grid of zeros, in a border ring of zeros."""
    cells = width * height
    margin = whole_packs(width, dtype)  # room for the north or the south border
    columns = margin + whole_packs(cells, dtype) + margin
    walls = aligned_zeros(3, columns, dtype)
    walls[WEST] = np.nan
    walls[EAST] = np.nan
    walls[WEST, margin::width] = 0
    walls[EAST, margin + width - 1 :: width] = 0
    return Lattice(
        values=aligned_zeros(states + chemicals, columns, dtype),
        across=aligned_zeros(chemicals, columns, dtype),
        diffused=aligned_zeros(chemicals, columns, dtype),
        walls=walls,
        width=width,
        start=margin,
        stop=margin + cells,
        diffuses=diffuses,
    )


@part
def set_ring(grid: Lattice, ring: np.ndarray) -> None:
    """Share out the ring, which runs clockwise from the top-left corner, to the four borders."""
    width = grid.width
    height = (grid.stop - grid.start) // width
    for x in range(width):
        grid.walls[SOUTH, x] = ring[2 * width + height - 1 - x]
        for k in range(len(grid.across)):
            grid.across[k, grid.start - width + x] = ring[x]
            grid.diffused[k, grid.start - width + x] = ring[x]
    for y in range(height):
        grid.walls[WEST, grid.start + y * width] = ring[len(ring) - 1 - y]
        grid.walls[EAST, grid.start + y * width + width - 1] = ring[width + y]


@inline
def _west_and_east(grid: Lattice, planes: np.ndarray, k: int, i: int) -> tuple[Pack, Pack]:
    west = unless_nan(load(grid.walls, WEST, i), load(planes, k, i - 1))
    east = unless_nan(load(grid.walls, EAST, i), load(planes, k, i + 1))
    return west, east


@inline
def _north_and_south(grid: Lattice, planes: np.ndarray, k: int, i: int) -> tuple[Pack, Pack]:
    return load(planes, k, i - grid.width), load(planes, k, i + grid.width)


@inline
def blend(own: Pack, sides: tuple[Pack, Pack]) -> Pack:
    """Diffusion along one axis: the mean of a cell and two opposite sides, weighted 1, 2, 1."""
    return (sides[0] + sides[1] + 2 * own) * 0.25


@inline
def _restore_south(grid: Lattice, planes: np.ndarray, k: int) -> None:
    """Write the south border, which the last pack of cells may have overwritten."""
    for x in range(0, grid.width, lanes(planes)):
        store(planes, k, grid.stop + x, load(grid.walls, SOUTH, x))


@inline
def diffuse(grid: Lattice) -> None:
    """Fill `across` and then `diffused` from the chemicals."""
    values = grid.values
    across = grid.across
    diffused = grid.diffused
    packs = range(grid.start, grid.stop, lanes(values))
    for k in range(len(diffused)):
        row = len(values) - len(diffused) + k
        if grid.diffuses:
            for i in packs:
                sides = _west_and_east(grid, values, row, i)
                store(across, k, i, blend(load(values, row, i), sides))
            _restore_south(grid, across, k)
            for i in packs:
                sides = _north_and_south(grid, across, k, i)
                store(diffused, k, i, blend(load(across, k, i), sides))
        else:
            for i in packs:
                store(diffused, k, i, load(values, row, i))
        _restore_south(grid, diffused, k)


@inline
def gather(grid: Lattice, i: int, inputs: np.ndarray, column: int) -> None:
    """Write the states and the north, south, west and east sides of the pack of cells at `i`."""
    chemicals = len(grid.diffused)
    states = len(grid.values) - chemicals
    for k in range(states):
        store(inputs, k, column, load(grid.values, k, i))
    for k in range(chemicals):
        north, south = _north_and_south(grid, grid.diffused, k, i)
        west, east = _west_and_east(grid, grid.diffused, k, i)
        store(inputs, states + k, column, north)
        store(inputs, states + chemicals + k, column, south)
        store(inputs, states + 2 * chemicals + k, column, west)
        store(inputs, states + 3 * chemicals + k, column, east)


@inline
def diffuse_backward(grad_grid: Lattice, grad_sides: np.ndarray, grad_state: np.ndarray) -> None:
    """The transpose of diffusing and gathering; see `grid.diffuse_backward`."""
    chemicals = len(grad_grid.diffused)
    states = len(grad_state) - chemicals
    packs = range(grad_grid.start, grad_grid.stop, lanes(grad_state))
    for k in range(chemicals):
        for i in packs:
            # A cell is the north side of its south neighbour, and so on for each direction.
            grad = load(grad_state, states + k, i - grad_grid.start)
            grad += _north_and_south(grad_grid, grad_sides, k, i)[1]
            grad += _north_and_south(grad_grid, grad_sides, chemicals + k, i)[0]
            grad += _west_and_east(grad_grid, grad_sides, 2 * chemicals + k, i)[1]
            grad += _west_and_east(grad_grid, grad_sides, 3 * chemicals + k, i)[0]
            store(grad_grid.values, states + k, i, grad)
    diffuse(grad_grid)  # among cells of one size, diffusion is its own transpose
    for k in range(chemicals):
        for i in packs:
            grad = leading(load(grad_grid.diffused, k, i), grad_grid.stop - i)
            store(grad_state, states + k, i - grad_grid.start, grad)
