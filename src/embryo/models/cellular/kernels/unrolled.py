"""Back-propagation through time, for a development of a fixed number of steps.

A *tape* (step, variable, cell) holds an embryo's values before the first step and after each, with
the cells padded to whole packs with zeros. `record` fills it, and `rewind` goes back along it.
Hidden neurons are not stored, but computed again on the way back.
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import forward
from embryo.compiled.dense_gradient import backward, collect_gradient
from embryo.compiled.packs import lanes, load, store
from embryo.models.cellular.kernels.development import step
from embryo.models.cellular.kernels.grid import Grid, diffuse, diffuse_backward, gather, set_ring
from embryo.models.cellular.kernels.noise import Noise, gaussian, updates


@inline
def _copy(
    source: np.ndarray, source_start: int, target: np.ndarray, target_start: int, columns: int
) -> None:
    """Copy `columns` columns of every row, a pack at a time."""
    for k in range(len(source)):
        for i in range(0, columns, lanes(source)):
            store(target, k, target_start + i, load(source, k, source_start + i))


@inline
def _add(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        for i in range(0, source.shape[1], lanes(source)):
            store(target, k, i, load(target, k, i) + load(source, k, i))


@kernel
def record(
    weights: np.ndarray,
    tape: np.ndarray,
    ring: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
    noise: Noise | None,
) -> None:
    """Develop from the values in `tape[0]`, and fill the rest of the tape."""
    set_ring(grid, ring)
    _copy(tape[0], 0, grid.values, grid.start, tape.shape[2])
    for t in range(1, len(tape)):
        step(weights, widths, neurons, grid, False, noise, t - 1)
        _copy(grid.values, grid.start, tape[t], 0, tape.shape[2])


@kernel
def rewind(
    weights: np.ndarray,
    tape: np.ndarray,
    ring: np.ndarray,
    noise: Noise | None,
    grad_state: np.ndarray,
    gradient: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
    deltas: np.ndarray,
    gradient_sums: np.ndarray,
    grad_grid: Grid,
    grad_sides: np.ndarray,
    grad_idle: np.ndarray,
) -> None:
    """Back-propagate along the tape, and add the weights' gradient to `gradient`.

    `grad_state` (variable, cell) covers both states and chemicals. On entry it holds the loss's
    gradient with respect to the tape's last values, and on return with respect to its first. The
    arguments from `neurons` on are working memory; see `embryo.compiled.dense_gradient` and
    `grid.diffuse_backward`. `grad_idle` is like `grad_state`, and keeps the gradient of cells that
    did not update, which passes the step unchanged.
    """
    states = len(grid.values) - len(grid.diffused)
    output_row = len(neurons) - len(grid.values)
    set_ring(grid, ring)
    for t in range(len(tape) - 1, 0, -1):
        _copy(tape[t - 1], 0, grid.values, grid.start, tape.shape[2])
        diffuse(grid)
        for i in range(grid.start, grid.stop, lanes(tape)):
            cell = i - grid.start
            gather(grid, i, neurons, 0)
            forward(weights, widths[:-1], neurons, True)  # the last layer is on the tape
            for k in range(len(grad_state)):
                value = load(tape[t], k, cell)
                grad = load(grad_state, k, cell)
                if noise is not None:
                    value = value - gaussian(noise, t - 1, k, cell)
                    updating = updates(noise, t - 1, cell)
                    store(grad_idle, k, cell, (1 - updating) * grad)
                    grad = updating * grad
                store(deltas, output_row + k, 0, grad * (1 - value * value))
            backward(weights, widths, neurons, deltas, gradient_sums, True)
            for k in range(len(grad_state)):
                # A state is an input. A diffused chemical is added to its output's pre-activation.
                row = k if k < states else output_row + k
                store(grad_state, k, cell, load(deltas, row, 0))
            for k in range(len(grad_sides)):
                store(grad_sides, k, i, load(deltas, states + k, 0))
        diffuse_backward(grad_grid, grad_sides, grad_state)
        if noise is not None:
            _add(grad_idle, grad_state)
    collect_gradient(gradient_sums, gradient)
