"""The way into the structure kernel, for one embryo or a whole population."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo.cellular.incubator import Incubator
from embryo.cellular.kernels.mesh import Mesh
from embryo.cellular.kernels.structure import shape
from embryo.cellular.species import Species
from embryo.cellular.tiling import Tiling
from embryo.workers import Workers

_PIXELS_PER_JOB = 4096


class Bodies(NamedTuple):
    """Embryos in their structure phase. Each has room for a cell per pixel, and uses `counts`."""

    values: np.ndarray  # (embryo, variable, cell)
    tiles: np.ndarray  # (embryo, cell, 4)
    counts: np.ndarray
    steps: np.ndarray
    quiet: np.ndarray  # steps since a cell last merged or divided


class Shaper(Incubator):
    """Working memory for growing grids. They grow under the first target's signal."""

    def __init__(
        self, species: Species, dtype: DTypeLike = np.float64, workers: Workers | None = None
    ) -> None:
        model = species.model
        self._pixels = Tiling.of_pixels(model.width, model.height)
        super().__init__(species.on(self._pixels), dtype, workers)
        self._corners = np.zeros((self._workers.count, model.height, model.width, 3), np.int32)

    def newborn(self, count: int) -> Bodies:
        values = np.tile(self.species.start.astype(self.dtype), (count, 1, 1))
        tiles = np.tile(self._pixels.tiles.astype(np.int16), (count, 1, 1))
        return Bodies(values, tiles, np.full(count, self.species.cells), *np.zeros((2, count), int))

    def shape(self, genomes: np.ndarray, max_steps: int, bodies: Bodies | None = None) -> Bodies:
        """Step until the structure monitor is content, or `max_steps` have been taken in all."""
        model, outputs = self.species.model, self.species.controller.outputs
        bodies = bodies or self.newborn(len(genomes))
        weights = np.ascontiguousarray(self.wire(genomes)[:: model.targets])
        per_embryo = weights, genomes[:, : 1 + outputs].astype(self.dtype, order="C"), *bodies
        share, action_widths = max(_PIXELS_PER_JOB // self.species.cells, 1), np.array([outputs, 1])

        def work(worker: int, job: int) -> None:
            mesh = self._grid(worker)
            assert isinstance(mesh, Mesh)
            mesh.ring[:] = self._rings[0]
            own = slice(job * share, (job + 1) * share)
            for pause_at in self._pauses(max_steps, share):
                shape(
                    *(array[own] for array in per_embryo),
                    model.window,
                    pause_at,
                    model.merge == "rectangles",
                    self._widths,
                    action_widths,
                    self._neurons[worker],
                    self._corners[worker],
                    mesh,
                )
                if (bodies.quiet[own] >= model.window).all():
                    break

        self._workers.run(work, -(-len(genomes) // share))
        return bodies

    def tiling(self, bodies: Bodies, embryo: int = 0) -> Tiling:
        tiles = bodies.tiles[embryo, : bodies.counts[embryo]].astype(int)
        return Tiling(self._pixels.width, self._pixels.height, tiles)
