"""The structure phase of a variable grid: after each step, cells merge and divide.

A cell's *action* is here the pre-activation of its action head. From `THRESHOLD` up the cell is
*willing* to merge, below `-THRESHOLD` it divides, and in between it rests.

Cells merge and divide in `corners` (y, x, 3), where a neighbour is found by its position. At each
cell's top-left pixel it holds the cell's width, its height and the column of its values, and
elsewhere a width of 0. The mesh's list of cells is then rebuilt from it.
"""

import numpy as np
from numba import uintp

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.dense import forward_pack
from embryo.compiled.packs import lanes, load, store
from embryo.models.cellular.kernels.development import step
from embryo.models.cellular.kernels.grid import read_out, write_in
from embryo.models.cellular.kernels.mesh import Mesh, connect, tile_of

THRESHOLD = float(np.arctanh(1 / 3))  # where the head, (1 + tanh) / 2, reads 2/3
WIDTH, HEIGHT, COLUMN = range(3)  # the last axis of `corners`


@inline
def _put_cell(corners: np.ndarray, x: int, y: int, width: int, height: int, column: int) -> None:
    corner = corners[uintp(y), uintp(x)]
    corner[WIDTH] = width
    corner[HEIGHT] = height
    corner[COLUMN] = column


@inline
def _is_partner(
    corners: np.ndarray, actions: np.ndarray, x: int, y: int, width: int, height: int
) -> bool:
    """Whether a willing cell of this width and height has its top-left corner at (x, y)."""
    if y >= corners.shape[0] or x >= corners.shape[1]:
        return False
    corner = corners[uintp(y), uintp(x)]
    if corner[WIDTH] != width or corner[HEIGHT] != height:
        return False
    return actions[uintp(corner[COLUMN])] >= THRESHOLD


