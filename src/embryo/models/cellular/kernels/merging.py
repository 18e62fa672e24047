"""The structure phase: steps after which cells merge and divide.

`corners` (y, x) holds the width, the height and the values' column of the cell whose top-left
corner lies there, and a width of 0 elsewhere.
"""

import numpy as np
from numba import uintp

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.dense import feed
from embryo.compiled.packs import lanes, load, store
from embryo.models.cellular.kernels.development import step
from embryo.models.cellular.kernels.grid import read_out, write_in
from embryo.models.cellular.kernels.mesh import Mesh, connect

WILLING = float(np.arctanh(1 / 3))  # the drive at which the action head reads 2/3


@inline
def _mark(corners: np.ndarray, x: int, y: int, width: int, height: int, column: int) -> None:
    corner = corners[uintp(y), uintp(x)]
    corner[0], corner[1], corner[2] = width, height, column


@inline
def _partner(
    corners: np.ndarray, drives: np.ndarray, x: int, y: int, width: int, height: int
) -> int:
    """The column of a willing cell of this shape at (x, y), or -1."""
    if y >= corners.shape[0] or x >= corners.shape[1]:
        return -1
    corner = corners[uintp(y), uintp(x)]
    fits = corner[0] == width and corner[1] == height and drives[uintp(corner[2])] >= WILLING
    return corner[2] if fits else -1


@part
def _merge(
    mesh: Mesh, corners: np.ndarray, drives: np.ndarray, i: int, across: int, down: int
) -> None:
    """Make one cell of a block of `across` by `down` that starts with cell `i`."""
    x, y, width, height = mesh.tiles[i, 0], mesh.tiles[i, 1], mesh.tiles[i, 2], mesh.tiles[i, 3]
    for member in range(1, across * down):
        corner = corners[y + member // across * height, x + member % across * width]
        corner[0] = drives[corner[2]] = 0
        for k in range(len(mesh.values)):
            mesh.values[k, i] += mesh.values[k, corner[2]]
    for k in range(len(mesh.values)):
        mesh.values[k, i] /= across * down
    _mark(corners, x, y, across * width, down * height, i)


@part
def _act(mesh: Mesh, corners: np.ndarray, drives: np.ndarray, rectangles: bool) -> bool:
    """Merge and divide in `corners`; return whether any cell did. A drive of 0 means at rest."""
    changed, tiles = False, mesh.tiles
    for i in range(mesh.stop):
        if -WILLING <= drives[i] < WILLING:
            continue
        x, y, width, height = tiles[i, 0], tiles[i, 1], tiles[i, 2], tiles[i, 3]
        if drives[i] > 0:
            right = _partner(corners, drives, x + width, y, width, height) >= 0
            below = _partner(corners, drives, x, y + height, width, height) >= 0
            if (
                right
                and below
                and _partner(corners, drives, x + width, y + height, width, height) >= 0
            ):
                _merge(mesh, corners, drives, i, 2, 2)
            elif rectangles and (right or below):
                _merge(mesh, corners, drives, i, 1 + right, 2 - right)
            else:
                continue
        elif width * height > 1:
            part_width, part_height = max(width // 2, 1), max(height // 2, 1)
            for dy in range(0, height, part_height):
                for dx in range(0, width, part_width):
                    _mark(corners, x + dx, y + dy, part_width, part_height, i)
        else:
            continue
        drives[i], changed = 0, True
    return changed


@inline
def _with_count(mesh: Mesh, count: int) -> Mesh:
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
def _relist(mesh: Mesh, corners: np.ndarray, spare: np.ndarray) -> int:
    """List the cells of `corners` in order, with their values. Return how many there are."""
    tiles, sources, count = mesh.tiles, mesh.contacts.first[0], 0
    for y in range(corners.shape[0]):
        for x in range(corners.shape[1]):
            if corners[y, x, 0]:
                i = uintp(count)
                tiles[i, 0], tiles[i, 1], tiles[i, 2], tiles[i, 3] = (
                    x,
                    y,
                    corners[y, x, 0],
                    corners[y, x, 1],
                )
                sources[i], corners[y, x, 2] = corners[y, x, 2], count
                count += 1
    for k in range(len(spare)):
        for i in range(count):
            spare[k, i] = mesh.values[k, sources[i]]
        for i in range(count):
            mesh.values[k, i] = spare[k, i]
    return count


@kernel
def shape(
    weights: np.ndarray,
    actions: np.ndarray,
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
    """Go on with each embryo until it has been `quiet` for `window` steps, or `steps` run out.

    The arrays from `values` to `quiet` are its state, which is updated in place.
    """
    for embryo in range(len(weights)):
        mesh, own = _with_count(grid, counts[embryo]), tiles[embryo]
        for y in range(corners.shape[0]):
            for x in range(corners.shape[1]):
                corners[y, x, 0] = 0
        for i in range(mesh.stop):
            _mark(corners, own[i, 0], own[i, 1], own[i, 2], own[i, 3], i)
        write_in(mesh, values[embryo])
        changed = True
        while True:
            if changed:
                mesh = _with_count(grid, _relist(mesh, corners, values[embryo]))
            if quiet[embryo] >= window or steps[embryo] >= max_steps:
                break
            if changed:
                connect(mesh)
            step(weights[embryo], widths, neurons, mesh, False)
            for i in range(0, mesh.stop, lanes(neurons)):
                head = feed(actions[embryo], action_widths, neurons, mesh.values, i)
                store(mesh.sides, 0, i, load(neurons, head, 0))
            changed = _act(mesh, corners, mesh.sides[0], rectangles)
            steps[embryo], quiet[embryo] = steps[embryo] + 1, 0 if changed else quiet[embryo] + 1
        counts[embryo] = mesh.stop
        read_out(mesh, values[embryo])
        for i in range(mesh.stop):
            for k in range(4):
                own[i, k] = mesh.tiles[i, k]
