"""Back-propagation from evolved weights. It is no part of the search."""

from collections.abc import Callable

import numpy as np

from embryo.formats.datasets import Images
from embryo.models.epigenetic.network import HINGE, Network

_BATCH, _RATE = 64, 2e-3


def slopes(network: Network, images: Images) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of the mean squared hinge loss by `w1` and `w2`."""
    inputs, hidden, outputs = network.layers(images.pixels)
    own, scores = network.classes[:, None] == images.labels, outputs.mean(1)
    shortfalls = np.maximum(HINGE - (scores * own).sum(0) + scores, 0) * ~own
    by_scores = 2 * (shortfalls - own * shortfalls.sum(0)) / len(images.labels)
    by_outputs = by_scores[:, None] * (1 - outputs**2) / outputs.shape[1]
    by_hidden = network.w2.swapaxes(1, 2) @ by_outputs
    by_hidden *= hidden > 0 if network.activation == "relu" else 1 - hidden**2
    return by_hidden @ inputs.T, by_outputs @ hidden.swapaxes(1, 2)


def train(
    network: Network,
    images: Images,
    epochs: int,
    rng: np.random.Generator,
    wanted: Callable[[], bool],
) -> Network:
    """A copy that Adam has trained, with a rate that falls to 0, for as long as it is wanted."""
    network = network._replace(w1=network.w1.astype("f4"), w2=network.w2.astype("f4"))
    moments = [np.zeros((2, *weights.shape), "f4") for weights in network[:2]]
    count = len(images.labels)
    order = np.concatenate([rng.permutation(count) for _ in range(epochs)])
    for step, first in enumerate(range(0, len(order), _BATCH), 1):
        if not wanted():
            break
        batch = order[first : first + _BATCH]
        rate = _RATE * (1 - first / len(order)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        found = slopes(network, Images(images.pixels[batch], images.labels[batch]))
        for weights, slope, (mean, square) in zip(network[:2], found, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)
    return network
