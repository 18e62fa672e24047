"""The map between read-outs and whole genomes. `split.py` defines a read-out and a core.

A cell's four sides show almost the same chemicals, which makes a fit ill-conditioned. So a read-out
is searched on *whitened* inputs, which are centred, uncorrelated and of like variance. The
whitening is folded into the first layer when the read-out becomes a genome.
"""

import numpy as np

from embryo.models.cellular.development.networks import as_layers, count_weights, flatten
from embryo.models.cellular.development.split import Split

# Whitening treats each direction's standard deviation as at least this share of the largest.
# Fainter directions would otherwise need huge weights, which would amplify any disturbance too.
_FAINTEST = 0.15
_LEAST_VARIANCE = 1e-12  # for a picture so small that all its cells sense the same


class Readouts:
    """The read-outs of one network, on one core. Each is a flat vector of layers.

    Attributes:
        features: their inputs, whitened: (feature, sample).
        widths: the number of those, and the layers' sizes. The last layer is the heads.
        size: a read-out's number of weights.
    """

    def __init__(self, split: Split, core_genome: np.ndarray, inputs: np.ndarray) -> None:
        """`inputs` (input, sample) are what cells sense once the core has settled."""
        self._with_core = split.with_core(core_genome)
        self._places = flatten([*split.readout_layers, split.readout_heads])
        self._mean = inputs.mean(1)
        inputs = inputs - self._mean[:, None]
        variances, directions = np.linalg.eigh(inputs @ inputs.T / inputs.shape[1])
        floor = max(_FAINTEST**2 * variances.max(), _LEAST_VARIANCE)
        self._whiten = directions.T[::-1] / np.sqrt(np.maximum(variances[::-1, None], floor))
        self.features = self._whiten @ inputs
        self.widths = [len(inputs), *map(len, split.readout_layers), split.mlp.channels]
        self.size = count_weights(self.widths)

    def genome(self, readout: np.ndarray) -> np.ndarray:
        """The ordinary genome that holds the core and this read-out, with no cross links."""
        weights = readout.astype(float)
        first = as_layers(weights, self.widths)[0]  # a view, with the biases in column 0
        first[:, 1:] = first[:, 1:] @ self._whiten
        first[:, 0] -= first[:, 1:] @ self._mean
        genome = self._with_core.copy()
        genome[self._places] = weights
        return genome

    def readout(self, genome: np.ndarray) -> np.ndarray:
        """The read-out that a genome holds: the opposite of `genome`."""
        readout = genome[self._places]
        first = as_layers(readout, self.widths)[0]
        first[:, 0] += first[:, 1:] @ self._mean
        first[:, 1:] = first[:, 1:] @ np.linalg.inv(self._whiten)
        return readout
