"""A network's *core*: the neurons that its chemicals depend on.

If no neuron reads the states, the other neurons cannot affect the chemicals. That is so for a
scaffold's genome. Its core is tiny however large its read-out, and so is quick to develop.
"""

from typing import NamedTuple

import numpy as np

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import MLP


class Core(NamedTuple):
    """A network without states that makes the very same chemicals as a larger one."""

    automaton: Automaton
    genome: np.ndarray


def core_of(automaton: Automaton, genome: np.ndarray) -> Core | None:
    """The genome's core, or None if there is none to split off.

    It is None if the controller is not an MLP or has no states, if a neuron reads the states, or if
    the chemical outputs depend on no input.
    """
    mlp = automaton.network
    if not isinstance(mlp, MLP) or not mlp.states:
        return None
    layers = mlp.layers(genome)
    # A layer has a row for each neuron: the bias in column 0, and then the weights. The states come
    # first among both the first layer's inputs and the last layer's outputs.
    if layers[0][:, 1 : 1 + mlp.states].any():
        return None
    # Walk back from the chemical outputs, and keep the neurons that they have weights on.
    rows = np.arange(mlp.states, mlp.outputs)
    kept: list[np.ndarray] = []
    for layer in reversed(layers[1:]):
        sources = np.flatnonzero(layer[rows, 1:].any(0))
        kept.insert(0, layer[rows][:, [0, *(1 + sources)]])
        rows = sources
    kept.insert(0, np.delete(layers[0][rows], slice(1, 1 + mlp.states), 1))
    if not rows.size:
        return None
    small = MLP(0, mlp.chemicals, [len(layer) for layer in kept[:-1]])
    core = automaton.with_controller(small)
    heads = np.zeros(core.controller.heads_size)
    return Core(core, np.concatenate([heads, *(layer.ravel() for layer in kept)]))
