"""The read-out: the feed-forward network from the scaffold's ramps to colours.

A cell's four sides show almost the same ramps, which makes a fit ill-conditioned. So the read-out
is searched on *whitened* inputs, which are centred, uncorrelated and of like variance. The
whitening is folded into the first layer when the read-out becomes a genome.
"""

import numpy as np

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import MLP, as_layers, count_weights
from embryo.models.cellular.scaffold.ramps import ramp_genome

# Whitening treats each direction's standard deviation as at least this share of the largest.
# Fainter directions would otherwise need huge weights, which would amplify any disturbance too.
_FAINTEST = 0.15
_LEAST_VARIANCE = 1e-12  # for a picture so small that all its cells sense the same


class Scaffold:
    """The constructed weights for an automaton, and the map between read-outs and genomes.

    Attributes:
        features: the read-out's inputs, whitened: (feature, pixels of all targets).
        widths: the read-out's inputs and layer sizes; its last layer is the heads.
        size: the read-out's number of weights.
    """

    def __init__(self, automaton: Automaton, sensed: np.ndarray) -> None:
        """`sensed` is what `sensed_ramps` gives."""
        assert isinstance(automaton.network, MLP)
        mlp = automaton.network
        self._mlp = mlp
        self._ramps = ramp_genome(mlp, automaton.config.width, automaton.config.height)
        self._mean = sensed.mean(1)
        sensed = sensed - self._mean[:, None]
        variances, directions = np.linalg.eigh(sensed @ sensed.T / sensed.shape[1])
        floor = max(_FAINTEST**2 * variances.max(), _LEAST_VARIANCE)
        self._whiten = directions.T[::-1] / np.sqrt(np.maximum(variances[::-1, None], floor))
        self.features = self._whiten @ sensed
        free = [neurons - mlp.chemicals for neurons in mlp.hidden]
        self.widths = [len(self.features), *free, mlp.states, mlp.channels]
        self.size = count_weights(self.widths)

    def genome(self, readout: np.ndarray) -> np.ndarray:
        """The ordinary genome that holds the scaffold and this read-out."""
        states = self._mlp.states
        chemicals = self._mlp.chemicals
        # The ramps take the first `chemicals` neurons of each hidden layer. The read-out has the
        # others, and the state outputs. Column 0 is the bias, and the first layer's weights on the
        # states, which come next, stay zero.
        genome = self._ramps.copy()
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = as_layers(readout, self.widths)
        first[chemicals:, 1 + states :] = fitted_first[:, 1:] @ self._whiten
        first[chemicals:, 0] = fitted_first[:, 0] - first[chemicals:, 1 + states :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(states) if layer is later[-1] else slice(chemicals, None)
            layer[rows, 0] = fitted[:, 0]
            layer[rows, 1 + chemicals :] = fitted[:, 1:]
        self._mlp.heads(genome)[:, : 1 + states] = fitted_heads
        return genome

    def readout(self, genome: np.ndarray) -> np.ndarray:
        """The read-out that a genome holds: the opposite of `genome`."""
        states = self._mlp.states
        chemicals = self._mlp.chemicals
        readout = np.empty(self.size)
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = as_layers(readout, self.widths)
        fitted_first[:, 1:] = first[chemicals:, 1 + states :] @ np.linalg.inv(self._whiten)
        fitted_first[:, 0] = first[chemicals:, 0] + first[chemicals:, 1 + states :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(states) if layer is later[-1] else slice(chemicals, None)
            fitted[:, 0] = layer[rows, 0]
            fitted[:, 1:] = layer[rows, 1 + chemicals :]
        fitted_heads[:] = self._mlp.heads(genome)[:, : 1 + states]
        return readout
