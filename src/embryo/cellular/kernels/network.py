"""Dense layers on one pack of cells.

`weights` lists each neuron as its bias followed by its weights, layer after layer. `widths` gives
the number of inputs and then each layer's neurons. `neurons` has one row for each of those.
"""

import numpy as np
from numba import uintp

from embryo.cellular.kernels.compiler import inline, kernel
from embryo.cellular.kernels.packs import Pack, filled, lanes, load, store
from embryo.cellular.kernels.tanh import tanh


@inline
def _put(neurons: np.ndarray, row: int, drive: Pack, squash: bool) -> None:
    store(neurons, row, 0, tanh(drive) if squash else drive)


@inline
def _block(
    count: int,
    weights: np.ndarray,
    first: int,
    neurons: np.ndarray,
    source: int,
    inputs: int,
    row: int,
    squash: bool,
) -> None:
    """Up to four neurons, which stay in registers and share each load of an input.

    `count` is a constant wherever this is inlined, so the unused sums compile to nothing.
    """
    a, b, c, d = first, first + inputs + 1, first + 2 * (inputs + 1), first + 3 * (inputs + 1)
    sum_a = filled(weights, weights[uintp(a)])
    sum_b = filled(weights, weights[uintp(b)] if count > 1 else 0)
    sum_c = filled(weights, weights[uintp(c)] if count > 2 else 0)
    sum_d = filled(weights, weights[uintp(d)] if count > 3 else 0)
    for i in range(1, inputs + 1):
        x = load(neurons, source + i - 1, 0)
        sum_a += weights[uintp(a + i)] * x
        if count > 1:
            sum_b += weights[uintp(b + i)] * x
        if count > 2:
            sum_c += weights[uintp(c + i)] * x
        if count > 3:
            sum_d += weights[uintp(d + i)] * x
    _put(neurons, row, sum_a, squash)
    if count > 1:
        _put(neurons, row + 1, sum_b, squash)
    if count > 2:
        _put(neurons, row + 2, sum_c, squash)
    if count > 3:
        _put(neurons, row + 3, sum_d, squash)


@inline
def forward(weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray) -> int:
    """Fill the rows after the inputs; return the first row of the last layer, which has no tanh."""
    first = source = 0
    for layer in range(1, len(widths)):
        inputs, squash = widths[layer - 1], layer < len(widths) - 1
        row, end = source + inputs, source + inputs + widths[layer]
        while row < end:
            count = min(end - row, 4)
            if count == 4:
                _block(4, weights, first, neurons, source, inputs, row, squash)
            elif count == 3:
                _block(3, weights, first, neurons, source, inputs, row, squash)
            elif count == 2:
                _block(2, weights, first, neurons, source, inputs, row, squash)
            else:
                _block(1, weights, first, neurons, source, inputs, row, squash)
            row, first = row + count, first + count * (inputs + 1)
        source += inputs
    return source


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
            for k in range(len(inputs)):
                store(neurons, k, 0, load(inputs, k, i))
            last = forward(weights[network], widths, neurons)
            for k in range(widths[-1]):
                store(outputs[network], k, i, load(neurons, last + k, 0))
