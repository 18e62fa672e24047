"""One cell of an embryo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.tiling import Tiling


@dataclass(frozen=True)
class Cell:
    """A live view of one cell: writing to its states or chemicals changes the embryo.

        cell = embryo.cells[0]
        cell.chemicals[:] = 1

    `x` and `y` are its top-left pixel. The view holds until cells next merge or divide.
    """

    cells: "Cells" = field(repr=False, compare=False)
    index: int
    x: int
    y: int
    width: int
    height: int

    @property
    def size(self) -> int:
        """Its longer side, in pixels."""
        return max(self.width, self.height)

    @property
    def values(self) -> np.ndarray:
        return self.cells.values[:, self.index]

    @property
    def states(self) -> np.ndarray:
        return self.values[: self.cells.controller.states]

    @property
    def chemicals(self) -> np.ndarray:
        return self.values[self.cells.controller.states :]

    @property
    def colour(self) -> np.ndarray:
        """One number per channel, from 0 (black) to 1."""
        controller = self.cells.controller
        return controller.colours(controller.genome, self.values[:, None])[:, 0]

    @property
    def neighbours(self) -> list["Cell"]:
        """The cells that share an edge with it: to the north, south, west and east."""
        owner, x, y = self.cells.tiling.owner, self.x, self.y
        right, bottom = x + self.width, y + self.height
        rows, columns = owner[y:bottom], owner[:, x:right]
        edges = columns[:y][-1:], columns[bottom:][:1], rows[:, :x][:, -1:], rows[:, right:][:, :1]
        return [self.cells[index] for edge in edges for index in np.unique(edge).tolist()]


class Cells(Sequence[Cell]):
    """An embryo's cells, in the order of their top-left corners, each made when asked for."""

    def __init__(self, values: np.ndarray, controller: Controller, tiling: Tiling) -> None:
        """`values` are the embryo's own, as (variable, cell)."""
        self.values = values
        self.controller = controller
        self.tiling = tiling

    def __len__(self) -> int:
        return len(self.tiling.tiles)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[i] for i in chosen]
        return Cell(self, chosen, *self.tiling.tiles[chosen].tolist())
