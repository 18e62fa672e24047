"""What every cell runs."""

import copy
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from embryo.errors import InputError


class Controller(ABC):
    """A cell's reaction and its colour heads. Subclass it to plug in a reaction of your own.

        class Linear(Controller):
            @property
            def reaction_size(self):
                return self.outputs * self.inputs

            def react(self, inputs, chemicals):
                return np.tanh(self.weights.reshape(self.outputs, -1) @ inputs)

    The genome holds the action head (`actions` is 1 on a variable grid), the colour heads and then
    the reaction's `weights`. It starts as zeros.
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
        self.states, self.chemicals = states, chemicals
        self.channels, self.signals, self.actions = channels, signals, actions
        self._genome: np.ndarray | None = None

    @property
    @abstractmethod
    def reaction_size(self) -> int:
        """How many weights the reaction has."""

    @abstractmethod
    def react(self, inputs: np.ndarray, chemicals: np.ndarray) -> np.ndarray:
        """The new states and chemicals. All three arrays have one column per cell.

        The rows of `inputs` are the states, the chemicals of the north, south, west and east
        sides, and the signals. `chemicals` are the cell's own, after diffusion.
        """

    @property
    def inputs(self) -> int:
        return self.states + 4 * self.chemicals + self.signals

    @property
    def outputs(self) -> int:
        return self.states + self.chemicals

    @property
    def heads_size(self) -> int:
        return (self.actions + self.channels) * (1 + self.outputs)

    @property
    def size(self) -> int:
        """The length of a genome."""
        return self.heads_size + self.reaction_size

    @property
    def genome(self) -> np.ndarray:
        """Read-only: `with_genome` makes a controller with another."""
        genome = np.zeros(self.size) if self._genome is None else self._genome
        genome.flags.writeable = False
        return genome

    @property
    def weights(self) -> np.ndarray:
        """The reaction's part of the genome."""
        return self.genome[self.heads_size :]

    def with_genome(self, genome: ArrayLike) -> Self:
        """A copy that runs this genome."""
        twin = copy.copy(self)
        twin._genome = np.array(genome, float)
        if twin._genome.shape != (self.size,):
            raise InputError(f"expected {self.size} weights, found {twin._genome.size}")
        return twin

    def for_targets(self, channels: int, signals: int, actions: int) -> Self:
        """This controller, or a blank copy if it needs other heads or signal inputs."""
        if (channels, signals, actions) == (self.channels, self.signals, self.actions):
            return self
        twin = copy.copy(self)
        twin.channels, twin.signals, twin.actions, twin._genome = channels, signals, actions, None
        return twin

    def heads(self, genomes: np.ndarray) -> np.ndarray:
        """A view of the colour heads: (..., channel, bias and weights)."""
        heads = genomes[..., self.actions * (1 + self.outputs) : self.heads_size]
        return heads.reshape(*genomes.shape[:-1], self.channels, -1)

    def colours(self, genomes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Read values (..., variable, cell) as colours (..., channel, cell)."""
        heads = self.heads(genomes).astype(values.dtype, copy=False)
        drives = heads[..., 1:] @ values
        drives += heads[..., :1]
        return to_colours(drives)


def to_colours(drives: np.ndarray) -> np.ndarray:
    """Turn the heads' drives into colours, in place."""
    np.tanh(drives, out=drives)
    drives += 1
    drives *= 0.5
    return drives
