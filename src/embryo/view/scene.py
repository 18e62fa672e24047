"""What the window and the exports know of a model."""

import functools
from abc import ABC, abstractmethod

import numpy as np

from embryo.fitness import colour_error
from embryo.view.drawing import Panel


class Scene(ABC):
    """A development that can be watched.

    Attributes:
        outlines: whether cells, or stem cells and events, are marked.
        fragile: whether it can be damaged.
        targets: how many signals it can be given.
    """

    outlines, fragile, targets = True, False, 1

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @property
    def stride(self) -> int:
        """The steps that are worth a frame."""
        return 1

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def picture(self) -> np.ndarray: ...

    @abstractmethod
    def main(self) -> Panel: ...

    @abstractmethod
    def others(self, picture: np.ndarray) -> list[Panel]:
        """The panels beside the main one, which shows this picture."""

    @abstractmethod
    def gauges(self, picture: np.ndarray) -> dict[str, float]:
        """The numbers to draw curves of."""

    @abstractmethod
    def status(self) -> str: ...

    @abstractmethod
    def probe(self, x: int, y: int) -> str:
        """The cell at a pixel, in words."""

    def damage(
        self, sigma: float, rng: np.random.Generator, area: tuple[int, int, int, int] | None = None
    ) -> None:
        """Add noise to the cells in an area, or to all. With a `sigma` of 0, wipe them."""
        raise NotImplementedError

    def choose(self, target: int | None) -> None:
        """Switch to a target's signal, or to the next."""
        raise NotImplementedError


def error_of(picture: np.ndarray, target: np.ndarray) -> float:
    """The colour error, also of a grey picture against an RGB one."""
    pair = np.broadcast_arrays(np.atleast_3d(target), np.atleast_3d(picture))
    return float(colour_error(*(each.reshape(1, -1) for each in pair)))


def compared(picture: np.ndarray, target: np.ndarray, title: str) -> list[Panel]:
    """The target, and where the picture is lighter (red) or darker (blue) than it."""
    channels = np.moveaxis(np.atleast_3d(picture) - np.atleast_3d(target), 2, 0)
    worst = functools.reduce(lambda a, b: np.where(abs(a) > abs(b), a, b), channels)
    return [Panel(title, target), Panel.signed("difference", worst)]
