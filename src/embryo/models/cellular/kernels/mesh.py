"""The variable grid, whose cells are rectangles of any size: its layout, diffusion and sensing.

A cell's *tile* is its x, y, width and height, in pixels. One edge of a cell can touch several
neighbours, and its side is their mean, weighted by how much of the edge each covers. `grid`
describes the functions that this module shares with the static grid.
"""

from typing import NamedTuple

import numpy as np
from numba import intp, uintp
from numpy.typing import DTypeLike

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.packs import aligned_zeros, lanes, load, store, whole_packs
from embryo.models.cellular.kernels.lattice import blend

NORTH, SOUTH, WEST, EAST = range(4)


class Contacts(NamedTuple):
    """Which cells touch which, in each direction.

    Most edges have one neighbour, so the first is kept apart from any further ones:
    `side = first + Σ share · (further − first)`.
    """

    first: np.ndarray  # (direction, cell): the column of the first neighbour along that edge
    further: np.ndarray  # (direction, contact, 2): a cell, and a further neighbour of it
    shares: np.ndarray  # (direction, contact): how much of the edge that neighbour covers
    counts: np.ndarray  # (direction): how many further contacts there are


class Mesh(NamedTuple):
    """Working memory for one embryo.

    Each plane has the cells in columns 0 to `stop`, in the order of their top-left corners, row by
    row. From `ring_at` on it has a column for each place of the border ring, so that the border
    can be read like any neighbour.
    """

    values: np.ndarray  # (variable, column): states, then chemicals
    across: np.ndarray  # (chemical, column): after diffusion from west to east
    diffused: np.ndarray  # (chemical, column): after diffusion from north to south as well
    sides: np.ndarray  # (4 · chemicals, column): north, south, west, east
    tiles: np.ndarray  # (cell, 4)
    owner: np.ndarray  # (height + 2, width + 2): each pixel's cell, framed by the ring's columns
    contacts: Contacts
    ring: np.ndarray  # (place)
    ring_at: int
    diffuses: bool  # if not, `diffused` is a copy of the chemicals
    start: int  # always 0
    stop: int


def new_mesh(
    width: int,
    height: int,
    states: int,
    chemicals: int,
    diffuses: bool,
    dtype: DTypeLike,
    tiles: np.ndarray,
) -> Mesh:
    """A grid of zeros on `tiles` (cell, 4), in a ring of zeros. It has no room for more cells."""
    places = 2 * (width + height)
    ring_at = whole_packs(len(tiles), dtype)
    columns = ring_at + places
    corners = [width, width + height, 2 * width + height]
    north, east, south, west = np.split(np.arange(ring_at, columns), corners)
    owner = np.zeros((height + 2, width + 2), np.uint32)
    owner[0, 1:-1] = north
    owner[1:-1, -1] = east
    owner[-1, 1:-1] = south[::-1]
    owner[1:-1, 0] = west[::-1]
    contacts = Contacts(
        first=np.zeros((4, len(tiles)), np.uint32),
        further=np.zeros((4, width * height, 2), np.uint32),
        shares=np.zeros((4, width * height), dtype),
        counts=np.zeros(4, int),
    )
    mesh = Mesh(
        values=aligned_zeros(states + chemicals, columns, dtype),
        across=aligned_zeros(chemicals, columns, dtype),
        diffused=aligned_zeros(chemicals, columns, dtype),
        sides=aligned_zeros(4 * chemicals, columns, dtype),
        tiles=tiles.astype(np.int16),
        owner=owner,
        contacts=contacts,
        ring=np.zeros(places, dtype),
        ring_at=ring_at,
        diffuses=diffuses,
        start=0,
        stop=len(tiles),
    )
    _connect(mesh.values, mesh)
    return mesh


@inline
def tile_of(tiles: np.ndarray, cell: int) -> tuple[int, int, int, int]:
    """A cell's x, y, width and height."""
    return intp(tiles[cell, 0]), intp(tiles[cell, 1]), intp(tiles[cell, 2]), intp(tiles[cell, 3])


