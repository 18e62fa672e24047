"""The variable grid: cells of any size, and the means along their shared edges."""

from typing import NamedTuple

import numpy as np
from numba import uintp
from numpy.typing import DTypeLike

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.packs import aligned_zeros, lanes, load, store, whole_packs
from embryo.models.cellular.kernels.lattice import blend

NORTH, SOUTH, WEST, EAST = range(4)


class Contacts(NamedTuple):
    """Whom the cells touch. Each array starts with the direction.

    A side is that of the cell's `first` neighbour, moved toward each further one by its share.
    """

    first: np.ndarray  # (direction, cell)
    further: np.ndarray  # (direction, contact): the cell, and its further neighbour
    shares: np.ndarray  # (direction, contact): how much of the edge that neighbour covers
    counts: np.ndarray  # (direction): how many further contacts there are


class Mesh(NamedTuple):
    """Working memory. Each plane has the cells first and, from `ring_at` on, the border ring."""

    values: np.ndarray  # states, then chemicals
    across: np.ndarray  # chemicals, diffused across
    diffused: np.ndarray  # and then down
    sides: np.ndarray  # the chemicals of the north, south, west and east sides
    tiles: np.ndarray  # each cell's x, y, width and height, in the order of its top-left corner
    owner: np.ndarray  # the column of every pixel's cell, framed by those of the ring
    contacts: Contacts
    ring: np.ndarray
    ring_at: int
    diffuses: bool
    start: int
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
    """A grid of zeros, in a ring of zeros. It has room for no more cells than these."""
    ring_at, ring = whole_packs(len(tiles), dtype), np.arange(2 * (width + height))
    values, across, diffused, sides = (
        aligned_zeros(rows, ring_at + len(ring), dtype)
        for rows in (states + chemicals, chemicals, chemicals, 4 * chemicals)
    )
    owner = np.zeros((height + 2, width + 2), np.uint32)
    edges = np.split(ring_at + ring, [width, width + height, 2 * width + height])
    owner[0, 1:-1], owner[1:-1, -1], owner[-1, -2:0:-1], owner[-2:0:-1, 0] = edges
    contacts = Contacts(
        np.zeros((4, len(tiles)), np.uint32),
        np.zeros((4, width * height, 2), np.uint32),
        np.zeros((4, width * height), dtype),
        np.zeros(4, int),
    )
    tiles = tiles.astype(np.int16)
    mesh = Mesh(
        values,
        across,
        diffused,
        sides,
        tiles,
        owner,
        contacts,
        np.zeros(len(ring), dtype),
        ring_at,
        diffuses,
        0,
        len(tiles),
    )
    _connect(values, mesh)
    return mesh


@inline
def _touch(mesh: Mesh, direction: int, cell: int, x: int, y: int, length: int) -> None:
    """Walk along the pixels beyond one edge, from (x, y) in `owner`."""
    contacts, dx, dy = mesh.contacts, int(direction < WEST), int(direction >= WEST)
    contacts.first[direction, uintp(cell)] = last = first = mesh.owner[uintp(y), uintp(x)]
    for along in range(1, length if first < mesh.ring_at else 0):
        other, n = (
            mesh.owner[uintp(y + along * dy), uintp(x + along * dx)],
            contacts.counts[direction],
        )
        if other != last:
            contacts.further[direction, n, 0], contacts.further[direction, n, 1] = cell, other
            contacts.shares[direction, n], contacts.counts[direction] = 1 / length, n + 1
        elif other != first:
            contacts.shares[direction, n - 1] += 1 / length
        last = other


@part
def _average_ring(mesh: Mesh) -> None:
    """An edge on the border has one contact, whose column holds the ring's mean along it."""
    height, width = mesh.owner.shape[0] - 2, mesh.owner.shape[1] - 2
    states, place = len(mesh.values) - len(mesh.diffused), 0
    for direction in NORTH, EAST, SOUTH, WEST:
        end = place + (width if direction < WEST else height)
        while place < end:
            left = end - place
            x = (width + 1 - left, left, 1, width)[direction]
            y = (1, height, left, height + 1 - left)[direction]
            cell = mesh.owner[y, x]
            length, total = mesh.tiles[cell, 2 + (direction >= WEST)], 0.0
            for along in range(length):
                total += mesh.ring[place + along]
            at, place = mesh.contacts.first[direction, cell], place + length
            for k in range(len(mesh.diffused)):
                mesh.values[states + k, at] = total / length
                mesh.across[k, at] = mesh.diffused[k, at] = total / length


