"""Whole genomes, with a gradient that runs back through their development."""

import numpy as np
from numpy.typing import DTypeLike

from embryo import fitness
from embryo.cellular.objectives.base import Differentiable
from embryo.cellular.problem import Problem
from embryo.cellular.tape import Tape

_STEPS_PER_SIDE = 4
_THREADED_WORK = 20_000  # cells times steps that are worth a thread's while


class Unrolled(Differentiable):
    """The colour error after some steps on a grid whose longer side is `side`, plus `calm` times
    the length of the last step. Unlike a square, a length keeps pulling until all is at rest.

    Every other development goes on from where the last one ended, at times after damage. Without
    that, descent finds oscillators that look right at the last step only.
    """

    changing = "_turn", "_errors", "_values"

    def __init__(
        self,
        problem: Problem,
        side: int,
        rng: np.random.Generator,
        calm: float = 0.5,
        softness: float = 0.1,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.problem, self._grid = problem, problem.shrunk(side)
        self._rng, self._calm, self._softness, self._dtype = rng, calm, softness, dtype
        species, network = self._grid.species, problem.species.network
        assert network
        self._network, self.size = network, network.size
        layers = network.evolved(network.layers(network.genome))
        heads = network.actions + network.channels, 1 + network.outputs
        self.shapes = [heads, *(layer.shape for layer in layers)]
        self.verify_below = 0.5 if side == problem.side else 0.0
        self.steps = min(_STEPS_PER_SIDE * side, species.monitor.max_steps)
        starts = ["fresh", "kept", "fresh", "noise", "fresh", "wiped", "noise", "wiped"]
        if species.model.monitor == "fixed":
            self.steps, starts = species.model.fixed_steps, starts[:1]
        self._starts, self._turn = starts if problem.repair else starts[:2], 0
        self._threaded = species.cells * self.steps >= _THREADED_WORK
        threads = min(problem.workers.count, len(problem.targets))
        self._tapes = [
            Tape(species, self.steps, dtype, problem.workers.before_job) for _ in range(threads)
        ]
        self._rings = species.rings.astype(dtype)
        self._targets = species.to_cells(self._grid.targets).astype(dtype)
        self._areas = species.tiling.areas.astype(dtype) if species.tiling else 1
        self._scale = 1 / fitness.largest_error(self._grid.targets)
        self._errors = np.ones(len(problem.targets))
        self.forget()

    def forget(self) -> None:
        self._values = np.tile(self._grid.species.start, (len(self._targets), 1, 1)).astype(
            self._dtype
        )

    def slope(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        network, signals = self._network, self._grid.species.signals
        weights = network.wire(point[None], signals)[0].astype(self._dtype, order="C")
        heads = network.heads(point).astype(self._dtype)
        shares = fitness.emphasis(self._errors, self.problem.combine)
        losses, by_weights = np.empty(len(shares)), np.empty_like(weights)
        by_heads = np.empty((len(shares), *heads.shape))
        self._prepare(self._starts[self._turn % len(self._starts)])
        self._turn += 1

        def work(worker: int, j: int) -> None:
            tape, scale = self._tapes[worker], float(self._scale[j])
            before, after = tape.play(weights[j], self._rings[j], self._values[j])
            colours = network.colours(point, after)
            miss, change = colours - self._targets[j], after - before
            motion = (scale * np.vdot(change, change) + 1e-11) ** 0.5
            losses[j] = scale * np.vdot(miss, self._areas * miss) + self._calm * motion
            by_drives = (
                scale * self._areas * miss * (1 - (1 - self._softness) * (2 * colours - 1) ** 2)
            )
            by_change = scale * self._calm / motion * change
            by_heads[j, :, 0], by_heads[j, :, 1:] = by_drives.sum(1), by_drives @ after.T
            self._values[j] = after
            by_weights[j] = tape.play_back(-by_change, heads[:, 1:].T @ by_drives + by_change)

        self.problem.workers.run(work, len(shares), alone=not self._threaded)
        self._errors += 0.1 * (losses - self._errors)
        gradient = np.zeros(self.size)
        network.heads(gradient)[:] = np.tensordot(shares, by_heads, 1)
        gradient[network.heads_size :] = network.unwire(shares[:, None] * by_weights, signals)
        return losses, gradient

    def _prepare(self, start: str) -> None:
        if start == "fresh":
            self.forget()
        elif start == "noise":
            self._values += self._rng.standard_normal(self._values.shape, np.float32)
        elif start == "wiped":
            share = self._rng.uniform(0.15, 0.7)
            self._values[..., self._grid.species.random_region(share, self._rng, skew=0.5)] = 0
