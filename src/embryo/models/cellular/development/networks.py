"""The built-in controllers: stacks of dense layers, which the compiled kernels can run.

A *layer* is a matrix with a row for each neuron: its bias, and then its weights. A network's
*widths* are its number of inputs, and then each layer's number of neurons.
"""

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
        """Unpack genomes into the reaction's layers.

        Args:
            genomes: (..., size).

        Returns:
            Each layer as (..., neuron, bias and weights). An MLP's are views into the genomes.
        """

    @abstractmethod
    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        """Leave out any weights that are fixed.

        Args:
            layers: As `layers` returns them.

        Returns:
            The parts of them that a genome holds, in its order.
        """

    @property
    def widths(self) -> np.ndarray:
        """The inputs and the layers' sizes, as the kernels take them: without signals."""
        return np.array([self.inputs - self.signals, *self.hidden, self.outputs])

    def isotropic_labels(self) -> np.ndarray:
        """Group the weights that differ only in the side that they read.

        Returns:
            A label for each weight, counted from 0 and shared within a group: (size,).
        """
        labels = np.arange(self.size)
        # The first layer's columns are the bias, the states, and the chemicals of each of 4 sides.
        sides = self.layers(labels)[0][:, 1 + self.states :][:, : 4 * self.chemicals]
        sides[:] = np.tile(sides[:, : self.chemicals], 4)
        return np.unique(labels, return_inverse=True)[1]

    def kernel_weights(self, genomes: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """Prepare genomes for the kernels. A target's signal is constant, so it joins the biases.

        Args:
            genomes: (genome, size).
            signals: The extra inputs: (target, signal).

        Returns:
            The layers, flattened: (genome, target, weight).
        """
        layers = [np.repeat(layer[:, None], len(signals), 1) for layer in self.layers(genomes)]
        if self.signals:
            layers[0], gains = np.split(layers[0], [-self.signals], -1)
            layers[0][..., 0] += (gains * signals[:, None]).sum(-1)
        return flatten(layers)

    def genome_gradient(self, gradients: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """Carry gradients back through `kernel_weights`.

        Args:
            gradients: With respect to the kernels' weights: (target, weight).
            signals: The extra inputs: (target, signal).

        Returns:
            The gradient with respect to `weights`, summed over the targets: (reaction_size,).
        """
        first, *later = as_layers(gradients, self.widths.tolist())
        # The signals' weights were folded into the bias (column 0), so their gradient is the
        # bias's times the signal.
        first = np.concatenate([first, first[..., :1] * signals[:, None]], -1)
        return flatten(self.evolved([first, *later])).sum(0)

    def react(self, inputs: np.ndarray, chemicals: np.ndarray) -> np.ndarray:
        widths = [self.inputs, *self.hidden, self.outputs]
        pre_activations = run_layers(flatten(self.layers(self.genome[None])), widths, inputs)[0]
        pre_activations[self.states :] += chemicals
        return np.tanh(pre_activations)


class MLP(Network):
    """The multilayer perceptron. `MLP()` is the published network, with 111 weights.

    Args:
        states: How many private values a cell has.
        chemicals: How many values it has that its neighbours sense.
        hidden: How many neurons the hidden layer has, or each of several.
        channels: How many colour heads: 1 for grey, 3 for RGB.
        signals: How many extra inputs announce the target.
        actions: How many action heads: 1 on a variable grid, else 0.

    Attributes:
        hidden: The size of each hidden layer, as a tuple.

    Example:
        ```python
        network = embryo.MLP(states=2, chemicals=4, hidden=[16, 8], channels=3)
        genome = np.random.default_rng(0).normal(0, 0.1, network.size)
        body = embryo.Embryo(16, 16, network.with_genome(genome))
        ```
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
        return as_layers(genomes[..., self.heads_size :], [self.inputs, *self.hidden, self.outputs])

    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        return layers


class ESN(Network):
    """The echo state network: the states are a reservoir of neurons with fixed random weights.

    The genome holds only the heads, and the layer from the states to the chemicals.

    Args:
        states: How many neurons the reservoir has.
        chemicals: How many values a cell has that its neighbours sense.
        density: The share of the reservoir's links that are not zero.
        spectral_radius: That of the links' matrix. The lower, the sooner the reservoir forgets.
        seed: It decides the fixed weights.
        channels: How many colour heads: 1 for grey, 3 for RGB.
        signals: How many extra inputs announce the target.
        actions: How many action heads: 1 on a variable grid, else 0.

    Attributes:
        density: As given.
        spectral_radius: As given.
        seed: As given.

    Example:
        ```python
        network = embryo.ESN(states=8, spectral_radius=0.5)
        genome = np.random.default_rng(0).normal(0, 0.1, network.size)
        body = embryo.Embryo(16, 16, network.with_genome(genome))
        ```
    """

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
        self.density = density
        self.spectral_radius = spectral_radius
        self.seed = seed

    @property
    def reaction_size(self) -> int:
        return count_weights([self.states, self.chemicals])

    def layers(self, genomes: np.ndarray) -> list[np.ndarray]:
        states = self.states
        batch = genomes.shape[:-1]
        fixed = _reservoir(states, self.inputs, self.density, self.spectral_radius, self.seed)
        evolved = genomes[..., self.heads_size :].reshape(*batch, -1, 1 + states)
        layer = np.zeros((*batch, self.outputs, 1 + self.inputs), genomes.dtype)
        # Rows are the states and then the chemicals. Columns are the bias and then the inputs,
        # which start with the states.
        layer[..., :states, 1:] = fixed
        layer[..., states:, : 1 + states] = evolved
        return [layer]

    def evolved(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        return [layers[0][..., self.states :, : 1 + self.states]]


@functools.lru_cache(maxsize=16)
def _reservoir(states: int, inputs: int, density: float, radius: float, seed: int) -> np.ndarray:
    """The states' fixed weights on all inputs: (state, input)."""
    rng = np.random.default_rng(seed)
    count = max(1, round(density * states**2))
    while True:
        links = np.zeros((states, states))
        links.flat[rng.choice(states**2, count, replace=False)] = rng.choice([-1, 1], count)
        # An integer matrix has a radius of 0, which cannot be scaled, or of at least 1.
        found = abs(np.linalg.eigvals(links)).max()
        if found > 0.999:
            input_weights = rng.uniform(-1, 1, (states, inputs - states))
            return np.hstack([links * radius / found, input_weights])


def count_weights(widths: Sequence[int]) -> int:
    """The number of weights of a network with these widths, biases included."""
    return sum((inputs + 1) * neurons for inputs, neurons in itertools.pairwise(widths))


def as_layers(weights: np.ndarray, widths: Sequence[int]) -> list[np.ndarray]:
    """Views of flat weights as layers (..., neuron, bias and weights)."""
    layers = []
    first = 0
    for inputs, neurons in itertools.pairwise(widths):
        last = first + neurons * (1 + inputs)
        layers.append(weights[..., first:last].reshape(*weights.shape[:-1], neurons, 1 + inputs))
        first = last
    return layers


def flatten(layers: Sequence[np.ndarray]) -> np.ndarray:
    """The opposite of `as_layers`."""
    return np.concatenate([layer.reshape(*layer.shape[:-2], -1) for layer in layers], -1)


def run_layers(weights: np.ndarray, widths: Sequence[int], inputs: np.ndarray) -> np.ndarray:
    """The last layer's pre-activations (network, neuron, cell), in the precision of `weights`.

    `weights` are (network, weight), and all networks get the same `inputs` (input, cell).
    """
    cells = inputs.shape[1]
    padded = packed(inputs, weights.dtype)
    pre_activations = np.empty((len(weights), widths[-1], padded.shape[1]), weights.dtype)
    neurons = aligned_zeros(sum(widths), 1, weights.dtype)
    feed_forward(weights, np.array(widths), neurons, padded, pre_activations)
    return pre_activations[..., :cells]