@part
def connect(mesh: Mesh) -> None:
    """Fill `owner` and `contacts` from the tiles."""
    tiles = mesh.tiles
    for i in range(mesh.stop):
        x, y, width, height = tiles[i, 0], tiles[i, 1], tiles[i, 2], tiles[i, 3]
        mesh.owner[uintp(y + 1), uintp(x + 1)] = i
        if width * height > 1:
            for column in range(x + 1, x + 1 + width):
                for row in range(y + 1, y + 1 + height):
                    mesh.owner[uintp(row), uintp(column)] = i
    for direction in range(4):
        mesh.contacts.counts[direction] = 0
    for i in range(mesh.stop):
        x, y, width, height = tiles[i, 0] + 1, tiles[i, 1] + 1, tiles[i, 2], tiles[i, 3]
        _touch(mesh, NORTH, i, x, y - 1, width)
        _touch(mesh, SOUTH, i, x, y + height, width)
        _touch(mesh, WEST, i, x - 1, y, height)
        _touch(mesh, EAST, i, x + width, y, height)
    _average_ring(mesh)


@kernel
def _connect(values: np.ndarray, grid: Mesh) -> None:
    connect(grid)


@part
def set_ring(mesh: Mesh, ring: np.ndarray) -> None:
    for i in range(len(ring)):
        mesh.ring[i] = ring[i]
    _average_ring(mesh)


@part
def _sense(mesh: Mesh, direction: int, chemicals: np.ndarray) -> None:
    """Fill one direction's `sides`, two chemicals at a time so that they share the lookups."""
    contacts, count = mesh.contacts, len(chemicals)
    first, further = contacts.first[direction], contacts.further[direction]
    for k in range(0, count, 2):
        pair = k, min(k + 1, count - 1)
        a, b = chemicals[pair[0]], chemicals[pair[1]]
        side_a, side_b = mesh.sides[direction * count + k], mesh.sides[direction * count + pair[1]]
        for i in range(mesh.stop):
            side_a[i], side_b[i] = a[first[i]], b[first[i]]
        for n in range(contacts.counts[direction]):
            cell, other, share = further[n, 0], further[n, 1], contacts.shares[direction, n]
            side_a[cell], side_b[cell] = (
                side_a[cell] + share * (a[other] - a[first[cell]]),
                side_b[cell] + share * (b[other] - b[first[cell]]),
            )


@inline
def _blur(mesh: Mesh, direction: int, source: np.ndarray, target: np.ndarray) -> None:
    """Diffuse along `direction` and the opposite one that follows it."""
    _sense(mesh, direction, source)
    _sense(mesh, direction + 1, source)
    for k in range(len(source)):
        row = direction * len(source) + k
        for i in range(0, mesh.stop, lanes(source)):
            sides = load(mesh.sides, row, i), load(mesh.sides, row + len(source), i)
            store(target, k, i, blend(load(source, k, i), sides))


@inline
def diffuse(mesh: Mesh) -> None:
    """Also fills `sides`."""
    chemicals = mesh.values[len(mesh.values) - len(mesh.diffused) :]
    if mesh.diffuses:
        _blur(mesh, WEST, chemicals, mesh.across)
        _blur(mesh, NORTH, mesh.across, mesh.diffused)
    else:
        for k in range(len(chemicals)):
            for i in range(0, mesh.stop, lanes(chemicals)):
                store(mesh.diffused, k, i, load(chemicals, k, i))
    for direction in range(4):
        _sense(mesh, direction, mesh.diffused)


@inline
def gather(mesh: Mesh, i: int, inputs: np.ndarray, column: int) -> None:
    states = len(mesh.values) - len(mesh.diffused)
    for k in range(states):
        store(inputs, k, column, load(mesh.values, k, i))
    for k in range(len(mesh.sides)):
        store(inputs, states + k, column, load(mesh.sides, k, i))


@part
def _side_back(
    mesh: Mesh, direction: int, side: np.ndarray, plane: np.ndarray, gain: float
) -> None:
    """The transpose of `_sense` for one chemical, added to `plane`."""
    contacts = mesh.contacts
    first, further = contacts.first[direction], contacts.further[direction]
    for i in range(mesh.stop):
        plane[first[i]] += gain * side[i]
    for n in range(contacts.counts[direction]):
        moved = gain * contacts.shares[direction, n] * side[further[n, 0]]
        plane[further[n, 1]] += moved
        plane[first[further[n, 0]]] -= moved


@part
def _blur_back(mesh: Mesh, direction: int, source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i] / 2 if i < mesh.stop else 0
    _side_back(mesh, direction, source, target, 0.25)
    _side_back(mesh, direction + 1, source, target, 0.25)


@part
def spread_back(mirror: Mesh, sides: np.ndarray, pull: np.ndarray) -> None:
    chemicals = len(mirror.diffused)
    for k in range(chemicals):
        own, plane, spare = pull[len(pull) - chemicals + k], mirror.diffused[k], mirror.across[k]
        for i in range(len(plane)):
            plane[i] = own[i] if i < mirror.stop else 0
        for direction in range(4):
            _side_back(mirror, direction, sides[direction * chemicals + k], plane, 1.0)
        if mirror.diffuses:
            _blur_back(mirror, NORTH, plane, spare)
            _blur_back(mirror, WEST, spare, plane)
        for i in range(mirror.stop):
            own[i] = plane[i]
