"""The way into the structure kernel, for one embryo or a whole population."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.kernels.merging import shape
from embryo.models.cellular.kernels.mesh import Mesh
from embryo.workers import Workers

_PIXELS_PER_JOB = 4096


class Grids(NamedTuple):
    """Embryos in their structure phase. Each has room for a cell per pixel, and uses `counts`."""

    values: np.ndarray  # (embryo, variable, cell)
    tiles: np.ndarray  # (embryo, cell, 4)
    counts: np.ndarray
    steps: np.ndarray
    quiet: np.ndarray  # steps since a cell last merged or divided


class StructureSimulator(Simulator):
    """Working memory for growing grids. They grow under the first target's signal."""

    def __init__(
        self, automaton: Automaton, dtype: DTypeLike = np.float64, workers: Workers | None = None
    ) -> None:
        config = automaton.config
        self._pixels = Tiling.of_pixels(config.width, config.height)
        super().__init__(automaton.on(self._pixels), dtype, workers)
        self._corners = np.zeros((self._workers.count, config.height, config.width, 3), np.int32)

    def start_grids(self, count: int) -> Grids:
        values = np.tile(self.automaton.start.astype(self.dtype), (count, 1, 1))
        tiles = np.tile(self._pixels.tiles.astype(np.int16), (count, 1, 1))
        return Grids(
            values, tiles, np.full(count, self.automaton.cells), *np.zeros((2, count), int)
        )

    def develop_grids(
        self, genomes: np.ndarray, max_steps: int, grids: Grids | None = None
    ) -> Grids:
        """Step until the structure monitor is content, or `max_steps` have been taken in all."""
        config, outputs = self.automaton.config, self.automaton.controller.outputs
        grids = grids or self.start_grids(len(genomes))
        weights = np.ascontiguousarray(self.kernel_weights(genomes)[:: config.targets])
        per_embryo = weights, genomes[:, : 1 + outputs].astype(self.dtype, order="C"), *grids
        share, action_widths = (
            max(_PIXELS_PER_JOB // self.automaton.cells, 1),
            np.array([outputs, 1]),
        )

        def work(worker: int, job: int) -> None:
            mesh = self._grid(worker)
            assert isinstance(mesh, Mesh)
            mesh.ring[:] = self._rings[0]
            own = slice(job * share, (job + 1) * share)
            for pause_at in self._pauses(max_steps, share):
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

        self._workers.run(work, -(-len(genomes) // share))
        return grids

    def tiling(self, grids: Grids, embryo: int = 0) -> Tiling:
        tiles = grids.tiles[embryo, : grids.counts[embryo]].astype(int)
        return Tiling(self._pixels.width, self._pixels.height, tiles)