@inline
def _list_contacts(mesh: Mesh, direction: int, cell: int, x: int, y: int, length: int) -> None:
    """Find the neighbours on one edge, by walking the pixels beyond it from `owner[y, x]` on."""
    contacts = mesh.contacts
    dx = int(direction < WEST)
    dy = int(direction >= WEST)
    first = mesh.owner[uintp(y), uintp(x)]
    contacts.first[direction, uintp(cell)] = first
    if first >= mesh.ring_at:  # see `_average_ring`
        return
    previous = first
    for along in range(1, length):
        neighbour = mesh.owner[uintp(y + along * dy), uintp(x + along * dx)]
        count = contacts.counts[direction]
        if neighbour != previous:
            contacts.further[direction, count, 0] = cell
            contacts.further[direction, count, 1] = neighbour
            contacts.shares[direction, count] = 1 / length
            contacts.counts[direction] = count + 1
        elif neighbour != first:
            contacts.shares[direction, count - 1] += 1 / length
        previous = neighbour


@inline
def _border_cell(mesh: Mesh, direction: int, remaining: int) -> int:
    """The cell at the place that has `remaining` places to go, clockwise, on this border."""
    height = mesh.owner.shape[0] - 2
    width = mesh.owner.shape[1] - 2
    if direction == NORTH:
        return mesh.owner[1, width + 1 - remaining]
    if direction == EAST:
        return mesh.owner[height + 1 - remaining, width]
    if direction == SOUTH:
        return mesh.owner[height, remaining]
    return mesh.owner[remaining, 1]


@part
def _average_ring(mesh: Mesh) -> None:
    """Give each edge on the border the ring's mean along it, in the column of its one contact."""
    height = mesh.owner.shape[0] - 2
    width = mesh.owner.shape[1] - 2
    states = len(mesh.values) - len(mesh.diffused)
    place = 0
    for direction in NORTH, EAST, SOUTH, WEST:
        horizontal = direction < WEST
        end = place + (width if horizontal else height)
        while place < end:
            cell = _border_cell(mesh, direction, end - place)
            length = mesh.tiles[cell, 2] if horizontal else mesh.tiles[cell, 3]
            total = 0.0
            for along in range(length):
                total += mesh.ring[place + along]
            mean = total / length
            column = mesh.contacts.first[direction, cell]
            for k in range(len(mesh.diffused)):
                mesh.values[states + k, column] = mean
                mesh.across[k, column] = mean
                mesh.diffused[k, column] = mean
            place += length


@part
def connect(mesh: Mesh) -> None:
    """Fill `owner`, `contacts` and the ring's columns from the tiles."""
    for i in range(mesh.stop):
        x, y, width, height = tile_of(mesh.tiles, i)
        mesh.owner[uintp(y + 1), uintp(x + 1)] = i
        if width * height > 1:  # single pixels are common, and skip the cost of the loops
            for column in range(x + 1, x + 1 + width):
                for row in range(y + 1, y + 1 + height):
                    mesh.owner[uintp(row), uintp(column)] = i
    for direction in range(4):
        mesh.contacts.counts[direction] = 0
    for i in range(mesh.stop):
        x, y, width, height = tile_of(mesh.tiles, i)
        left = x + 1  # in `owner`, which has a frame
        top = y + 1
        _list_contacts(mesh, NORTH, i, left, top - 1, width)
        _list_contacts(mesh, SOUTH, i, left, top + height, width)
        _list_contacts(mesh, WEST, i, left - 1, top, height)
        _list_contacts(mesh, EAST, i, left + width, top, height)
    _average_ring(mesh)


@kernel
def _connect(values: np.ndarray, grid: Mesh) -> None:
    """`connect`, for Python to call. `values` only tells `kernel` the precision."""
    connect(grid)


@part
def set_ring(mesh: Mesh, ring: np.ndarray) -> None:
    for i in range(len(ring)):
        mesh.ring[i] = ring[i]
    _average_ring(mesh)


@part
def _fill_sides(mesh: Mesh, direction: int, chemicals: np.ndarray) -> None:
    """Fill one direction's rows of `sides` from `chemicals` (chemical, column).

    Two chemicals, `a` and `b`, share each look-up of a neighbour. With an odd count, the last
    chemical is both `a` and `b`, so both results must be computed before either is stored.
    """
    contacts = mesh.contacts
    first = contacts.first[direction]
    further = contacts.further[direction]
    count = len(chemicals)
    for k in range(0, count, 2):
        second = min(k + 1, count - 1)
        a = chemicals[k]
        b = chemicals[second]
        side_a = mesh.sides[direction * count + k]
        side_b = mesh.sides[direction * count + second]
        for i in range(mesh.stop):
            new_a = a[first[i]]
            new_b = b[first[i]]
            side_a[i] = new_a
            side_b[i] = new_b
        for contact in range(contacts.counts[direction]):
            cell = further[contact, 0]
            neighbour = further[contact, 1]
            share = contacts.shares[direction, contact]
            new_a = side_a[cell] + share * (a[neighbour] - a[first[cell]])
            new_b = side_b[cell] + share * (b[neighbour] - b[first[cell]])
            side_a[cell] = new_a
            side_b[cell] = new_b


