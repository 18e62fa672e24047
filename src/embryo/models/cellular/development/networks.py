"""The built-in controllers: stacks of dense layers, which the compiled kernels can run."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from embryo.compiled.dense import feed_forward
from embryo.compiled.packs import aligned_zeros, packed
from embryo.models.cellular.development.controller import Controller


class Network(Controller):
    """Dense tanh layers from a cell's inputs to its new values."""

    hidden: tuple[int, ...] = ()

    @abstractmethod
    def layers(self, genomes: np.ndarray) -> list[np.ndarray]:
        """Each layer as (..., neuron, bias and weights)."""

    @abstractmethod
    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        """The parts of such layers that a genome holds, in its order."""

    @property
    def widths(self) -> np.ndarray:
        """The inputs and the layers' sizes, as the kernels take them: without signals."""
        return np.array([self.inputs - self.signals, *self.hidden, self.outputs])

    def isotropic_labels(self) -> np.ndarray:
        """A label for each weight of a genome, shared by those that differ only in their side."""
        labels, c = np.arange(self.size), self.chemicals
        sides = self.layers(labels)[0][:, 1 + self.states :][:, : 4 * c]
        sides[:] = np.tile(sides[:, :c], 4)
        return np.unique(labels, return_inverse=True)[1]

    def kernel_weights(self, genomes: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """The kernels' weights (genome, target, weight). Signals are constant, so become biases."""
        layers = [np.repeat(layer[:, None], len(signals), 1) for layer in self.layers(genomes)]
        if self.signals:
            layers[0], gains = np.split(layers[0], [-self.signals], -1)
            layers[0][..., 0] += (gains * signals[:, None]).sum(-1)
        return flatten(layers)

    def genome_gradient(self, gradients: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """Turn derivatives by the kernels' weights (target, weight) into those by `weights`."""
        first, *later = as_layers(gradients, self.widths.tolist())
        first = np.concatenate([first, first[..., :1] * signals[:, None]], -1)
        return flatten(self.evolved([first, *later])).sum(0)

    def react(self, inputs: np.ndarray, chemicals: np.ndarray) -> np.ndarray:
        widths = [self.inputs, *self.hidden, self.outputs]
        drives = run_layers(flatten(self.layers(self.genome[None])), widths, inputs)[0]
        drives[self.states :] += chemicals
        return np.tanh(drives)


class MLP(Network):
    """The multilayer perceptron. `MLP()` is the published network, with 111 weights.

    MLP(states=2, chemicals=4, hidden=[16, 8], channels=3).with_genome(genome)
    """

    def __init__(
        self,
        states: int = 1,
        chemicals: int = 2,
        hidden: int | Sequence[int] = 8,
        *,
        channels: int = 1,
        signals: int = 0,
        actions: int = 0,
    ) -> None:
        super().__init__(states, chemicals, channels=channels, signals=signals, actions=actions)
        self.hidden = tuple(np.atleast_1d(hidden).tolist())

    @property
    def reaction_size(self) -> int:
        return count_weights([self.inputs, *self.hidden, self.outputs])

    def layers(self, genomes: np.ndarray) -> list[np.ndarray]:
        """Views into the genomes."""
        return as_layers(genomes[..., self.heads_size :], [self.inputs, *self.hidden, self.outputs])

    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        return layers


class ESN(Network):
    """The echo state network: the states are a fixed reservoir, and only read-outs are evolved."""

    def __init__(
        self,
        states: int = 16,
        chemicals: int = 2,
        *,
        density: float = 0.5,
        spectral_radius: float = 0.9,
        seed: int = 0,
        channels: int = 1,
        signals: int = 0,
        actions: int = 0,
    ) -> None:
        super().__init__(states, chemicals, channels=channels, signals=signals, actions=actions)
        self.density, self.spectral_radius, self.seed = density, spectral_radius, seed

    @property
    def reaction_size(self) -> int:
        return count_weights([self.states, self.chemicals])

    def layers(self, genomes: np.ndarray) -> list[np.ndarray]:
        s, batch = self.states, genomes.shape[:-1]
        layer = np.zeros((*batch, self.outputs, 1 + self.inputs), genomes.dtype)
        layer[..., :s, 1:] = _reservoir(
            s, self.inputs, self.density, self.spectral_radius, self.seed
        )
        layer[..., s:, : 1 + s] = genomes[..., self.heads_size :].reshape(*batch, -1, 1 + s)
        return [layer]

    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        return [layers[0][..., self.states :, : 1 + self.states]]


@functools.lru_cache(maxsize=16)
def _reservoir(states: int, inputs: int, density: float, radius: float, seed: int) -> np.ndarray:
    """The states' fixed weights on all inputs."""
    rng, count = np.random.default_rng(seed), max(1, round(density * states**2))
    while True:
        links = np.zeros((states, states))
        links.flat[rng.choice(states**2, count, replace=False)] = rng.choice([-1, 1], count)
        # An integer matrix has a radius of 0, which cannot be scaled, or of at least 1.
        if (found := abs(np.linalg.eigvals(links)).max()) > 0.999:
            return np.hstack(
                [links * radius / found, rng.uniform(-1, 1, (states, inputs - states))]
            )


def count_weights(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * neurons for inputs, neurons in itertools.pairwise(widths))


def as_layers(weights: np.ndarray, widths: Sequence[int]) -> list[np.ndarray]:
    """Views of flat weights as layers (..., neuron, bias and weights)."""
    layers, first = [], 0
    for inputs, neurons in itertools.pairwise(widths):
        last = first + neurons * (1 + inputs)
        layers.append(weights[..., first:last].reshape(*weights.shape[:-1], neurons, 1 + inputs))
        first = last
    return layers


def flatten(layers: Sequence[np.ndarray]) -> np.ndarray:
    """The opposite of `as_layers`."""
    return np.concatenate([layer.reshape(*layer.shape[:-2], -1) for layer in layers], -1)


def run_layers(weights: np.ndarray, widths: Sequence[int], inputs: np.ndarray) -> np.ndarray:
    """The last layer's drives (network, neuron, cell), in the precision of `weights`."""
    cells, padded = inputs.shape[1], packed(inputs, weights.dtype)
    drives = np.empty((len(weights), widths[-1], padded.shape[1]), weights.dtype)
    neurons = aligned_zeros(sum(widths), 1, weights.dtype)
    feed_forward(weights, np.array(widths), neurons, padded, drives)
    return drives[..., :cells]
