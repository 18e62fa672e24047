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
from embryo.models.cellular.kernels.noise import Noise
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
        self._segments = [range(max(end - longest, 0), end) for end in range(steps, 0, -longest)]
        self._segments.reverse()
        frames = aligned_zeros((longest + 1) * variables, columns, dtype)
        self._frames = frames.reshape(-1, variables, columns)

        # The kernels' working memory, which `rewind` describes.
        self._grad_values = aligned_zeros(variables, columns, dtype)
        self._grad_idle = aligned_zeros(variables, columns, dtype)
        self._grid = automaton.new_grid(dtype)
        self._grad_grid = automaton.new_grid(dtype)
        sides = 4 * automaton.config.chemicals  # north, south, west and east
        self._grad_sides = aligned_zeros(sides, self._grid.values.shape[1], dtype)
        self._neurons = aligned_zeros(self._widths.sum(), 1, dtype)
        self._deltas = aligned_zeros(self._widths.sum(), 1, dtype)
        self._gradient_sums = new_gradient_sums(count_weights(self._widths.tolist()), dtype)

    def forward(
        self, weights: np.ndarray, ring: np.ndarray, start: np.ndarray, noise: Noise | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Develop from `start`. Return views of the values before the last step, and after it."""
        self._weights = weights
        self._ring = ring
        self._noise = noise
        self._starts = []
        for segment in self._segments:
            self._starts.append(start.copy())
            self._record(start, segment)
            start = self._frames[len(segment), :, : self._cells]
        return self._frames[-2, :, : self._cells], start

    def backward(
        self, grad_before: np.ndarray | float, grad_after: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradients with respect to the weights, and (as a view) to the start values.

        The arguments are its gradients with respect to the two arrays that `forward` returned.
        """
        gradient = np.zeros_like(self._weights)
        grad_values = self._grad_values[:, : self._cells]
        last = self._segments[-1]
        grad_values[:] = grad_after
        self._rewind(last, last[-1:], gradient)
        grad_values += grad_before
        self._rewind(last, last[:-1], gradient)
        for start, segment in zip(self._starts[-2::-1], self._segments[-2::-1], strict=True):
            self._record(start, segment)
            self._rewind(segment, segment, gradient)
        return gradient, grad_values

    def _record(self, start: np.ndarray, segment: range) -> None:
        """Develop from `start`, and fill the frames with this segment's."""
        self._frames[0, :, : self._cells] = start
        for frames, noise in self._pieces(segment, segment):
            self._between_calls()
            record(
                self._weights, frames, self._ring, self._widths, self._neurons, self._grid, noise
            )

    def _rewind(self, segment: range, steps: range, gradient: np.ndarray) -> None:
        """Carry `_grad_values` back through some of the recorded segment's steps."""
        for frames, noise in reversed(self._pieces(segment, steps)):
            self._between_calls()
            rewind(
                self._weights,
                frames,
                self._ring,
                noise,
                self._grad_values,
                gradient,
                self._widths,
                self._neurons,
                self._grid,
                self._deltas,
                self._gradient_sums,
                self._grad_grid,
                self._grad_sides,
                self._grad_idle,
            )

    def _pieces(self, segment: range, steps: range) -> list[tuple[np.ndarray, Noise | None]]:
        """The frames and the noise for each kernel call on these steps of a segment.

        A piece starts on the previous piece's final frame.
        """
        pieces = []
        for first in steps[:: self._steps_per_call]:
            last = min(first + self._steps_per_call, steps.stop)
            frames = self._frames[first - segment.start : last - segment.start + 1]
            pieces.append((frames, self._noise and self._noise.after(first)))
        return pieces