@part
def _merge(
    mesh: Mesh, corners: np.ndarray, actions: np.ndarray, i: int, across: int, down: int
) -> None:
    """Merge a block of `across` by `down` equal cells into its first, `i`; average their values."""
    x, y, width, height = tile_of(mesh.tiles, i)
    for member in range(1, across * down):
        corner = corners[y + member // across * height, x + member % across * width]
        corner[WIDTH] = 0
        actions[corner[COLUMN]] = 0
        for k in range(len(mesh.values)):
            mesh.values[k, i] += mesh.values[k, corner[COLUMN]]
    for k in range(len(mesh.values)):
        mesh.values[k, i] /= across * down
    _put_cell(corners, x, y, across * width, down * height, i)


@part
def _merge_and_divide(
    mesh: Mesh, corners: np.ndarray, actions: np.ndarray, rectangles: bool
) -> bool:
    """Carry out the `actions` (cell) in `corners`, and return whether any cell changed.

    A cell that has changed gets an action of 0, so that it rests until the next step. With
    `rectangles`, a cell that finds no three partners may merge with one.
    """
    changed = False
    for i in range(mesh.stop):
        if -THRESHOLD <= actions[i] < THRESHOLD:
            continue
        x, y, width, height = tile_of(mesh.tiles, i)
        if actions[i] > 0:
            right = _is_partner(corners, actions, x + width, y, width, height)
            below = _is_partner(corners, actions, x, y + height, width, height)
            both = right and below
            if both and _is_partner(corners, actions, x + width, y + height, width, height):
                _merge(mesh, corners, actions, i, 2, 2)
            elif rectangles and right:
                _merge(mesh, corners, actions, i, 2, 1)
            elif rectangles and below:
                _merge(mesh, corners, actions, i, 1, 2)
            else:
                continue
        elif width * height > 1:
            child_width = max(width // 2, 1)
            child_height = max(height // 2, 1)
            for dy in range(0, height, child_height):
                for dx in range(0, width, child_width):
                    _put_cell(corners, x + dx, y + dy, child_width, child_height, i)
        else:
            continue
        actions[i] = 0
        changed = True
    return changed


@inline
def _with_cell_count(mesh: Mesh, count: int) -> Mesh:
    """`mesh._replace(stop=count)`, which Numba cannot compile."""
    return Mesh(
        mesh.values,
        mesh.across,
        mesh.diffused,
        mesh.sides,
        mesh.tiles,
        mesh.owner,
        mesh.contacts,
        mesh.ring,
        mesh.ring_at,
        mesh.diffuses,
        0,
        count,
    )


@part
def _list_cells(mesh: Mesh, corners: np.ndarray, spare: np.ndarray) -> int:
    """Rebuild the mesh's tiles and values from `corners`, and return the number of cells.

    This overwrites `spare` (variable, cell) and the contacts, so `connect` must precede a step.
    """
    tiles = mesh.tiles
    old_columns = mesh.contacts.first[0]
    count = 0
    for y in range(corners.shape[0]):
        for x in range(corners.shape[1]):
            width = corners[y, x, WIDTH]
            if width:
                i = uintp(count)
                tiles[i, 0] = x
                tiles[i, 1] = y
                tiles[i, 2] = width
                tiles[i, 3] = corners[y, x, HEIGHT]
                old_columns[i] = corners[y, x, COLUMN]
                corners[y, x, COLUMN] = count
                count += 1
    for k in range(len(spare)):
        for i in range(count):
            spare[k, i] = mesh.values[k, old_columns[i]]
        for i in range(count):
            mesh.values[k, i] = spare[k, i]
    return count


@kernel
def shape(
    weights: np.ndarray,
    action_weights: np.ndarray,
    values: np.ndarray,
    tiles: np.ndarray,
    counts: np.ndarray,
    steps: np.ndarray,
    quiet: np.ndarray,
    window: int,
    max_steps: int,
    rectangles: bool,
    widths: np.ndarray,
    action_widths: np.ndarray,
    neurons: np.ndarray,
    corners: np.ndarray,
    grid: Mesh,
) -> None:
    """Go on with each embryo until its tiling is unchanged for `window` steps, or to `max_steps`.

    An embryo has a controller in `weights` and an action head in `action_weights`, both (embryo,
    weight). These are updated in place: `values` (embryo, variable, cell), `tiles` (embryo,
    cell, 4), and one number each in `counts` (cells in use), `steps` (taken in all) and `quiet`
    (steps since a cell merged or divided). `grid` is working memory, and must have room for a
    cell per pixel.
    """
    for embryo in range(len(weights)):
        mesh = _with_cell_count(grid, counts[embryo])
        own_tiles = tiles[embryo]
        for y in range(corners.shape[0]):
            for x in range(corners.shape[1]):
                corners[y, x, WIDTH] = 0
        for i in range(mesh.stop):
            x, y, width, height = tile_of(own_tiles, i)
            _put_cell(corners, x, y, width, height, i)
        write_in(mesh, values[embryo])
        changed = True
        while True:
            if changed:
                mesh = _with_cell_count(grid, _list_cells(mesh, corners, values[embryo]))
            if quiet[embryo] >= window or steps[embryo] >= max_steps:
                break
            if changed:
                connect(mesh)
            step(weights[embryo], widths, neurons, mesh, False, None, 0)
            # `sides` is free until the next step, so its first row holds the actions.
            for i in range(0, mesh.stop, lanes(neurons)):
                head = forward_pack(action_weights[embryo], action_widths, neurons, mesh.values, i)
                store(mesh.sides, 0, i, load(neurons, head, 0))
            changed = _merge_and_divide(mesh, corners, mesh.sides[0], rectangles)
            steps[embryo] += 1
            quiet[embryo] = 0 if changed else quiet[embryo] + 1
        counts[embryo] = mesh.stop
        read_out(mesh, values[embryo])
        for i in range(mesh.stop):
            for k in range(4):
                own_tiles[i, k] = mesh.tiles[i, k]
