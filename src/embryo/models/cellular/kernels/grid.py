"""What kernels ask of a grid. Each call compiles to the lattice's version or the mesh's.

Both keep one flat plane per variable in `values`, with the cells in columns `start` to `stop`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from embryo.compiled.compiler import INLINE_OPTIONS, kernel, part
from embryo.compiled.packs import lanes
from embryo.models.cellular.kernels import lattice, mesh

Grid = lattice.Lattice | mesh.Mesh


def _by_kind(name: str) -> Callable[..., None]:
    def call(grid: Grid, *arguments: Any) -> None:
        raise NotImplementedError("for compiled code only")

    def choose(grid: Any, *arguments: Any) -> Callable[..., None]:
        version = getattr(mesh if grid.instance_class is mesh.Mesh else lattice, name)

        def forward(grid: Any, *arguments: Any) -> None:
            version(grid, *arguments)

        return forward

    overload(call, jit_options=INLINE_OPTIONS)(choose)
    return call


set_ring = _by_kind("set_ring")
"""(grid, ring): load the border ring, which runs clockwise from the top-left corner."""

diffuse = _by_kind("diffuse")
"""(grid): fill `diffused` from the chemicals."""

gather = _by_kind("gather")
"""(grid, i, inputs, column): write the states and the four sides of the pack of cells at `i`."""

spread_back = _by_kind("spread_back")
"""(mirror, sides, pull): from the derivatives by the sides and, in `pull`, by the diffused
chemicals, put those by the chemicals into `pull`. `mirror` is a spare grid with a ring of zeros."""


@part
def write_in(grid: Grid, values: np.ndarray) -> None:
    for k in range(len(values)):
        for i in range(grid.stop - grid.start):
            grid.values[k, np.uintp(grid.start + i)] = values[k, i]


@part
def read_out(grid: Grid, values: np.ndarray) -> None:
    for k in range(len(values)):
        for i in range(grid.stop - grid.start):
            values[k, i] = grid.values[k, np.uintp(grid.start + i)]


@kernel
def sense(values: np.ndarray, ring: np.ndarray, grid: Grid, inputs: np.ndarray) -> None:
    """The first half of a step: fill `grid.diffused`, and `inputs` for all cells."""
    write_in(grid, values)
    set_ring(grid, ring)
    diffuse(grid)
    for i in range(grid.start, grid.stop, lanes(values)):
        gather(grid, i, inputs, i - grid.start)
