"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each weight matrix's gradients."""

import numpy as np

from embryo.search.state import Stateful

_MOMENTUM = 0.93
_MEMORY = 0.96  # of the second moments
_CLIP = 2.0  # a gradient may be this many times as long as those before it
_LONGEST = 100.0  # and never longer than this


class _Matrix(Stateful):
    changing = "momentum", "_squares", "_left", "_right", "_rows", "_columns"

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.momentum, self._squares = np.zeros((2, *shape), np.float32)
        self._left, self._right = (np.zeros((n, n), np.float32) for n in shape)
        self._rows, self._columns = (np.eye(n, dtype=np.float32) for n in shape)
        self._refresh_every = 10 if max(shape) < 48 else 25

    def direction(self, gradient: np.ndarray, step: int) -> np.ndarray:
        self.momentum += (1 - _MOMENTUM) * (gradient - self.momentum)
        self._left += (1 - _MEMORY) * (gradient @ gradient.T - self._left)
        self._right += (1 - _MEMORY) * (gradient.T @ gradient - self._right)
        if step % self._refresh_every == 1:
            self._turn_to_eigenbasis()
        rows, columns = self._rows, self._columns
        self._squares += (1 - _MEMORY) * ((rows.T @ gradient @ columns) ** 2 - self._squares)
        return (
            rows @ (rows.T @ self.momentum @ columns / (np.sqrt(self._squares) + 1e-14)) @ columns.T
        )

    def _turn_to_eigenbasis(self) -> None:
        rows, columns = (np.linalg.eigh(side)[1] for side in (self._left, self._right))
        self._squares = (
            (rows.T @ self._rows) ** 2 @ self._squares @ (self._columns.T @ columns) ** 2
        )
        self._rows, self._columns = rows, columns


class Soap(Stateful):
    """Turns gradients into steps, for a point that consists of matrices of these shapes."""

    changing = "_matrices", "_steps", "_usual_length"

    def __init__(self, shapes: list[tuple[int, ...]]) -> None:
        self._matrices = [_Matrix(shape) for shape in shapes]
        self._steps, self._usual_length = 0, 0.0

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """What to subtract from the point, times a learning rate."""
        length = float(np.linalg.norm(gradient))
        if not 0 < length < np.inf:  # a chaotic development can overflow
            return np.zeros_like(gradient)
        allowed = min(length, _CLIP * self._usual_length or length, _LONGEST)
        self._usual_length += (0.1 if self._steps else 1) * (allowed - self._usual_length)
        gradient = (gradient * (allowed / length)).astype(np.float32)
        self._steps += 1
        parts, first = [], 0
        for matrix in self._matrices:
            own = gradient[first : first + matrix.momentum.size].reshape(matrix.momentum.shape)
            parts.append(matrix.direction(own, self._steps).ravel())
            first += own.size
        return np.concatenate(parts) * (
            (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        )

    def halt(self) -> None:
        for matrix in self._matrices:
            matrix.momentum[:] = 0
