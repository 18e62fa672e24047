"""One cell of an embryo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np

from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.tiling import Tiling


@dataclass(frozen=True)
class Cell:
    """A live view of one cell: writing to its states or chemicals changes the embryo.

    `Embryo.cells` gives them. A view holds until cells next merge or divide.

    Attributes:
        cells: All cells of its embryo.
        index: Its place among them.
        x: The column of its top-left pixel.
        y: The row of its top-left pixel.
        width: In pixels. It is 1 on the static grid.
        height: In pixels. It is 1 on the static grid.

    Example:
        ```python
        body = embryo.load("runs/flag")
        cell = body.cells[0]
        cell.chemicals[:] = 1
        print(cell.colour, len(cell.neighbours))
        ```
    """

    cells: Cells = field(repr=False, compare=False)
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
        """Its states and then its chemicals: (variable,)."""
        return self.cells.values[:, self.index]

    @property
    def states(self) -> np.ndarray:
        """The values that only it can read: (state,)."""
        return self.values[: self.cells.controller.states]

    @property
    def chemicals(self) -> np.ndarray:
        """The values that its neighbours sense: (chemical,)."""
        return self.values[self.cells.controller.states :]

    @property
    def colour(self) -> np.ndarray:
        """What it shows, from 0 (black) to 1: (channel,)."""
        controller = self.cells.controller
        return controller.colours(controller.genome, self.values[:, None])[:, 0]

    @property
    def neighbours(self) -> list[Cell]:
        """The cells that share an edge with it: to the north, south, west and east."""
        owner = self.cells.tiling.owner
        right = self.x + self.width
        bottom = self.y + self.height
        rows = owner[self.y : bottom]
        columns = owner[:, self.x : right]
        # Each is the line of pixels beyond one edge, which is empty at the picture's border.
        north = columns[: self.y][-1:]
        south = columns[bottom:][:1]
        west = rows[:, : self.x][:, -1:]
        east = rows[:, right:][:, :1]
        edges = north, south, west, east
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

    @overload
    def __getitem__(self, index: int) -> Cell: ...

    @overload
    def __getitem__(self, index: slice) -> list[Cell]: ...

    def __getitem__(self, index: int | slice) -> Cell | list[Cell]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[i] for i in chosen]
        return Cell(self, chosen, *self.tiling.tiles[chosen].tolist())
