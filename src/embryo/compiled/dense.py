"""Dense layers on one pack of cells.

`weights` lists each neuron as its bias followed by its weights, layer after layer. `widths` gives
the number of inputs and then each layer's neurons. `neurons` has one row for each of those.
"""

import numpy as np
from numba import uintp

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.packs import ROOMY, Pack, filled, lanes, load, store
from embryo.compiled.tanh import tanh

Matrix = tuple[int, int, int, bool]
"""Where a matrix lies in `weights`: its first weight, its strides from one neuron and from one
input to the next, and whether a bias precedes each neuron's weights."""


@inline
def _put(neurons: np.ndarray, row: int, drive: Pack, squash: bool) -> None:
    store(neurons, row, 0, tanh(drive) if squash and ROOMY else drive)


@inline
def _block(
    count: int,
    weights: np.ndarray,
    matrix: Matrix,
    neurons: np.ndarray,
    inputs: tuple[int, int],
    row: int,
    squash: bool,
) -> None:
    """Up to four neurons, which stay in registers and share each load of an input.

    `count` is a constant wherever this is inlined, so the unused sums compile to nothing.
    """
    at, down, across, biased = matrix
    a = filled(weights, weights[uintp(at - 1)] if biased else 0)
    b = filled(weights, weights[uintp(at - 1 + down)] if biased and count > 1 else 0)
    c = filled(weights, weights[uintp(at - 1 + 2 * down)] if biased and count > 2 else 0)
    d = filled(weights, weights[uintp(at - 1 + 3 * down)] if biased and count > 3 else 0)
    for source in range(inputs[0], inputs[1]):
        x = load(neurons, source, 0)
        a += weights[uintp(at)] * x
        if count > 1:
            b += weights[uintp(at + down)] * x
        if count > 2:
            c += weights[uintp(at + 2 * down)] * x
        if count > 3:
            d += weights[uintp(at + 3 * down)] * x
        at += across
    _put(neurons, row, a, squash)
    if count > 1:
        _put(neurons, row + 1, b, squash)
    if count > 2:
        _put(neurons, row + 2, c, squash)
    if count > 3:
        _put(neurons, row + 3, d, squash)


@inline
def multiply(
    weights: np.ndarray,
    matrix: Matrix,
    neurons: np.ndarray,
    inputs: tuple[int, int],
    outputs: tuple[int, int],
    squash: bool,
) -> None:
    """Fill one span of rows with the matrix times another."""
    first, down, across, biased = matrix
    row, end = outputs
    while row < end:
        part = first + (row - outputs[0]) * down, down, across, biased
        if end - row >= 4:
            _block(4, weights, part, neurons, inputs, row, squash)
        elif end - row == 3:
            _block(3, weights, part, neurons, inputs, row, squash)
        elif end - row == 2:
            _block(2, weights, part, neurons, inputs, row, squash)
        else:
            _block(1, weights, part, neurons, inputs, row, squash)
        row += 4
    if squash and not ROOMY:  # tanh needs registers of its own
        for row in range(*outputs):
            store(neurons, row, 0, tanh(load(neurons, row, 0)))


@inline
def forward(weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray, squash_last: bool) -> int:
    """Fill the rows after the inputs, and return the first row of the last layer."""
    first = source = 0
    for layer in range(1, len(widths)):
        inputs, row = widths[layer - 1], source + widths[layer - 1]
        matrix, squash = (first + 1, inputs + 1, 1, True), squash_last or layer < len(widths) - 1
        multiply(weights, matrix, neurons, (source, row), (row, row + widths[layer]), squash)
        first, source = first + widths[layer] * (inputs + 1), row
    return source


@inline
def feed(
    weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray, inputs: np.ndarray, i: int
) -> int:
    """`forward` on the pack that starts at column `i` of `inputs`."""
    for k in range(len(inputs)):
        store(neurons, k, 0, load(inputs, k, i))
    return forward(weights, widths, neurons, False)


@kernel
def feed_forward(
    weights: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Run each row of `weights` on all columns of `inputs`, and stop before the last tanh."""
    for network in range(len(weights)):
        for i in range(0, inputs.shape[1], lanes(inputs)):
            last = feed(weights[network], widths, neurons, inputs, i)
            for k in range(widths[-1]):
                store(outputs[network], k, i, load(neurons, last + k, 0))
