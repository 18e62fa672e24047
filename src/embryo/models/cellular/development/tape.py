"""A development that can be played backwards, for its gradient."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from embryo.compiled.packs import aligned_zeros, new_gradient_sums, whole_packs
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import count_weights
from embryo.models.cellular.kernels.unrolled import record, rewind

_TAPE_BYTES = 1 << 25


class Tape:
    """One thread's memory for a development of a fixed number of steps.

    A long development keeps only the start of each stretch, and plays the stretch again on the
    way back. Memory then grows with the square root of the steps.
    """

    def __init__(
        self, automaton: Automaton, steps: int, dtype: DTypeLike, between_calls: Callable[[], None]
    ) -> None:
        """`between_calls` runs every so many steps, and may raise to abandon the development."""
        assert automaton.network
        self._between_calls = between_calls
        self._steps_per_call = max(automaton.steps_per_call // 2, 1)  # going back costs double
        config, self._cells, self._widths = (
            automaton.config,
            automaton.cells,
            automaton.network.widths,
        )
        variables, columns = len(automaton.start), whole_packs(automaton.cells, dtype)
        fitting = _TAPE_BYTES // (variables * columns * np.dtype(dtype).itemsize)
        stretch = min(steps, max(fitting, math.isqrt(steps), 1))
        self._stretches = [min(stretch, steps - done) for done in range(0, steps, stretch)][::-1]
        self._frames = aligned_zeros((stretch + 1) * variables, columns, dtype).reshape(
            -1, variables, columns
        )
        self._pull = aligned_zeros(variables, columns, dtype)
        self._grid, self._mirror = automaton.new_grid(dtype), automaton.new_grid(dtype)
        self._sides = aligned_zeros(4 * config.chemicals, self._grid.values.shape[1], dtype)
        self._neurons, self._deltas = (
            aligned_zeros(self._widths.sum(), 1, dtype) for _ in range(2)
        )
        self._tallies = new_gradient_sums(count_weights(self._widths.tolist()), dtype)

    def forward(
        self, weights: np.ndarray, ring: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Develop from `start`. Return views of the values before the last step, and after it."""
        self._weights, self._ring, self._starts = weights, ring, []
        for steps in self._stretches:
            self._starts.append(start.copy())
            start = self._record(start, steps)[-1, :, : self._cells]
        return self._frames[self._stretches[-1] - 1, :, : self._cells], start

    def backward(self, pull_before: np.ndarray, pull_after: np.ndarray) -> np.ndarray:
        """The loss's derivative by the weights, from its derivatives by what `forward` returned."""
        gradient, pull = np.zeros_like(self._weights), self._pull[:, : self._cells]
        last = self._stretches[-1]
        pull[:] = pull_after
        self._rewind(self._frames[last - 1 : last + 1], gradient)
        pull += pull_before
        self._rewind(self._frames[:last], gradient)
        for start, steps in zip(self._starts[-2::-1], self._stretches[-2::-1], strict=True):
            self._rewind(self._record(start, steps), gradient)
        return gradient

    def _record(self, start: np.ndarray, steps: int) -> np.ndarray:
        frames = self._frames[: steps + 1]
        frames[0, :, : self._cells] = start
        for piece in self._pieces(frames):
            self._between_calls()
            record(self._weights, piece, self._ring, self._widths, self._neurons, self._grid)
        return frames

    def _rewind(self, frames: np.ndarray, gradient: np.ndarray) -> None:
        for piece in reversed(self._pieces(frames)):
            self._between_calls()
            rewind(
                self._weights,
                piece,
                self._ring,
                self._pull,
                gradient,
                self._widths,
                self._neurons,
                self._grid,
                self._deltas,
                self._tallies,
                self._mirror,
                self._sides,
            )

    def _pieces(self, frames: np.ndarray) -> list[np.ndarray]:
        """The frames for each call of a kernel. Each piece starts with the last one's end."""
        steps = self._steps_per_call
        return [frames[first : first + steps + 1] for first in range(0, len(frames) - 1, steps)]