@inline
def _diffuse_axis(mesh: Mesh, direction: int, source: np.ndarray, target: np.ndarray) -> None:
    """Diffuse along one axis: `direction` is NORTH or WEST, and the next one is its opposite."""
    _fill_sides(mesh, direction, source)
    _fill_sides(mesh, direction + 1, source)
    for k in range(len(source)):
        row = direction * len(source) + k
        for i in range(0, mesh.stop, lanes(source)):
            side = load(mesh.sides, row, i)
            opposite = load(mesh.sides, row + len(source), i)
            store(target, k, i, blend(load(source, k, i), (side, opposite)))


@inline
def diffuse(mesh: Mesh) -> None:
    """Fill `across` and `diffused` from the chemicals, and then `sides` for `gather`."""
    states = len(mesh.values) - len(mesh.diffused)
    chemicals = mesh.values[states:]
    if mesh.diffuses:
        _diffuse_axis(mesh, WEST, chemicals, mesh.across)
        _diffuse_axis(mesh, NORTH, mesh.across, mesh.diffused)
    else:
        for k in range(len(chemicals)):
            for i in range(0, mesh.stop, lanes(chemicals)):
                store(mesh.diffused, k, i, load(chemicals, k, i))
    for direction in range(4):
        _fill_sides(mesh, direction, mesh.diffused)


@inline
def gather(mesh: Mesh, i: int, inputs: np.ndarray, column: int) -> None:
    """Write the states and the north, south, west and east sides of the pack of cells at `i`."""
    states = len(mesh.values) - len(mesh.diffused)
    for k in range(states):
        store(inputs, k, column, load(mesh.values, k, i))
    for k in range(len(mesh.sides)):
        store(inputs, states + k, column, load(mesh.sides, k, i))


@part
def _side_backward(
    mesh: Mesh, direction: int, grad_side: np.ndarray, grad_chemical: np.ndarray, factor: float
) -> None:
    """The transpose of `_fill_sides` for one plane, times `factor`, added to `grad_chemical`."""
    contacts = mesh.contacts
    first = contacts.first[direction]
    further = contacts.further[direction]
    for i in range(mesh.stop):
        grad_chemical[first[i]] += factor * grad_side[i]
    for contact in range(contacts.counts[direction]):
        cell = further[contact, 0]
        neighbour = further[contact, 1]
        moved = factor * contacts.shares[direction, contact] * grad_side[cell]
        grad_chemical[neighbour] += moved
        grad_chemical[first[cell]] -= moved


@part
def _diffuse_axis_backward(
    mesh: Mesh, direction: int, grad_after: np.ndarray, grad_before: np.ndarray
) -> None:
    """The transpose of `_diffuse_axis` for one plane."""
    for i in range(len(grad_before)):
        grad_before[i] = grad_after[i] / 2 if i < mesh.stop else 0
    # As in `blend`, the cell itself has a weight of 1/2, and each side 1/4.
    _side_backward(mesh, direction, grad_after, grad_before, 0.25)
    _side_backward(mesh, direction + 1, grad_after, grad_before, 0.25)


@part
def diffuse_backward(grad_grid: Mesh, grad_sides: np.ndarray, grad_state: np.ndarray) -> None:
    """The transpose of diffusing and gathering; see `grid.diffuse_backward`."""
    chemicals = len(grad_grid.diffused)
    states = len(grad_state) - chemicals
    for k in range(chemicals):
        grad_chemical = grad_state[states + k]
        grad = grad_grid.diffused[k]
        grad_across = grad_grid.across[k]
        for i in range(len(grad)):
            grad[i] = grad_chemical[i] if i < grad_grid.stop else 0
        for direction in range(4):
            _side_backward(grad_grid, direction, grad_sides[direction * chemicals + k], grad, 1.0)
        if grad_grid.diffuses:
            _diffuse_axis_backward(grad_grid, NORTH, grad, grad_across)
            _diffuse_axis_backward(grad_grid, WEST, grad_across, grad)
        for i in range(grad_grid.stop):
            grad_chemical[i] = grad[i]
