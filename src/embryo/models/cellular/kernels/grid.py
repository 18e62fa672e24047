"""What kernels can ask of a grid, whether it is the static `Lattice` or the variable `Mesh`.

Both have `values` (variable, column) and `diffused` (chemical, column), with the cells in columns
`start` to `stop`. Where they differ, Numba picks the right version of a function as it compiles.

The *border ring* holds what cells sense beyond the picture's edge: a number for each place around
it, clockwise from the top-left corner. A cell's *side* in a direction is the mean of its
neighbours' chemicals along that edge.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from embryo.compiled.compiler import INLINE_OPTIONS, kernel, part
from embryo.compiled.packs import lanes
from embryo.models.cellular.kernels import lattice, mesh

Grid = lattice.Lattice | mesh.Mesh


def _by_grid_type(on_lattice: Callable[..., None], on_mesh: Callable[..., None]) -> Any:
    """A function for compiled code that calls either version, by the type of its first argument."""

    def stub(grid: Grid, *arguments: Any) -> None:
        raise NotImplementedError("for compiled code only")

    @overload(stub, jit_options=INLINE_OPTIONS)
    def choose(grid: Any, *arguments: Any) -> Callable[..., None]:
        version = on_mesh if grid.instance_class is mesh.Mesh else on_lattice

        def call(grid: Any, *arguments: Any) -> None:
            version(grid, *arguments)

        return call

    return stub


set_ring = _by_grid_type(lattice.set_ring, mesh.set_ring)
"""`set_ring(grid, ring)` puts the border ring (place) around the cells."""

diffuse = _by_grid_type(lattice.diffuse, mesh.diffuse)
"""`diffuse(grid)` fills `grid.diffused` from the chemicals, which stay as they are."""

gather = _by_grid_type(lattice.gather, mesh.gather)
"""`gather(grid, i, inputs, column)` writes what the pack of cells at `i` senses, after `diffuse`.

From `column` on, the rows of `inputs` get the states, then the north, south, west and east sides.
"""

diffuse_backward = _by_grid_type(lattice.diffuse_backward, mesh.diffuse_backward)
"""`diffuse_backward(grad_grid, grad_sides, grad_state)` is the transpose of `diffuse` and `gather`.

`grad_sides` (4 · chemicals, column) holds the loss's gradient with respect to the sides. On entry,
the chemicals' rows of `grad_state` (variable, cell) hold the gradient with respect to the diffused
chemicals. On return, they hold that with respect to the chemicals before diffusion. `grad_grid` is
a spare grid whose border ring is zero.
"""


@part
def write_in(grid: Grid, values: np.ndarray) -> None:
    """Copy `values` (variable, cell) into the grid."""
    for k in range(len(values)):
        for i in range(grid.stop - grid.start):
            grid.values[k, np.uintp(grid.start + i)] = values[k, i]


@part
def read_out(grid: Grid, values: np.ndarray) -> None:
    """Copy the grid's cells into `values` (variable, cell)."""
    for k in range(len(values)):
        for i in range(grid.stop - grid.start):
            values[k, i] = grid.values[k, np.uintp(grid.start + i)]


@kernel
def sense(values: np.ndarray, ring: np.ndarray, grid: Grid, inputs: np.ndarray) -> None:
    """The part of a step before the controller runs, for controllers that are written in Python.

    From `values` (variable, cell), fill `grid.diffused` and `inputs` (input, cell).
    """
    write_in(grid, values)
    set_ring(grid, ring)
    diffuse(grid)
    for i in range(grid.start, grid.stop, lanes(values)):
        gather(grid, i, inputs, i - grid.start)
