"""The setting `backprop`: train a copy of the evolved weights with Adam, after the search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from embryo.formats.datasets import Images
from embryo.models.epigenetic.network import HINGE, Network


@dataclass(frozen=True)
class AdamHyperparameters:
    batch_size: int = 64  # larger batches give steadier gradients, and fewer steps to an epoch
    learning_rate: float = 2e-3  # at the start. It falls linearly to 0, so that the weights settle
    # Adam's usual constants. The first two are 1 - β1 and 1 - β2.
    mean_rate: float = 0.1
    square_rate: float = 0.001
    epsilon: float = 1e-8


HYPERPARAMETERS = AdamHyperparameters()


def gradients(network: Network, images: Images) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of the mean squared hinge loss with respect to `w1` and `w2`."""
    inputs, hidden, outputs = network.layers(images.pixels)
    is_own_class = network.classes[:, None] == images.labels  # (class, image)
    scores = outputs.mean(1)
    own_scores = (scores * is_own_class).sum(0)
    shortfalls = np.maximum(HINGE - own_scores + scores, 0) * ~is_own_class
    grad_scores = 2 * (shortfalls - is_own_class * shortfalls.sum(0)) / len(images.labels)
    # The next two are with respect to the layers' pre-activations.
    grad_outputs = grad_scores[:, None] * (1 - outputs**2) / outputs.shape[1]
    grad_hidden = network.w2.swapaxes(1, 2) @ grad_outputs
    if network.activation == "relu":
        grad_hidden *= hidden > 0
    else:
        grad_hidden *= 1 - hidden**2
    return grad_hidden @ inputs.T, grad_outputs @ hidden.swapaxes(1, 2)


def train(
    network: Network,
    images: Images,
    epochs: int,
    rng: np.random.Generator,
    interrupted: Callable[[], bool],
) -> Network:
    """A trained copy of the network, in float32. Training ends early once `interrupted()`."""
    hyper = HYPERPARAMETERS
    network = network.in_float32()
    layers = network.w1, network.w2
    means = [np.zeros(weights.shape, np.float32) for weights in layers]
    squares = [np.zeros(weights.shape, np.float32) for weights in layers]
    order = np.concatenate([rng.permutation(len(images.labels)) for _ in range(epochs)])
    for step, first in enumerate(range(0, len(order), hyper.batch_size), 1):
        if interrupted():
            break
        batch = order[first : first + hyper.batch_size]
        found = gradients(network, Images(images.pixels[batch], images.labels[batch]))
        rate = hyper.learning_rate * (1 - first / len(order))
        rate *= (1 - (1 - hyper.square_rate) ** step) ** 0.5  # both moments start biased to 0
        rate /= 1 - (1 - hyper.mean_rate) ** step
        for weights, gradient, mean, square in zip(layers, found, means, squares, strict=True):
            mean += hyper.mean_rate * (gradient - mean)
            square += hyper.square_rate * (gradient * gradient - square)
            weights -= rate * mean / (np.sqrt(square) + hyper.epsilon)
    return network
