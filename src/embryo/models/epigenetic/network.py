"""POET's classifier, in full: one two-layer network per class."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from embryo.formats.datasets import Images
from embryo.models.epigenetic.settings import BodyConfig

HINGE = 1.0  # the margin beyond which an image costs nothing
GAINS = {"aligned": (0.15, 0.2), "random": (3.0, 0.15)}  # from a parameter to a weight, by layer
_BATCH = 512  # images
_CLOSE_CALL = 1e-5  # a margin that float32 might get wrong, so it is worked out again


class Network(NamedTuple):
    """score[k] = mean(tanh(w2[k] @ activation(w1[k] @ (pixels / 255 - input_mean))))"""

    w1: np.ndarray  # (class, hidden, input)
    w2: np.ndarray  # (class, output, hidden)
    input_mean: np.ndarray
    classes: np.ndarray
    activation: str

    @classmethod
    def of(cls, config: BodyConfig, parameters: np.ndarray) -> "Network":
        assert config.classes
        inputs = math.prod(config.shape)
        units = parameters.reshape(len(config.classes), config.hidden, -1)
        first, second = GAINS[config.mapping]
        w1, w2 = first * units[..., :inputs], second * units[..., inputs:].swapaxes(1, 2)
        mean = np.resize(config.input_mean, inputs) / 255
        return cls(w1, w2, mean, np.array(config.classes), config.activation)

    def layers(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The inputs (input, image), and both layers' activities (class, neuron, image)."""
        inputs = np.divide(pixels.reshape(len(pixels), -1).T, 255, dtype=self.w1.dtype)
        inputs -= self.input_mean[:, None].astype(self.w1.dtype)
        drives = (self.w1.reshape(-1, len(inputs)) @ inputs).reshape(*self.w1.shape[:2], -1)
        hidden = np.maximum(drives, 0) if self.activation == "relu" else np.tanh(drives)
        return inputs, hidden, np.tanh(self.w2 @ hidden)

    def scores(self, pixels: np.ndarray) -> np.ndarray:
        """(image, class)"""
        return np.hstack([self.layers(batch)[2].mean(1) for batch in _batches(pixels)]).T

    def margins(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        """By image: how far its class is ahead of the best other, and that other's index."""
        own = images.labels[:, None] == self.classes
        scores = self._replace(w1=self.w1.astype("f4"), w2=self.w2.astype("f4")).scores(
            images.pixels
        )
        close = abs(scores[own] - np.where(own, -np.inf, scores).max(1)) < _CLOSE_CALL
        scores = scores.astype(float)
        if close.any():
            scores[close] = self.scores(images.pixels[close])
        others = np.where(own, -np.inf, scores)
        return scores[own] - others.max(1), others.argmax(1)

    def error(self, images: Images) -> float:
        """The share that it gets wrong. A tie is no answer."""
        return float((self.margins(images)[0] <= 0).mean())


def _batches(pixels: np.ndarray) -> Iterator[np.ndarray]:
    return (pixels[i : i + _BATCH] for i in range(0, len(pixels), _BATCH))
