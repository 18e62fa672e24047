"""Back-propagation through development.

A *tape* holds an embryo's values (step, variable, cell). Zeros fill up each row's last pack.
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import forward
from embryo.compiled.dense_gradient import backward, collect
from embryo.compiled.packs import lanes, load, store
from embryo.models.cellular.kernels.development import step
from embryo.models.cellular.kernels.grid import Grid, diffuse, gather, set_ring, spread_back


@inline
def _copy(source: np.ndarray, start: int, target: np.ndarray, to: int, cells: int) -> None:
    for k in range(len(source)):
        for i in range(0, cells, lanes(source)):
            store(target, k, to + i, load(source, k, start + i))


@kernel
def record(
    weights: np.ndarray,
    tape: np.ndarray,
    ring: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
) -> None:
    """Fill the tape from its first entry on."""
    set_ring(grid, ring)
    _copy(tape[0], 0, grid.values, grid.start, tape.shape[2])
    for t in range(1, len(tape)):
        step(weights, widths, neurons, grid, False)
        _copy(grid.values, grid.start, tape[t], 0, tape.shape[2])


@kernel
def rewind(
    weights: np.ndarray,
    tape: np.ndarray,
    ring: np.ndarray,
    pull: np.ndarray,
    gradient: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
    deltas: np.ndarray,
    tallies: np.ndarray,
    mirror: Grid,
    sides: np.ndarray,
) -> None:
    """Carry `pull`, the loss's derivative by the tape's last values, back to its first.

    The derivatives by the weights are added to `gradient`. `mirror` is a grid with a ring of
    zeros, and `sides` has planes like it for the derivatives by the four sides.
    """
    chemicals = len(grid.diffused)
    states, last = len(grid.values) - chemicals, len(neurons) - len(grid.values)
    set_ring(grid, ring)
    for t in range(len(tape) - 1, 0, -1):
        _copy(tape[t - 1], 0, grid.values, grid.start, tape.shape[2])
        diffuse(grid)
        for i in range(grid.start, grid.stop, lanes(tape)):
            gather(grid, i, neurons, 0)
            forward(weights, widths[:-1], neurons, True)
            for k in range(len(pull)):
                value = load(tape[t], k, i - grid.start)
                store(deltas, last + k, 0, load(pull, k, i - grid.start) * (1 - value * value))
            backward(weights, widths, neurons, deltas, tallies, True)
            for k in range(len(pull)):
                store(pull, k, i - grid.start, load(deltas, k if k < states else last + k, 0))
            for k in range(len(sides)):
                store(sides, k, i, load(deltas, states + k, 0))
        spread_back(mirror, sides, pull)
    collect(tallies, gradient)
