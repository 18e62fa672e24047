"""The forward pass of dense tanh layers, on one pack of cells at a time.

A network and its working memory are three arrays:

- `weights` (weight) lists each neuron as its bias followed by its weights, layer after layer.
- `widths` (1 + layers) gives the number of inputs, and then the size of each layer.
- `neurons` (sum of the widths, lane) has a row for each input, and then for each neuron.

A neuron's *pre-activation* is its bias plus its weighted inputs, before tanh. An index is cast to
`uintp` so that Numba leaves out its test for negative indices.
"""

import numpy as np
from numba import uintp

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.cpu import HAS_AVX512
from embryo.compiled.packs import Pack, filled, lanes, load, store
from embryo.compiled.tanh import tanh

Matrix = tuple[int, int, int, bool]
"""Where a matrix lies in `weights`: the index of its first weight, the stride from one neuron to
the next, the stride from one input to the next, and whether a bias precedes each neuron's weights.
"""

Rows = tuple[int, int]
"""The start and stop of a range of rows in `neurons`."""

# Only AVX-512 has enough registers for tanh beside a block's sums. On other CPUs, tanh is applied
# in a second pass.
_TANH_IN_BLOCK = HAS_AVX512


@inline
def _store_neuron(neurons: np.ndarray, row: int, preactivation: Pack, activate: bool) -> None:
    value = tanh(preactivation) if activate and _TANH_IN_BLOCK else preactivation
    store(neurons, row, 0, value)


@inline
def _block(
    count: int,
    weights: np.ndarray,
    matrix: Matrix,
    neurons: np.ndarray,
    inputs: Rows,
    row: int,
    activate: bool,
) -> None:
    """Compute `count` neurons, at most four, from `row` on.

    Their sums `a` to `d` stay in registers, and share each load of an input. `count` is a constant
    wherever this is inlined, so the unused sums compile to nothing.
    """
    at, neuron_stride, input_stride, biased = matrix
    bias = at - 1
    a = filled(weights, weights[uintp(bias)] if biased else 0)
    b = filled(weights, weights[uintp(bias + neuron_stride)] if biased and count > 1 else 0)
    c = filled(weights, weights[uintp(bias + 2 * neuron_stride)] if biased and count > 2 else 0)
    d = filled(weights, weights[uintp(bias + 3 * neuron_stride)] if biased and count > 3 else 0)
    for source in range(inputs[0], inputs[1]):
        x = load(neurons, source, 0)
        a += weights[uintp(at)] * x
        if count > 1:
            b += weights[uintp(at + neuron_stride)] * x
        if count > 2:
            c += weights[uintp(at + 2 * neuron_stride)] * x
        if count > 3:
            d += weights[uintp(at + 3 * neuron_stride)] * x
        at += input_stride
    _store_neuron(neurons, row, a, activate)
    if count > 1:
        _store_neuron(neurons, row + 1, b, activate)
    if count > 2:
        _store_neuron(neurons, row + 2, c, activate)
    if count > 3:
        _store_neuron(neurons, row + 3, d, activate)


@inline
def multiply(
    weights: np.ndarray,
    matrix: Matrix,
    neurons: np.ndarray,
    inputs: Rows,
    outputs: Rows,
    activate: bool,
) -> None:
    """Set the rows `outputs` to the matrix times the rows `inputs`, plus any biases.

    If `activate`, apply tanh to the result.
    """
    first, neuron_stride, input_stride, biased = matrix
    row, end = outputs
    while row < end:
        block_first = first + (row - outputs[0]) * neuron_stride
        block = (block_first, neuron_stride, input_stride, biased)
        if end - row >= 4:
            _block(4, weights, block, neurons, inputs, row, activate)
        elif end - row == 3:
            _block(3, weights, block, neurons, inputs, row, activate)
        elif end - row == 2:
            _block(2, weights, block, neurons, inputs, row, activate)
        else:
            _block(1, weights, block, neurons, inputs, row, activate)
        row += 4
    if activate and not _TANH_IN_BLOCK:
        for row in range(*outputs):
            store(neurons, row, 0, tanh(load(neurons, row, 0)))


@inline
def forward(
    weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray, activate_last: bool
) -> int:
    """Fill every layer's rows from the inputs' rows, and return the last layer's first row.

    Without `activate_last`, the last layer is left as pre-activations.
    """
    first_bias = 0
    input_row = 0
    for layer in range(1, len(widths)):
        fan_in = widths[layer - 1]
        row = input_row + fan_in
        matrix = (first_bias + 1, fan_in + 1, 1, True)
        activate = activate_last or layer < len(widths) - 1
        multiply(weights, matrix, neurons, (input_row, row), (row, row + widths[layer]), activate)
        first_bias += widths[layer] * (fan_in + 1)
        input_row = row
    return input_row


@inline
def forward_pack(
    weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray, inputs: np.ndarray, i: int
) -> int:
    """Run the network on the pack at column `i` of `inputs` (input, cell).

    Return the first row of the last layer, which is left as pre-activations.
    """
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
    """Run each network of `weights` (network, weight) on `inputs` (input, cell).

    `outputs` (network, output, cell) gets the last layer's pre-activations.
    """
    for network in range(len(weights)):
        for i in range(0, inputs.shape[1], lanes(inputs)):
            output_row = forward_pack(weights[network], widths, neurons, inputs, i)
            for k in range(widths[-1]):
                store(outputs[network], k, i, load(neurons, output_row + k, 0))
