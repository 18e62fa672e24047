"""Back-propagation through the dense layers of `dense`, on one pack of cells at a time.

It takes two more arrays of working memory:

- `deltas` is laid out like `neurons`, and holds the loss's derivative with respect to each input
  and each neuron's pre-activation.
- `gradient_sums` (weight, lane) holds partial sums. Those of a row add up to the loss's derivative
  with respect to that weight.
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import forward_pack, multiply
from embryo.compiled.packs import add_products, filled, lanes, load, store
from embryo.compiled.tanh import tanh


@inline
def _add_layer_gradient(
    gradient_sums: np.ndarray,
    first_bias: int,
    neurons: np.ndarray,
    deltas: np.ndarray,
    input_row: int,
    row: int,
    end: int,
) -> None:
    """Add delta times input for each weight of the layer in rows `row` to `end`.

    Two neurons at a time share each load of an input.
    """
    stride = row - input_row + 1  # each neuron has a bias, and then a weight for each input
    bias_input = filled(neurons, 1)
    for j in range(row, end, 2):
        at = first_bias + (j - row) * stride
        has_second = j + 1 < end
        delta = load(deltas, j, 0)
        second_delta = load(deltas, min(j + 1, end - 1), 0)
        add_products(gradient_sums, at, delta, bias_input)
        if has_second:
            add_products(gradient_sums, at + stride, second_delta, bias_input)
        for i in range(1, stride):
            x = load(neurons, input_row + i - 1, 0)
            add_products(gradient_sums, at + i, delta, x)
            if has_second:
                add_products(gradient_sums, at + stride + i, second_delta, x)


@inline
def backward(
    weights: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    deltas: np.ndarray,
    gradient_sums: np.ndarray,
    to_inputs: bool,
) -> None:
    """From the last layer's deltas, fill those of earlier layers and add to `gradient_sums`.

    `neurons` must hold the forward pass. The inputs' deltas are filled only if `to_inputs`.
    """
    first_bias = len(weights)
    end = len(neurons)
    for layer in range(len(widths) - 1, 0, -1):
        fan_in = widths[layer - 1]
        row = end - widths[layer]
        input_row = row - fan_in
        first_bias -= widths[layer] * (fan_in + 1)
        _add_layer_gradient(gradient_sums, first_bias, neurons, deltas, input_row, row, end)
        if layer > 1 or to_inputs:
            transposed = (first_bias + 1, 1, fan_in + 1, False)  # a `Matrix`, with strides swapped
            multiply(weights, transposed, deltas, (row, end), (input_row, row), False)
        if layer > 1:
            for k in range(input_row, row):
                activation = load(neurons, k, 0)
                store(deltas, k, 0, load(deltas, k, 0) * (1 - activation * activation))
        end = row


@inline
def collect_gradient(gradient_sums: np.ndarray, gradient: np.ndarray) -> None:
    """Add the partial sums to `gradient` (weight), and clear them."""
    for weight in range(len(gradient)):
        subtotal = gradient_sums.dtype.type(0)
        for lane in range(gradient_sums.shape[1]):
            subtotal += gradient_sums[weight, lane]
            gradient_sums[weight, lane] = 0
        gradient[weight] += subtotal


@kernel
def fit_gradient(
    weights: np.ndarray,
    widths: np.ndarray,
    inputs: np.ndarray,
    colours: np.ndarray,
    importance: np.ndarray,
    cross_entropy: float,
    squared_errors: np.ndarray,
    gradient: np.ndarray,
    neurons: np.ndarray,
    deltas: np.ndarray,
    gradient_sums: np.ndarray,
) -> None:
    """The errors and gradient of a network that is to map `inputs` (input, cell) to `colours`.

    Each neuron of the last layer gives one channel of `colours` (channel, cell), as (1 + tanh) / 2.
    `squared_errors` (1, cell) gets each cell's sum over the channels. The gradient of their sum,
    weighted by `importance` (1, cell), is added to `gradient` (weight).

    That gradient is exact for a `cross_entropy` of 0. Toward 1 it blends into the gradient of the
    cross-entropy, which does not vanish when an output saturates.
    """
    for i in range(0, inputs.shape[1], lanes(inputs)):
        output_row = forward_pack(weights, widths, neurons, inputs, i)
        squares = filled(weights, 0)
        for k in range(len(colours)):
            activation = tanh(load(neurons, output_row + k, 0))
            error = (1 + activation) * 0.5 - load(colours, k, i)
            squares += error * error
            # The 2 from the square cancels the 1/2 in the colour.
            derivative = 1 - (1 - cross_entropy) * activation * activation
            store(deltas, output_row + k, 0, load(importance, 0, i) * error * derivative)
        store(squared_errors, 0, i, squares)
        backward(weights, widths, neurons, deltas, gradient_sums, False)
    collect_gradient(gradient_sums, gradient)
