"""The scaffold's read-out alone: an evaluation is one pass over the cells, not a development."""

from typing import NamedTuple

import numpy as np

from embryo import fitness
from embryo.cellular.controller import shade
from embryo.cellular.kernels.backward import fit_gradient
from embryo.cellular.networks import cut, run_layers
from embryo.cellular.objectives.base import CellularObjective, Differentiable, Sampled
from embryo.cellular.problem import Problem
from embryo.cellular.scaffold import Scaffold
from embryo.compiled.packs import aligned_zeros, new_tallies, packed
from embryo.objective import Provenance

_BATCH = 4096  # cells in one step of descent
_SHARD_WORK = 6_000_000  # cells times weights that are worth a thread's while


class _OnScaffold(CellularObjective):
    provenance: Provenance = "constructed"

    def __init__(self, problem: Problem) -> None:
        self.problem, self.scaffold = problem, Scaffold(problem)
        self.size = self.scaffold.size
        small = len(problem.targets) * problem.species.start.size <= 1 << 15
        self.verify_below = 0.7 if small else 0.25

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self.scaffold.genome(point)


class Readout(_OnScaffold, Sampled):
    def score(self, points: np.ndarray) -> np.ndarray:
        problem, scaffold = self.problem, self.scaffold
        problem.workers.before_job()
        colours = shade(run_layers(points.astype(np.float32), scaffold.widths, scaffold.features))
        pictures = colours.reshape(*colours.shape[:2], len(problem.targets), -1).swapaxes(1, 2)
        errors = problem.guiding_errors(pictures)
        # A slight pull on the weights keeps neurons out of saturation, where a search goes blind.
        return errors + np.minimum(errors, 0.01) * 1e-3 * np.square(points).sum(1, keepdims=True)


class _Shard(NamedTuple):
    """Some cells of some targets, as the kernel takes them."""

    features: np.ndarray
    colours: np.ndarray
    targets: np.ndarray


class ReadoutFit(_OnScaffold, Differentiable):
    """Large pictures are taken a batch of scattered cells at a time."""

    changing = "_turn", "_errors"

    def __init__(self, problem: Problem, rng: np.random.Generator, softness: float = 0.1) -> None:
        super().__init__(problem)
        self._rng, self._softness, self._widths = rng, softness, np.array(self.scaffold.widths)
        self.shapes = [layer.shape for layer in cut(np.empty(self.size), self.scaffold.widths)]
        features, colours = self.scaffold.features, np.hstack(list(problem.attainable))
        order = rng.permutation(features.shape[1])
        batches = np.array_split(order, max(len(order) // _BATCH, 1))
        # Shards depend on the work and not on the threads, so that sums keep their order.
        shards = 1 << int(np.log2(np.clip(len(batches[0]) * self.size / _SHARD_WORK * 2, 1, 8)))
        self._turn = 0
        self._batches = [
            [
                _Shard(
                    packed(features[:, cells], "f4"),
                    packed(colours[:, cells], "f4"),
                    cells // problem.targets.shape[-1],
                )
                for cells in np.array_split(batch, shards)
            ]
            for batch in batches
        ]
        self._scale = len(batches) / fitness.largest_error(problem.targets)
        self._memory = [
            (
                *(aligned_zeros(self._widths.sum(), 1, "f4") for _ in range(2)),
                new_tallies(self.size, "f4"),
            )
            for _ in range(min(problem.workers.count, shards))
        ]
        self._errors = np.ones(len(problem.targets))

    def random_point(self) -> np.ndarray:
        """Each first-layer neuron starts as an edge through a random cell; sharper, the more."""
        point, features, rng = np.zeros(self.size), self.scaffold.features, self._rng
        first, *later, heads = cut(point, self.scaffold.widths)
        gain = 0.8 * len(first) ** 0.5 / max(features.var(1).sum(), 1e-6) ** 0.5
        first[:, 1:] = rng.normal(0, gain, first[:, 1:].shape)
        first[:, 0] = -np.vecdot(
            first[:, 1:], features[:, rng.integers(features.shape[1], size=len(first))].T
        )
        for layer in [*later, heads]:
            layer[:, 1:] = rng.normal(0, (layer.shape[1] - 1) ** -0.5, layer[:, 1:].shape)
        heads *= 0.3
        return point

    def slope(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shards, weights = self._batches[self._turn % len(self._batches)], point.astype(np.float32)
        self._turn += 1
        shares = fitness.emphasis(self._errors, self.problem.combine) * self._scale
        gradients = np.zeros((len(shards), self.size), np.float32)
        squares = np.zeros((len(shards), len(shares)))

        def work(worker: int, job: int) -> None:
            features, colours, targets = shards[job]
            importance, misses = np.zeros((2, 1, features.shape[1]), np.float32)
            importance[0, : len(targets)] = shares[targets]
            fit_gradient(
                weights,
                self._widths,
                features,
                colours,
                importance,
                self._softness,
                misses,
                gradients[job],
                *self._memory[worker],
            )
            squares[job] = np.bincount(targets, misses[0, : len(targets)], len(shares))

        self.problem.workers.run(work, len(shards))
        errors = squares.sum(0) * self._scale
        self._errors += 0.1 * (errors - self._errors)
        return errors, gradients.sum(0)
