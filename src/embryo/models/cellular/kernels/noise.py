"""Noise in every step: Gaussian noise on all values, and cells that update only by chance.

Drawing new random numbers would cost several times as much as the step itself. So they are drawn
once, into a table. In each step, each variable reads its cells' numbers from that table, starting
at a place that is a hash of the step and the variable. A step's noise can therefore be read again,
as back-propagation needs, and it is the same on any CPU and in any thread.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.packs import Pack, lanes, load, packed, store, whole_packs

_PLACE_BITS = 16
_PLACES = 1 << _PLACE_BITS  # where a variable may start reading: so many that repeats are rare
_MOST_VARIABLES = 256
_UPDATES, _GAUSSIAN = range(2)  # the rows of `Noise.table`


class Noise(NamedTuple):
    """The random numbers of a development, in the form that the kernels read.

    Attributes:
        table: (2, column). One row has 1 for a cell that updates and 0 for one that does not. The
            other has the Gaussian noise.
        first_step: the number that is hashed for the next step. A seed decides where it begins.
    """

    table: np.ndarray
    first_step: int

    def after(self, steps: int) -> Noise:
        """The noise of the same development, from so many steps later on."""
        return Noise(self.table, self.first_step + steps)


def new_noise(sigma: float, update_rate: float, cells: int, dtype: DTypeLike, seed: int) -> Noise:
    """The noise of one development. `seed` has 32 bits, and each has a stream of 2²⁴ steps."""
    blocks = 2 + whole_packs(cells, dtype) // _PLACES
    return Noise(_table(sigma, update_rate, blocks, np.dtype(dtype)), seed << 24)


@functools.lru_cache(maxsize=8)
def _table(sigma: float, update_rate: float, blocks: int, dtype: np.dtype) -> np.ndarray:
    """Blocks of `_PLACES` columns, each with the exact share of updates, mean and deviation."""
    rng = np.random.default_rng(0)
    table = []
    for _ in range(blocks):
        updates = rng.permutation(_PLACES) < update_rate * _PLACES
        gaussian = rng.standard_normal(_PLACES)
        table.append([updates, sigma * (gaussian - gaussian.mean()) / gaussian.std()])
    return packed(np.hstack(table), dtype)


@inline
def _place(noise: Noise, step: int, row: int) -> int:
    """Where to start reading the table. The hash is the last part of SplitMix64."""
    bits = np.uint64(noise.first_step + step) * np.uint64(_MOST_VARIABLES) + np.uint64(row)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(64 - _PLACE_BITS)))


@inline
def updates(noise: Noise, step: int, cell: int) -> Pack:
    """1 for each cell of the pack that updates in this step, and 0 for the others."""
    return load(noise.table, _UPDATES, _place(noise, step, 0) + cell)


@inline
def gaussian(noise: Noise, step: int, variable: int, cell: int) -> Pack:
    """What this step adds to a variable of the pack of cells."""
    return load(noise.table, _GAUSSIAN, _place(noise, step, 1 + variable) + cell)


@inline
def disturbed(old: Pack, new: Pack, noise: Noise, step: int, variable: int, cell: int) -> Pack:
    """A variable after a noisy step, from its value before and its value after a quiet one."""
    updating = updates(noise, step, cell)
    return updating * new + (1 - updating) * old + gaussian(noise, step, variable, cell)


@kernel
def disturb(old: np.ndarray, new: np.ndarray, noise: Noise) -> None:
    """Make a quiet step from `old` to `new` noisy, in `new`. Both are (variable, padded cell).

    It serves controllers that are written in Python.
    """
    for k in range(len(new)):
        for i in range(0, new.shape[1], lanes(new)):
            store(new, k, i, disturbed(load(old, k, i), load(new, k, i), noise, 0, k, i))
