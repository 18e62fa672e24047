"""What grows from a genome, whatever the model."""

from abc import ABC, abstractmethod

import numpy as np

from embryo.pixels import as_png


class Organism(ABC):
    """Something that develops step by step, and shows a picture. `load` returns one.

    Attributes:
        model_name: The name of its model, as in the setting `model`.
        width: Of its picture, in pixels.
        height: Of its picture, in pixels.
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
        """Go back to the start."""

    @abstractmethod
    def step(self) -> None:
        """Take one step of development."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether development has ended."""

    @abstractmethod
    def picture(self) -> np.ndarray:
        """What it looks like now.

        Returns:
            Floats from 0 (black) to 1: (height, width) for grey, (height, width, 3) for RGB.
        """

    def develop(self) -> bool:
        """Step until development has ended.

        Returns:
            Whether it came to rest. If not, it ran out of steps.
        """
        while not self.finished:
            self.step()
        return True

    def _repr_png_(self) -> bytes:
        return as_png(self.picture())
