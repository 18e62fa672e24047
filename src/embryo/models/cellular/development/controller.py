"""The controller: the function that every cell runs, and whose weights are the genome.

Its *reaction* turns what a cell senses into the cell's new states and chemicals. A *head* is one
neuron that reads those as a number from 0 to 1: a channel of the colour, or on a variable grid the
*action*, by which the cell merges or divides.
"""

import copy
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from embryo.errors import InputError


class Controller(ABC):
    """A cell's reaction and its heads. Subclass it to plug in a reaction of your own.

    The genome holds the action head if there is one, the colour heads, and then the reaction's
    `weights`. It starts as zeros. A search sets the last three arguments to suit its task.

    Args:
        states: How many private values a cell has.
        chemicals: How many values it has that its neighbours sense.
        channels: How many colour heads: 1 for grey, 3 for RGB.
        signals: How many extra inputs announce the target.
        actions: How many action heads: 1 on a variable grid, else 0.

    Attributes:
        states: As given.
        chemicals: As given.
        channels: As given.
        signals: As given.
        actions: As given.

    Example:
        ```python
        class Linear(embryo.Controller):
            @property
            def reaction_size(self):
                return self.outputs * self.inputs

            def react(self, inputs, chemicals):
                return np.tanh(self.weights.reshape(self.outputs, -1) @ inputs)


        body = embryo.Embryo(8, 8, Linear(states=1, chemicals=2))
        body.step()
        ```
    """

    def __init__(
        self,
        states: int = 1,
        chemicals: int = 2,
        *,
        channels: int = 1,
        signals: int = 0,
        actions: int = 0,
    ) -> None:
        self.states = states
        self.chemicals = chemicals
        self.channels = channels
        self.signals = signals
        self.actions = actions
        self._genome: np.ndarray | None = None

    @property
    @abstractmethod
    def reaction_size(self) -> int:
        """How many weights the reaction has."""

    @abstractmethod
    def react(self, inputs: np.ndarray, chemicals: np.ndarray) -> np.ndarray:
        """Work out every cell's new values, with this controller's `weights`.

        Args:
            inputs: (input, cell). The rows are the states, the chemicals of the north, south, west
                and east sides, and the signals.
            chemicals: The cells' own, after diffusion: (chemical, cell).

        Returns:
            The new states and then the new chemicals: (output, cell).
        """

    @property
    def inputs(self) -> int:
        """How many numbers a cell senses: its states, the chemicals on four sides, the signals."""
        return self.states + 4 * self.chemicals + self.signals

    @property
    def outputs(self) -> int:
        """How many values a cell has: its states and its chemicals."""
        return self.states + self.chemicals

    @property
    def heads_size(self) -> int:
        """How many weights the heads have, at the start of a genome."""
        return (self.actions + self.channels) * (1 + self.outputs)

    @property
    def size(self) -> int:
        """The length of a genome."""
        return self.heads_size + self.reaction_size

    @property
    def genome(self) -> np.ndarray:
        """All weights: (size,). They are read-only: use `with_genome` to run other weights."""
        genome = np.zeros(self.size) if self._genome is None else self._genome
        genome.flags.writeable = False
        return genome

    @property
    def weights(self) -> np.ndarray:
        """The reaction's part of the genome: (reaction_size,)."""
        return self.genome[self.heads_size :]

    def with_genome(self, genome: ArrayLike) -> Self:
        """Make a copy that runs another genome.

        Args:
            genome: Its weights: (size,).

        Returns:
            The copy.

        Raises:
            InputError: If the genome has another length.
        """
        other = copy.copy(self)
        other._genome = np.array(genome, float)
        if other._genome.shape != (self.size,):
            raise InputError(f"expected {self.size} weights, found {other._genome.size}")
        return other

    def for_targets(self, channels: int, signals: int, actions: int) -> Self:
        """Adapt the controller to a task.

        Args:
            channels: How many colour heads the task needs.
            signals: How many extra inputs.
            actions: How many action heads.

        Returns:
            This controller if it has those already, or else a copy with a genome of zeros.
        """
        if (channels, signals, actions) == (self.channels, self.signals, self.actions):
            return self
        other = copy.copy(self)
        other.channels = channels
        other.signals = signals
        other.actions = actions
        other._genome = None
        return other

    def heads(self, genomes: np.ndarray) -> np.ndarray:
        """Find the colour heads in genomes.

        Args:
            genomes: (..., size).

        Returns:
            A view: (..., channel, bias and weights).
        """
        heads = genomes[..., self.actions * (1 + self.outputs) : self.heads_size]
        return heads.reshape(*genomes.shape[:-1], self.channels, -1)

    def colours(self, genomes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Read cells' values as colours.

        Args:
            genomes: The genomes whose colour heads are used: (..., size).
            values: The states and chemicals: (..., variable, cell).

        Returns:
            Numbers from 0 (black) to 1: (..., channel, cell).
        """
        heads = self.heads(genomes).astype(values.dtype, copy=False)
        pre_activations = heads[..., 1:] @ values
        pre_activations += heads[..., :1]
        return to_colours(pre_activations)


def to_colours(pre_activations: np.ndarray) -> np.ndarray:
    """Turn the heads' pre-activations x into the colours (1 + tanh x) / 2, in place."""
    colours = np.tanh(pre_activations, out=pre_activations)
    colours += 1
    colours *= 0.5
    return colours
