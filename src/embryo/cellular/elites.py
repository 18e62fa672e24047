"""Stepping stones for the structure search."""

import numpy as np

from embryo.stateful import Stateful

_CELL_BINS, _MIXTURE_BINS, _STEP_BINS = 44, 9, 16
_GREED = 30  # the mean rank of a pick


class Elites(Stateful):
    """The best genome for each kind of grid: by its cells, its mixture and its steps.

    The way to a good grid often leads through worse ones of another kind, such as one whose large
    cells are still in the wrong places.
    """

    changing = "_kinds", "_scores", "_genomes"

    def __init__(self, size: int) -> None:
        self._kinds, self._scores, self._genomes = np.empty(0), np.empty(0), np.empty((0, size))

    def add(self, genomes: np.ndarray, scores: np.ndarray, traits: list[np.ndarray]) -> None:
        """`traits` are the cells and the mixture, both per pixel, and the steps."""
        cells, mixture, steps = traits
        bins = _CELL_BINS * cells, 1.5 * np.log2(1 + 1000 * mixture), 2 * np.log2(steps)
        counts = _CELL_BINS, _MIXTURE_BINS, _STEP_BINS
        kinds = np.ravel_multi_index(np.array(bins, int), counts, "clip")
        kinds, scores = np.append(kinds, self._kinds), np.append(scores, self._scores)
        order = scores.argsort(kind="stable")  # a newcomer wins a tie, and so drifts over plateaus
        kept = order[np.sort(np.unique(kinds[order], return_index=True)[1])]
        self._kinds, self._scores = kinds[kept], scores[kept]
        self._genomes = np.vstack([genomes, self._genomes])[kept]
        self._genomes.flags.writeable = False

    def pick(self, rng: np.random.Generator) -> np.ndarray:
        """The better, the likelier."""
        rank, (count, size) = int(rng.exponential(_GREED)), self._genomes.shape
        return self._genomes[rank % count].copy() if count else np.zeros(size)
