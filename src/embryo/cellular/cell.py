"""One cell of an embryo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from embryo.cellular.embryo import Embryo


@dataclass(frozen=True)
class Cell:
    """A live view of one cell: writing to its states or chemicals changes the embryo.

    cell = embryo.cells[0]
    cell.chemicals[:] = 1
    """

    embryo: "Embryo" = field(repr=False)
    x: int
    y: int
    size: int = 1

    @property
    def states(self) -> np.ndarray:
        return self.embryo.states[:, self.y, self.x]

    @property
    def chemicals(self) -> np.ndarray:
        return self.embryo.chemicals[:, self.y, self.x]

    @property
    def colour(self) -> np.ndarray:
        """One number per channel, from 0 (black) to 1."""
        controller, values = self.embryo.controller, self.embryo.values[:, self.y, self.x, None]
        return controller.colours(controller.genome, values)[:, 0]

    @property
    def neighbours(self) -> list["Cell"]:
        """The cells to the north, south, west and east, where there are any."""
        embryo, x, y = self.embryo, self.x, self.y
        places = (x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y)
        return [
            Cell(embryo, x, y)
            for x, y in places
            if 0 <= x < embryo.width and 0 <= y < embryo.height
        ]


class Cells(Sequence[Cell]):
    """An embryo's cells, row by row, each made when it is asked for."""

    def __init__(self, embryo: "Embryo") -> None:
        self._embryo, self._indices = embryo, range(embryo.width * embryo.height)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in self._indices[index]]
        y, x = divmod(self._indices[index], self._embryo.width)
        return Cell(self._embryo, x, y)
