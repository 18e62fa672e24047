"""A network in two parts: a *core* that develops, and a *read-out* that turns it into colours.

The core has all the chemicals, and the first few states and neurons of each hidden layer. The
read-out has the other states and neurons, and the heads. It reads what the core's neurons read.
Every other weight is a *cross link* between the two parts.

While the cross links are zero, the core develops the same without the read-out, and the read-out
needs only one step, at the end. That makes a search far cheaper.
"""

from collections.abc import Sequence

import numpy as np

from embryo.models.cellular.development.networks import MLP, Network, flatten


class Split:
    """Where the core and the read-out of an MLP lie in its genome.

    A *place* is an index into the genome. The places of a layer form a matrix like the layer.

    Attributes:
        core: the core as an MLP of its own.
        core_variables: the rows of the whole network's values that are the core's.
        core_layers: the places of the core's layers.
        readout_layers: the places of the read-out's hidden layers, and of its states.
        readout_heads: the places of the heads' biases, and of their weights on those states.
        cross_links: the places of the links between the parts.
    """

    def __init__(self, mlp: MLP, core_states: int, core_hidden: Sequence[int]) -> None:
        self.mlp = mlp
        core = MLP(core_states, mlp.chemicals, core_hidden)
        self.core = core.for_targets(mlp.channels, mlp.signals, mlp.actions)
        self.core_variables = np.r_[:core_states, mlp.states : mlp.outputs]
        readout_states = np.arange(core_states, mlp.states)

        # Each part's inputs, and then its neurons in each layer. The states come first among both
        # the first layer's inputs and the last layer's outputs.
        inputs = np.r_[:core_states, mlp.states : mlp.inputs]
        core_neurons = [np.arange(count) for count in core_hidden]
        readout_neurons = [np.arange(*span) for span in zip(core_hidden, mlp.hidden, strict=True)]
        places = np.arange(mlp.size)
        layers = mlp.layers(places)
        self.core_layers = _blocks(layers, [inputs, *core_neurons, self.core_variables])
        self.readout_layers = _blocks(layers, [inputs, *readout_neurons, readout_states])
        self.readout_heads = mlp.heads(places)[:, np.r_[0, 1 + readout_states]]
        within_parts = flatten([*self.core_layers, *self.readout_layers])
        self.cross_links = np.setdiff1d(places[mlp.heads_size :], within_parts)

    def core_genome(self, genome: np.ndarray) -> np.ndarray:
        """The genome of `core` that a whole genome holds, with heads of zeros."""
        return np.append(np.zeros(self.core.heads_size), genome[flatten(self.core_layers)])

    def with_core(self, core_genome: np.ndarray) -> np.ndarray:
        """The whole genome that holds this core's layers, and zeros elsewhere."""
        genome = np.zeros(self.mlp.size)
        genome[flatten(self.core_layers)] = core_genome[self.core.heads_size :]
        return genome


def least_split(network: Network | None) -> Split | None:
    """The split whose core has no states, and in each hidden layer one neuron per chemical.

    It is None if the network is no MLP, or if that would leave nothing for a read-out.
    """
    if not isinstance(network, MLP) or not network.states:
        return None
    if min(network.hidden) <= network.chemicals:
        return None
    return Split(network, 0, [network.chemicals] * len(network.hidden))


def _blocks(layers: list[np.ndarray], members: list[np.ndarray]) -> list[np.ndarray]:
    """Of each layer, the biases and weights that link one group of `members` to the next."""
    return [
        layer[np.ix_(neurons, np.r_[0, 1 + sources])]
        for layer, sources, neurons in zip(layers, members[:-1], members[1:], strict=True)
    ]
