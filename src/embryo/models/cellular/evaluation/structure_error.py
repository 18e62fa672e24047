"""The structure error: how well a tiling's cells follow the targets.

    structure error = (Σ mixture(cell) + cells / width) / (mixture(picture) + height)

A region's *mixture* is the sum of its pixels' distances to their median, averaged over the
channels. For black and white, that is the count of the rarer colour. So the error is low for few
cells that each cover one colour.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_HEIGHT_BITS = 16  # a cell's shape is packed into one integer: its width, and then its height


class StructureError:
    """Measures tilings against some targets, and remembers the mixture of each rectangle."""

    def __init__(self, targets: np.ndarray, width: int) -> None:
        """`targets` are (target, channel, pixel). Each is stretched to span 0 to 1."""
        spans = np.ptp(targets, axis=(1, 2), keepdims=True)
        tones = (targets - targets.min((1, 2), keepdims=True)) / np.where(spans, spans, 1)
        self._tones = tones.reshape(*targets.shape[:2], -1, width)
        self._width = width
        self._height = self._tones.shape[2]
        self._known: dict[int, np.ndarray] = {}  # by shape: (y, x, target), NaN until needed
        self._scale = _mixture(tones) + self._height

    def errors(self, tiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The errors (tiling, target) of several tilings.

        `tiles` (cell, 4) has the cells of one tiling after another, and `counts` how many each has.
        """
        return self.errors_of(self.mixtures(tiles, counts), counts)

    def errors_of(self, mixtures: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The errors (tiling, target), from what `mixtures` has returned."""
        return (mixtures + counts[:, None] / self._width) / self._scale

    def mixtures(self, tiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The sum of each tiling's cells' mixtures: (tiling, target). See `errors`."""
        # Columns 2 and 3 of `tiles` are the width and the height.
        large = np.flatnonzero((tiles[:, 2] | tiles[:, 3]) > 1)  # a single pixel has no mixture
        x, y, widths, heights = tiles[large].T.astype(int)
        shapes = widths << _HEIGHT_BITS | heights
        mixed = np.empty((len(large), len(self._tones)))
        for shape in np.unique(shapes).tolist():
            alike = shapes == shape
            mixed[alike] = self._look_up(shape, y[alike], x[alike])
        tilings = np.searchsorted(np.cumsum(counts), large, "right")
        return np.column_stack([np.bincount(tilings, column, len(counts)) for column in mixed.T])

    def _look_up(self, shape: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The mixtures (cell, target) of cells of one shape, at these top-left corners."""
        if shape not in self._known:
            self._known[shape] = np.full((self._height, self._width, len(self._tones)), np.nan)
        known = self._known[shape]
        if (new := np.isnan(known[y, x, 0])).any():
            ys, xs = np.unique([y[new], x[new]], axis=1)
            width, height = divmod(shape, 1 << _HEIGHT_BITS)
            windows = sliding_window_view(self._tones, (height, width), (2, 3))
            regions = np.moveaxis(windows[:, :, ys, xs], 2, 0)
            known[ys, xs] = _mixture(regions.reshape(*regions.shape[:3], -1))
        return known[y, x]


def _mixture(regions: np.ndarray) -> np.ndarray:
    """The mixture of each region: from (..., channel, pixel) to (...)."""
    return abs(regions - np.median(regions, -1, keepdims=True)).sum(-1).mean(-1)
