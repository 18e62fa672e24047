"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each weight matrix's gradients.

For a matrix with gradient G, it keeps running means of G·Gᵀ and Gᵀ·G, the left and right
*covariances*. Their eigenvectors are the *bases* into which G is rotated before Adam scales it.
"""

from dataclasses import dataclass

import numpy as np

from embryo.search.state import Stateful


@dataclass(frozen=True)
class SoapHyperparameters:
    """Longer memories give steadier steps, but are slower to follow a changing loss."""

    beta1: float = 0.93  # Adam's decay of the momentum
    beta2: float = 0.96  # the decay of the second moments and of the covariances
    epsilon: float = 1e-14  # only prevents 0 / 0, so that tiny gradients still give full steps
    # Gradients through many steps of development can explode. Their norm is clipped to
    # `clip_ratio` times its running mean, and to `max_norm`.
    clip_ratio: float = 2.0
    max_norm: float = 100.0
    norm_update: float = 0.1  # the weight of the newest norm in that mean
    # Steps between eigendecompositions. Fresh bases fit better, but large ones are costly.
    refresh_small: int = 10
    refresh_large: int = 25
    large_side: int = 48  # a matrix is large from so many rows or columns


HYPERPARAMETERS = SoapHyperparameters()


class _Matrix(Stateful):
    """The moments, covariances and bases of one weight matrix."""

    changing = (
        "momentum",
        "_second_moment",
        "_left_covariance",
        "_right_covariance",
        "_left_basis",
        "_right_basis",
    )

    def __init__(self, shape: tuple[int, ...]) -> None:
        hyper = HYPERPARAMETERS
        rows, columns = shape
        # Both moments are of the very same rotated gradient. Rotated apart, they would round
        # differently, and their ratio could be huge where that gradient is all but zero.
        self.momentum = np.zeros(shape, np.float32)
        self._second_moment = np.zeros(shape, np.float32)
        self._left_covariance = np.zeros((rows, rows), np.float32)
        self._right_covariance = np.zeros((columns, columns), np.float32)
        self._left_basis = np.eye(rows, dtype=np.float32)
        self._right_basis = np.eye(columns, dtype=np.float32)
        is_large = max(shape) >= hyper.large_side
        self._refresh_every = hyper.refresh_large if is_large else hyper.refresh_small

    def direction(self, gradient: np.ndarray, step: int) -> np.ndarray:
        """Adam's step without bias correction, (rows, columns). `step` counts from 1."""
        hyper = HYPERPARAMETERS
        update = 1 - hyper.beta2
        self._left_covariance += update * (gradient @ gradient.T - self._left_covariance)
        self._right_covariance += update * (gradient.T @ gradient - self._right_covariance)
        if step % self._refresh_every == 1:
            self._refresh_bases()
        rotated = self._left_basis.T @ gradient @ self._right_basis
        self.momentum += (1 - hyper.beta1) * (rotated - self.momentum)
        self._second_moment += update * (rotated**2 - self._second_moment)
        scaled = self.momentum / (np.sqrt(self._second_moment) + hyper.epsilon)
        return self._left_basis @ scaled @ self._right_basis.T

    def _refresh_bases(self) -> None:
        """Find the eigenvectors anew, and carry the moments over to them."""
        left = np.linalg.eigh(self._left_covariance)[1]
        right = np.linalg.eigh(self._right_covariance)[1]
        left_overlap = left.T @ self._left_basis
        right_overlap = self._right_basis.T @ right
        self.momentum = left_overlap @ self.momentum @ right_overlap
        self._second_moment = left_overlap**2 @ self._second_moment @ right_overlap**2
        self._left_basis = left
        self._right_basis = right


class Soap(Stateful):
    """Turns gradients into steps, for a point that consists of matrices of these shapes."""

    changing = "_matrices", "_steps", "_mean_norm"

    def __init__(self, shapes: list[tuple[int, ...]]) -> None:
        self._matrices = [_Matrix(shape) for shape in shapes]
        self._steps = 0
        self._mean_norm = 0.0

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """The step (size,) for a gradient (size,). Scale it by a learning rate, and subtract it.

        A gradient that is zero or not finite gives a step of zeros, and leaves the moments alone.
        """
        hyper = HYPERPARAMETERS
        norm = float(np.linalg.norm(gradient))
        if not 0 < norm < np.inf:  # a chaotic development can overflow
            return np.zeros_like(gradient)
        gradient = self._clip(gradient, norm)
        self._steps += 1
        parts = []
        first = 0
        for matrix in self._matrices:
            own = gradient[first : first + matrix.momentum.size].reshape(matrix.momentum.shape)
            parts.append(matrix.direction(own, self._steps).ravel())
            first += own.size
        bias_correction = (1 - hyper.beta2**self._steps) ** 0.5 / (1 - hyper.beta1**self._steps)
        return np.concatenate(parts) * bias_correction

    def reset_momentum(self) -> None:
        """Drop the momentum, but keep what is known of the curvature."""
        for matrix in self._matrices:
            matrix.momentum[:] = 0

    def _clip(self, gradient: np.ndarray, norm: float) -> np.ndarray:
        """Shorten an unusually long gradient, and update the running mean of the norms."""
        hyper = HYPERPARAMETERS
        allowed = min(norm, hyper.max_norm)
        if self._steps:
            allowed = min(allowed, hyper.clip_ratio * self._mean_norm)
            self._mean_norm += hyper.norm_update * (allowed - self._mean_norm)
        else:
            self._mean_norm = allowed
        return (gradient * (allowed / norm)).astype(np.float32)
