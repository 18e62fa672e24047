"""Develops one embryo or a whole population on fixed cells, with the compiled kernels.

A population is split into *jobs* of one or more embryos, which the workers' threads take.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from embryo.compiled.packs import aligned_zeros
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.kernels.development import StoppingRule, develop
from embryo.models.cellular.kernels.grid import Grid, sense
from embryo.models.cellular.kernels.noise import Noise
from embryo.workers import Workers

_CELLS_PER_JOB = 1024  # smaller embryos go to a thread several at a time


class Growth(NamedTuple):
    """What came of developing some genomes, each under every target's signal."""

    values: np.ndarray  # (genome, target, variable, cell)
    steps: np.ndarray  # (genome, target)
    settled: np.ndarray  # (genome, target): whether the monitor was content


class Simulator:
    """Develops the embryos of one automaton in one precision, and keeps the working memory."""

    def __init__(
        self, automaton: Automaton, dtype: DTypeLike = np.float64, workers: Workers | None = None
    ) -> None:
        self.automaton = automaton
        self.dtype = np.dtype(dtype)
        self._workers = workers or Workers()
        self._rings = automaton.rings.astype(dtype)
        self._grids: dict[int, Grid] = {}

    def grow(
        self,
        genomes: np.ndarray,
        rule: StoppingRule,
        start: np.ndarray | None = None,
        noise: Noise | None = None,
    ) -> Growth:
        """Develop every genome under every target's signal, from `start` or the automaton's."""
        automaton = self.automaton
        shape = len(genomes), automaton.config.targets
        values = np.empty((*shape, *automaton.start.shape), self.dtype)
        values[:] = automaton.start if start is None else start
        embryos = values.reshape(-1, *automaton.start.shape)
        targets = np.indices(shape)[1].ravel()
        steps, settled = self.develop(self.kernel_weights(genomes), embryos, targets, rule, noise)
        return Growth(values, steps.reshape(shape), settled.reshape(shape))

    def kernel_weights(self, genomes: np.ndarray) -> np.ndarray:
        """The kernels' weights: a row for each genome and target."""
        assert self.automaton.network
        weights = self.automaton.network.kernel_weights(genomes, self.automaton.signals)
        return weights.reshape(-1, weights.shape[-1]).astype(self.dtype, order="C")

    def develop(
        self,
        weights: np.ndarray,
        values: np.ndarray,
        targets: ArrayLike,
        rule: StoppingRule,
        noise: Noise | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Develop values (embryo, variable, cell) in place, and return `steps` and `settled`.

        Each embryo has its row of `kernel_weights`, and the number of its target in `targets`.
        """
        steps = np.zeros(len(values), int)
        settled = np.zeros(len(values), bool)
        energies = np.zeros((len(values), rule.window))
        per_embryo = weights, values, np.asarray(targets), steps, settled, energies
        per_job = max(_CELLS_PER_JOB // self.automaton.cells, 1)

        def work(worker: int, job: int) -> None:
            own = slice(job * per_job, (job + 1) * per_job)
            for pause_at in self._pauses(rule.max_steps, per_job):
                develop(
                    *(array[own] for array in per_embryo),
                    rule,
                    pause_at,
                    self._rings,
                    self._widths,
                    self._neurons[worker],
                    self._grid(worker),
                    noise,
                )
                if pause_at < rule.max_steps and settled[own].all():
                    break

        self._workers.run(work, math.ceil(len(values) / per_job))
        return steps, settled

    def sense(self, values: np.ndarray, target: int) -> tuple[np.ndarray, np.ndarray]:
        """What cells with these values would react to: the arguments of `Controller.react`."""
        grid = self._grid(0)
        controller = self.automaton.controller
        cells = self.automaton.cells
        inputs = aligned_zeros(controller.inputs, cells, self.dtype)
        sense(values, self._rings[target], grid, inputs)
        # The kernel fills in the states and the sides. The signals are the last rows.
        inputs[controller.inputs - controller.signals :] = self.automaton.signals[target, :, None]
        return inputs[:, :cells], grid.diffused[:, grid.start : grid.stop].copy()

    def _pauses(self, max_steps: int, embryos: int) -> Iterator[int]:
        """The steps at which a kernel should return, so that a search can be stopped there."""
        stride = max(self._steps_per_call // embryos, 1)
        for pause_at in range(stride, max_steps, stride):
            yield pause_at
            self._workers.before_job()
        yield max_steps

    @functools.cached_property
    def _steps_per_call(self) -> int:
        return self.automaton.steps_per_call

    def _grid(self, worker: int) -> Grid:
        """The lattice or mesh that is this worker's working memory for one embryo."""
        if worker not in self._grids:
            self._grids[worker] = self.automaton.new_grid(self.dtype)
        return self._grids[worker]

    @functools.cached_property
    def _widths(self) -> np.ndarray:
        assert self.automaton.network
        return self.automaton.network.widths

    @functools.cached_property
    def _neurons(self) -> list[np.ndarray]:
        """Each worker's memory for the network's activations."""
        return [
            aligned_zeros(self._widths.sum(), 1, self.dtype) for _ in range(self._workers.count)
        ]
