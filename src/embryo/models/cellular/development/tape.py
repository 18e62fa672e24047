"""Back-propagation through a development.

A *frame* is an embryo's values at one step. The way forward records frames, and the way back reads
them. Where they would not all fit in memory, the development is cut into *segments*. Only the first
frame of each is kept, and the segment is recorded again on the way back (gradient checkpointing).
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from embryo.compiled.packs import aligned_zeros, new_gradient_sums, whole_packs
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import count_weights
from embryo.models.cellular.kernels.unrolled import record, rewind

_TAPE_BYTES = 1 << 25  # for a segment's frames; with less, more steps have to be taken twice


class Tape:
    """One thread's memory for a development of a fixed number of steps.

    The memory grows linearly with the steps until the frames fill `_TAPE_BYTES`. Beyond that, a
    segment has at least the square root of the steps, so very long developments need memory in
    proportion to that root.
    """

    def __init__(
        self, automaton: Automaton, steps: int, dtype: DTypeLike, between_calls: Callable[[], None]
    ) -> None:
        """`between_calls` runs every so many steps, and may raise to abandon the development."""
        assert automaton.network
        self._between_calls = between_calls
        self._steps_per_call = max(automaton.steps_per_call // 2, 1)  # going back costs double
        self._cells = automaton.cells
        self._widths = automaton.network.widths

        variables = len(automaton.start)
        columns = whole_packs(automaton.cells, dtype)
        frames_that_fit = _TAPE_BYTES // (variables * columns * np.dtype(dtype).itemsize)
        longest = min(steps, max(frames_that_fit, math.isqrt(steps), 1))
        # Each segment's steps. `backward` records every segment again but the final one, whose
        # frames are still there. So any shorter segment goes first, and the final one is full.
        self._segments = [min(longest, steps - done) for done in range(0, steps, longest)][::-1]
        frames = aligned_zeros((longest + 1) * variables, columns, dtype)
        self._frames = frames.reshape(-1, variables, columns)

        # The kernels' working memory, which `rewind` describes.
        self._grad_values = aligned_zeros(variables, columns, dtype)
        self._grid = automaton.new_grid(dtype)
        self._grad_grid = automaton.new_grid(dtype)
        sides = 4 * automaton.config.chemicals  # north, south, west and east
        self._grad_sides = aligned_zeros(sides, self._grid.values.shape[1], dtype)
        self._neurons = aligned_zeros(self._widths.sum(), 1, dtype)
        self._deltas = aligned_zeros(self._widths.sum(), 1, dtype)
        self._gradient_sums = new_gradient_sums(count_weights(self._widths.tolist()), dtype)

    def forward(
        self, weights: np.ndarray, ring: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Develop from `start`. Return views of the values before the last step, and after it."""
        self._weights = weights
        self._ring = ring
        self._starts = []
        for steps in self._segments:
            self._starts.append(start.copy())
            start = self._record(start, steps)[-1, :, : self._cells]
        return self._frames[self._segments[-1] - 1, :, : self._cells], start

    def backward(self, grad_before: np.ndarray, grad_after: np.ndarray) -> np.ndarray:
        """The loss's gradient with respect to the weights.

        The arguments are its gradients with respect to the two arrays that `forward` returned.
        """
        gradient = np.zeros_like(self._weights)
        grad_values = self._grad_values[:, : self._cells]
        last = self._segments[-1]
        grad_values[:] = grad_after
        self._rewind(self._frames[last - 1 : last + 1], gradient)
        grad_values += grad_before
        self._rewind(self._frames[:last], gradient)
        for start, steps in zip(self._starts[-2::-1], self._segments[-2::-1], strict=True):
            self._rewind(self._record(start, steps), gradient)
        return gradient

    def _record(self, start: np.ndarray, steps: int) -> np.ndarray:
        """Develop from `start`, and return the frames: (steps + 1, variable, padded cell)."""
        frames = self._frames[: steps + 1]
        frames[0, :, : self._cells] = start
        for piece in self._pieces(frames):
            self._between_calls()
            record(self._weights, piece, self._ring, self._widths, self._neurons, self._grid)
        return frames

    def _rewind(self, frames: np.ndarray, gradient: np.ndarray) -> None:
        """Carry `_grad_values` from the last of these frames to the first, adding to `gradient`."""
        for piece in reversed(self._pieces(frames)):
            self._between_calls()
            rewind(
                self._weights,
                piece,
                self._ring,
                self._grad_values,
                gradient,
                self._widths,
                self._neurons,
                self._grid,
                self._deltas,
                self._gradient_sums,
                self._grad_grid,
                self._grad_sides,
            )

    def _pieces(self, frames: np.ndarray) -> list[np.ndarray]:
        """The frames for each kernel call. A piece starts on the previous piece's final frame."""
        steps = self._steps_per_call
        return [frames[first : first + steps + 1] for first in range(0, len(frames) - 1, steps)]
