"""The read-out: the feed-forward network from the scaffold's ramps to colours."""

import numpy as np

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import MLP, as_layers, count_weights
from embryo.models.cellular.scaffold.ramps import ramp_genome

_FAINTEST = 0.15  # whitening lifts no direction more than one this faint, next to the strongest


class Scaffold:
    """The constructed weights for a species, and what its cells sense once the ramps stand.

    Attributes:
        features: the read-out's inputs, whitened: (feature, pixels of all targets).
        widths: the read-out's inputs and layer sizes; its last layer is the heads.
        size: the read-out's number of weights.
    """

    def __init__(self, automaton: Automaton, sensed: np.ndarray) -> None:
        """`sensed` is what `sensed_ramps` gives."""
        assert isinstance(automaton.network, MLP)
        self._mlp = mlp = automaton.network
        self._ramps = ramp_genome(mlp, automaton.config.width, automaton.config.height)
        self._mean = sensed.mean(1)
        sensed = sensed - self._mean[:, None]
        variances, directions = np.linalg.eigh(sensed @ sensed.T / sensed.shape[1])
        floor = max(_FAINTEST**2 * variances.max(), 1e-12)
        self._whiten = directions.T[::-1] / np.sqrt(np.maximum(variances[::-1, None], floor))
        self.features = self._whiten @ sensed
        free = [neurons - mlp.chemicals for neurons in mlp.hidden]
        self.widths = [len(self.features), *free, mlp.states, mlp.channels]
        self.size = count_weights(self.widths)

    def genome(self, readout: np.ndarray) -> np.ndarray:
        """The ordinary genome that holds the scaffold and this read-out."""
        genome, s, c = self._ramps.copy(), self._mlp.states, self._mlp.chemicals
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = as_layers(readout, self.widths)
        first[c:, 1 + s :] = fitted_first[:, 1:] @ self._whiten
        first[c:, 0] = fitted_first[:, 0] - first[c:, 1 + s :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(s) if layer is later[-1] else slice(c, None)
            layer[rows, 0], layer[rows, 1 + c :] = fitted[:, 0], fitted[:, 1:]
        self._mlp.heads(genome)[:, : 1 + s] = fitted_heads
        return genome

    def readout(self, genome: np.ndarray) -> np.ndarray:
        """The read-out that a genome holds: the opposite of `genome`."""
        s = self._mlp.states
        c = self._mlp.chemicals
        readout = np.empty(self.size)
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = as_layers(readout, self.widths)
        fitted_first[:, 1:] = first[c:, 1 + s :] @ np.linalg.inv(self._whiten)
        fitted_first[:, 0] = first[c:, 0] + first[c:, 1 + s :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(s) if layer is later[-1] else slice(c, None)
            fitted[:, 0] = layer[rows, 0]
            fitted[:, 1:] = layer[rows, 1 + c :]
        fitted_heads[:] = self._mlp.heads(genome)[:, : 1 + s]
        return readout
