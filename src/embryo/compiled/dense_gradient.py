"""Back-propagation through dense layers.

`deltas` mirrors `neurons`, with the loss's derivative by each drive or input. `tallies` has a row
per weight, whose sum is the loss's derivative by that weight.
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import feed, multiply
from embryo.compiled.packs import filled, lanes, load, store, tally
from embryo.compiled.tanh import tanh


@inline
def _tally_layer(
    tallies: np.ndarray,
    first: int,
    neurons: np.ndarray,
    deltas: np.ndarray,
    source: int,
    row: int,
    end: int,
) -> None:
    """Two neurons at a time share each load of an input."""
    stride, one = row - source + 1, filled(neurons, 1)
    for j in range(row, end, 2):
        at, pair = first + (j - row) * stride, j + 1 < end
        a, b = load(deltas, j, 0), load(deltas, min(j + 1, end - 1), 0)
        tally(tallies, at, a, one)
        if pair:
            tally(tallies, at + stride, b, one)
        for i in range(1, stride):
            x = load(neurons, source + i - 1, 0)
            tally(tallies, at + i, a, x)
            if pair:
                tally(tallies, at + stride + i, b, x)


@inline
def backward(
    weights: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    deltas: np.ndarray,
    tallies: np.ndarray,
    to_inputs: bool,
) -> None:
    """From the last layer's deltas, fill the earlier ones and add to the tallies."""
    first, end = len(weights), len(neurons)
    for layer in range(len(widths) - 1, 0, -1):
        inputs, row = widths[layer - 1], end - widths[layer]
        first, source = first - widths[layer] * (inputs + 1), row - inputs
        _tally_layer(tallies, first, neurons, deltas, source, row, end)
        if layer > 1 or to_inputs:
            transposed = first + 1, 1, inputs + 1, False
            multiply(weights, transposed, deltas, (row, end), (source, row), False)
        if layer > 1:
            for k in range(source, row):
                x = load(neurons, k, 0)
                store(deltas, k, 0, load(deltas, k, 0) * (1 - x * x))
        end = row


@inline
def collect(tallies: np.ndarray, gradient: np.ndarray) -> None:
    """Add the tallies to the gradient, and clear them."""
    for weight in range(len(gradient)):
        subtotal = tallies.dtype.type(0)
        for lane in range(tallies.shape[1]):
            subtotal += tallies[weight, lane]
            tallies[weight, lane] = 0
        gradient[weight] += subtotal


@kernel
def fit_gradient(
    weights: np.ndarray,
    widths: np.ndarray,
    inputs: np.ndarray,
    colours: np.ndarray,
    importance: np.ndarray,
    cross_entropy: float,
    misses: np.ndarray,
    gradient: np.ndarray,
    neurons: np.ndarray,
    deltas: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """For a network that ends in heads: each column's squared miss, and their weighted gradient.

    A `cross_entropy` of 0 gives the exact gradient, and 1 that of cross-entropy, which a saturated
    head still feels.
    """
    for i in range(0, inputs.shape[1], lanes(inputs)):
        last, squares = feed(weights, widths, neurons, inputs, i), filled(weights, 0)
        for k in range(len(colours)):
            squashed = tanh(load(neurons, last + k, 0))
            miss = (1 + squashed) * 0.5 - load(colours, k, i)
            squares += miss * miss
            slope = 1 - (1 - cross_entropy) * squashed * squashed
            store(deltas, last + k, 0, load(importance, 0, i) * miss * slope)
        store(misses, 0, i, squares)
        backward(weights, widths, neurons, deltas, tallies, False)
    collect(tallies, gradient)
