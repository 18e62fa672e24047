"""Runs the structure phase, in which cells merge and divide, for one embryo or a population."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.kernels.merging import shape
from embryo.models.cellular.kernels.mesh import Mesh
from embryo.workers import Workers

_PIXELS_PER_JOB = 4096  # smaller embryos go to a thread several at a time


class Grids(NamedTuple):
    """Embryos in their structure phase. Each has room for as many cells as there are pixels."""

    values: np.ndarray  # (embryo, variable, cell)
    tiles: np.ndarray  # (embryo, cell, 4): x, y, width and height
    counts: np.ndarray  # (embryo,): how many of those cells it has
    steps: np.ndarray  # (embryo,)
    quiet: np.ndarray  # (embryo,): steps since a cell last merged or divided


class StructureSimulator(Simulator):
    """A simulator that grows tilings, always under the first target's signal."""

    def __init__(
        self, automaton: Automaton, dtype: DTypeLike = np.float64, workers: Workers | None = None
    ) -> None:
        config = automaton.config
        self._pixels = Tiling.of_pixels(config.width, config.height)
        super().__init__(automaton.on(self._pixels), dtype, workers)
        # Each worker's working memory for `shape`. The 3 are a cell's width, height and column.
        self._corners = np.zeros((self._workers.count, config.height, config.width, 3), np.int32)

    def start_grids(self, count: int) -> Grids:
        """`count` embryos at their start, with a cell for each pixel."""
        values = np.tile(self.automaton.start.astype(self.dtype), (count, 1, 1))
        tiles = np.tile(self._pixels.tiles.astype(np.int16), (count, 1, 1))
        counts = np.full(count, self.automaton.cells)
        return Grids(values, tiles, counts, steps=np.zeros(count, int), quiet=np.zeros(count, int))

    def develop_grids(
        self, genomes: np.ndarray, max_steps: int, grids: Grids | None = None
    ) -> Grids:
        """Step until no cell has merged or divided for `window` steps, or up to `max_steps`.

        If `grids` is given, those embryos are continued in place, and their earlier steps count
        towards `max_steps`. Otherwise each genome starts a new embryo.
        """
        config = self.automaton.config
        outputs = self.automaton.controller.outputs
        grids = grids or self.start_grids(len(genomes))
        # `kernel_weights` has a row for each genome and target. Keep the first target's rows.
        weights = np.ascontiguousarray(self.kernel_weights(genomes)[:: config.targets])
        # A genome starts with its action head: a bias, and a weight for each of a cell's values.
        action_heads = genomes[:, : 1 + outputs].astype(self.dtype, order="C")
        action_widths = np.array([outputs, 1])
        per_embryo = weights, action_heads, *grids
        per_job = max(_PIXELS_PER_JOB // self.automaton.cells, 1)

        def work(worker: int, job: int) -> None:
            mesh = self._grid(worker)
            assert isinstance(mesh, Mesh)
            mesh.ring[:] = self._rings[0]
            own = slice(job * per_job, (job + 1) * per_job)
            for pause_at in self._pauses(max_steps, per_job):
                shape(
                    *(array[own] for array in per_embryo),
                    config.window,
                    pause_at,
                    config.merge == "rectangles",
                    self._widths,
                    action_widths,
                    self._neurons[worker],
                    self._corners[worker],
                    mesh,
                )
                if (grids.quiet[own] >= config.window).all():
                    break

        self._workers.run(work, math.ceil(len(genomes) / per_job))
        return grids

    def tiling(self, grids: Grids, embryo: int = 0) -> Tiling:
        """The cells of one of these embryos."""
        tiles = grids.tiles[embryo, : grids.counts[embryo]].astype(int)
        return Tiling(self._pixels.width, self._pixels.height, tiles)
