"""The structure error: how well a tiling's cells follow the targets."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


class StructureError:
    """A region's mixture is the sum of its pixels' distances to their median, over the channels'
    mean. For black and white, that is the count of the rarer colour."""

    def __init__(self, targets: np.ndarray, width: int) -> None:
        """`targets` are (target, channel, pixel)."""
        spans = np.ptp(targets, axis=(1, 2), keepdims=True)
        tones = (targets - targets.min((1, 2), keepdims=True)) / np.where(spans, spans, 1)
        self._tones = tones.reshape(*targets.shape[:2], -1, width)
        self._width, self._height = width, self._tones.shape[2]
        self._known: dict[int, np.ndarray] = {}  # by shape: (y, x, target), NaN until needed
        self._scale = _mixture(tones) + self._height

    def errors(self, tiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """(tiling, target), of tilings whose tiles follow one another."""
        return self.errors_of(self.sums(tiles, counts), counts)

    def errors_of(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return (sums + counts[:, None] / self._width) / self._scale

    def sums(self, tiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The mixtures of their cells, added up."""
        large = np.flatnonzero(tiles[:, 2] | tiles[:, 3] > 1)
        x, y, widths, heights = tiles[large].T.astype(int)
        shapes, mixed = widths << 16 | heights, np.empty((len(large), len(self._tones)))
        for shape in np.unique(shapes).tolist():
            alike = shapes == shape
            mixed[alike] = self._look_up(shape, y[alike], x[alike])
        tilings = np.searchsorted(np.cumsum(counts), large, "right")
        return np.column_stack([np.bincount(tilings, column, len(counts)) for column in mixed.T])

    def _look_up(self, shape: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        if shape not in self._known:
            self._known[shape] = np.full((self._height, self._width, len(self._tones)), np.nan)
        known = self._known[shape]
        if (new := np.isnan(known[y, x, 0])).any():
            ys, xs = np.unique([y[new], x[new]], axis=1)
            windows = sliding_window_view(self._tones, (shape & 0xFFFF, shape >> 16), (2, 3))
            regions = np.moveaxis(windows[:, :, ys, xs], 2, 0)
            known[ys, xs] = _mixture(regions.reshape(*regions.shape[:3], -1))
        return known[y, x]


def _mixture(regions: np.ndarray) -> np.ndarray:
    """Of (..., channel, pixel)."""
    return abs(regions - np.median(regions, -1, keepdims=True)).sum(-1).mean(-1)
