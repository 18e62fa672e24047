"""What grows from a genome, whatever the model."""

from abc import ABC, abstractmethod

import numpy as np

from embryo.pixels import as_png


class Organism(ABC):
    """Something that develops from a genome step by step, and shows a picture.

    `load` returns one: an `Embryo` for the cellular model, or a `Body` for the epigenetic ones. A
    model of your own subclasses it. A notebook shows it as its picture.

    Attributes:
        model_name: The name of its model, as in the setting `model`.
        width: The width of its picture, in pixels.
        height: The height of its picture, in pixels.
        steps: How many steps it has taken since the start.

    Example:
        ```python
        organism = embryo.load("runs/flag")
        organism.develop()
        picture = organism.picture()
        ```
    """

    model_name: str
    width: int
    height: int
    steps: int

    @abstractmethod
    def reset(self) -> None:
        """Go back to the start of development, before the first step."""

    @abstractmethod
    def step(self) -> None:
        """Take one step of development."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether development has ended: it has come to rest, or has run out of steps."""

    @abstractmethod
    def picture(self) -> np.ndarray:
        """What it looks like now.

        Returns:
            Floats from 0 (black) to 1: (height, width) for grey, (height, width, 3) for RGB.
        """

    def develop(self) -> bool:
        """Step until development has ended.

        Returns:
            Whether it came to rest, rather than running out of steps. This default always returns
            True, so a model that can run out of steps overrides it.
        """
        while not self.finished:
            self.step()
        return True

    def _repr_png_(self) -> bytes:
        return as_png(self.picture())
