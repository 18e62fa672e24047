"""How the cells of a variable grid cover the picture."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from embryo.models.cellular.kernels.mesh import new_mesh


@dataclass(frozen=True, eq=False)
class Tiling:
    """Rectangular cells that cover a picture of `width` by `height` pixels without overlap.

    Attributes:
        tiles: (cell, 4): each cell's x, y, width and height, in the order of its top-left corner.
    """

    width: int
    height: int
    tiles: np.ndarray

    @classmethod
    @lru_cache(maxsize=4)
    def of_pixels(cls, width: int, height: int) -> Tiling:
        """The tiling in which each pixel is a cell."""
        y, x = np.indices((height, width)).reshape(2, -1)
        ones = np.ones_like(x)
        return cls(width, height, np.column_stack([x, y, ones, ones]))

    @cached_property
    def owner(self) -> np.ndarray:
        """Which cell each pixel belongs to, as (y, x)."""
        if len(self.tiles) == self.width * self.height:
            return np.arange(len(self.tiles)).reshape(self.height, self.width)
        # Build a minimal mesh (no states, one chemical), and crop the frame from its `owner`.
        mesh = new_mesh(self.width, self.height, 0, 1, False, np.float64, self.tiles)
        return mesh.owner[1:-1, 1:-1].astype(np.intp)

    @cached_property
    def areas(self) -> np.ndarray:
        """Each cell's number of pixels: (cell,)."""
        return self.tiles[:, 2:].prod(1, dtype=int)

    def sums(self, pixels: np.ndarray) -> np.ndarray:
        """Add up (..., pixel) to (..., cell)."""
        starts = np.cumsum(self.areas) - self.areas
        return np.add.reduceat(pixels[..., self._by_cell], starts, -1)

    @cached_property
    def _by_cell(self) -> np.ndarray:
        """The pixels' indices, grouped by their cells."""
        return self.owner.argsort(None, kind="stable")
