"""POET's classifier in plain NumPy: one two-layer network for each class.

Each network gives an image a *class score*, and the highest wins. (A search's score is another
thing: a loss.) An image's *margin* is the score of its own class less that of its *rival*, the best
other class. The image is classified correctly if its margin is above 0.
"""

import math
from typing import NamedTuple

import numpy as np

from embryo.formats.datasets import Images
from embryo.models.epigenetic.settings import BodyConfig

HINGE = 1.0  # an image's hinge loss is 0 once its class leads every other class by this much
# By mapping: the factors from a parameter to a weight, for the first and the second layer. An
# event changes many weights of one neuron if they are aligned, and few if they are scattered.
WEIGHT_SCALES = {"aligned": (0.15, 0.2), "random": (3.0, 0.15)}
_BATCH_SIZE = 512  # images that are scored at once, which bounds the memory
_FLOAT32_DOUBT = 1e-5  # float32 may get the sign of a smaller margin wrong


class Network(NamedTuple):
    """A classifier: `score[k] = mean(tanh(w2[k] @ activation(w1[k] @ (pixels/255 - input_mean))))`.

    Attributes:
        w1: The first layer's weights: (class, hidden, input).
        w2: The second layer's weights: (class, output, hidden).
        input_mean: What is subtracted from each input: (input,), from 0 to 1.
        classes: The label of each class: (class,).
        activation: Of the hidden neurons: "relu" or "tanh".
    """

    w1: np.ndarray
    w2: np.ndarray
    input_mean: np.ndarray
    classes: np.ndarray
    activation: str

    @classmethod
    def from_parameters(cls, config: BodyConfig, parameters: np.ndarray) -> Network:
        """The classifier that a body's parameters (parameter,) stand for."""
        assert config.classes
        inputs = math.prod(config.shape)
        # (class, hidden, input + output): a neuron's input weights, and then its output weights.
        by_neuron = parameters.reshape(len(config.classes), config.hidden, -1)
        first_scale, second_scale = WEIGHT_SCALES[config.mapping]
        return cls(
            w1=first_scale * by_neuron[..., :inputs],
            w2=second_scale * by_neuron[..., inputs:].swapaxes(1, 2),
            input_mean=np.resize(config.input_mean, inputs) / 255,
            classes=np.array(config.classes),
            activation=config.activation,
        )

    def in_float32(self) -> Network:
        """A copy with float32 weights, which is quicker."""
        return self._replace(w1=self.w1.astype(np.float32), w2=self.w2.astype(np.float32))

    def layers(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Run the networks, and keep every layer.

        Args:
            pixels: (image, ...), from 0 to 255.

        Returns:
            The inputs (input, image), the hidden activations (class, hidden, image) and the
            outputs (class, output, image).
        """
        inputs = np.divide(pixels.reshape(len(pixels), -1).T, 255, dtype=self.w1.dtype)
        inputs -= self.input_mean[:, None].astype(self.w1.dtype)
        preactivations = self.w1.reshape(-1, len(inputs)) @ inputs
        preactivations = preactivations.reshape(*self.w1.shape[:2], -1)
        relu = self.activation == "relu"
        hidden = np.maximum(preactivations, 0) if relu else np.tanh(preactivations)
        return inputs, hidden, np.tanh(self.w2 @ hidden)

    def scores(self, pixels: np.ndarray) -> np.ndarray:
        """Score images for every class.

        Args:
            pixels: (image, ...), from 0 to 255.

        Returns:
            (image, class), from -1 to 1.
        """
        batches = []
        for first in range(0, len(pixels), _BATCH_SIZE):
            _, _, outputs = self.layers(pixels[first : first + _BATCH_SIZE])
            batches.append(outputs.mean(1))
        return np.hstack(batches).T

    def margins(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        """Each image's margin, and its rival's index in `classes`. Both are (image,).

        Images are scored in float32. Near-ties are scored again in the weights' own precision.
        """
        is_own_class = images.labels[:, None] == self.classes
        scores = self.in_float32().scores(images.pixels)
        margins, _ = _margins_and_rivals(scores, is_own_class)
        doubtful = abs(margins) < _FLOAT32_DOUBT
        scores = scores.astype(float)
        if doubtful.any():
            scores[doubtful] = self.scores(images.pixels[doubtful])
        return _margins_and_rivals(scores, is_own_class)

    def error(self, images: Images) -> float:
        """The share of the images that it gets wrong. A tie counts as wrong."""
        margins, _ = self.margins(images)
        return float((margins <= 0).mean())


def _margins_and_rivals(
    scores: np.ndarray, is_own_class: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    others = np.where(is_own_class, -np.inf, scores)
    return scores[is_own_class] - others.max(1), others.argmax(1)
