"""The scaffold's read-out alone: an evaluation is one pass over the cells, not a development."""

from typing import NamedTuple

import numpy as np

from embryo import fitness
from embryo.compiled.dense_gradient import fit_gradient
from embryo.compiled.packs import aligned_zeros, new_gradient_sums, packed
from embryo.models.cellular.development.controller import to_colours
from embryo.models.cellular.development.networks import as_layers, run_layers
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective
from embryo.models.cellular.scaffold.ramps import sensed_ramps
from embryo.models.cellular.scaffold.readout import Scaffold
from embryo.provenance import Provenance
from embryo.search.objective import BlackBox, Differentiable, Gradient
from embryo.search.state import State

_BATCH = 4096  # cells in one step of descent
_SHARD_WORK = 6_000_000  # cells times weights that are worth a thread's while


class _OnScaffold(CellularObjective):
    provenance: Provenance = "constructed"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        automaton = problem.automaton
        layers = np.size(automaton.config.hidden)
        sensed = problem.remembered(
            ("ramps", automaton.config.chemicals, layers),
            lambda: sensed_ramps(automaton, problem.workers),
        )
        self.scaffold = Scaffold(automaton, sensed)
        self.size = self.scaffold.size
        small = len(problem.targets) * problem.automaton.start.size <= 1 << 15
        self.verify_below = 0.7 if small else 0.25

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self.scaffold.genome(point)


class ReadoutFitness(_OnScaffold, BlackBox):
    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.vstack([self._score_batch(batch, rng) for batch in self.batches(points)])

    def _score_batch(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        problem, scaffold = self.problem, self.scaffold
        problem.workers.before_job()
        colours = to_colours(
            run_layers(points.astype(np.float32), scaffold.widths, scaffold.features)
        )
        pictures = colours.reshape(*colours.shape[:2], len(problem.targets), -1).swapaxes(1, 2)
        errors = problem.guiding_errors(pictures, rng)
        # A slight pull on the weights keeps neurons out of saturation, where a search goes blind.
        return errors + np.minimum(errors, 0.01) * 1e-3 * np.square(points).sum(1, keepdims=True)


class _Shard(NamedTuple):
    """Some cells of some targets, as the kernel takes them."""

    features: np.ndarray
    colours: np.ndarray
    targets: np.ndarray


class ReadoutLoss(_OnScaffold, Differentiable):
    """Large pictures are taken a batch of scattered cells at a time."""

    not_saved = ("_memory",)

    def __init__(
        self, problem: Problem, rng: np.random.Generator, cross_entropy: float = 0.1
    ) -> None:
        super().__init__(problem)
        self._cross_entropy = cross_entropy
        self._widths = np.array(self.scaffold.widths)
        self.shapes = [
            layer.shape for layer in as_layers(np.empty(self.size), self.scaffold.widths)
        ]
        features, colours = self.scaffold.features, np.hstack(list(problem.attainable))
        order = rng.permutation(features.shape[1])
        batches = np.array_split(order, max(len(order) // _BATCH, 1))
        # Shards depend on the work and not on the threads, so that sums keep their order.
        shards = 1 << int(np.log2(np.clip(len(batches[0]) * self.size / _SHARD_WORK * 2, 1, 8)))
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
                new_gradient_sums(self.size, "f4"),
            )
            for _ in range(min(problem.workers.count, shards))
        ]

    def first_state(self) -> State:
        """The number of the next batch, and a running mean of each target's error."""
        return {"turn": 0, "errors": np.ones(self.goals)}

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        """Each first-layer neuron starts as an edge through a random cell; sharper, the more."""
        point = np.zeros(self.size)
        features = self.scaffold.features
        first, *later, heads = as_layers(point, self.scaffold.widths)
        gain = 0.8 * len(first) ** 0.5 / max(features.var(1).sum(), 1e-6) ** 0.5
        first[:, 1:] = rng.normal(0, gain, first[:, 1:].shape)
        first[:, 0] = -np.vecdot(
            first[:, 1:], features[:, rng.integers(features.shape[1], size=len(first))].T
        )
        for layer in [*later, heads]:
            layer[:, 1:] = rng.normal(0, (layer.shape[1] - 1) ** -0.5, layer[:, 1:].shape)
        heads *= 0.3
        return point

    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        shards = self._batches[state["turn"] % len(self._batches)]
        weights = point.astype(np.float32)
        shares = fitness.target_weights(state["errors"], self.problem.combine) * self._scale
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
                self._cross_entropy,
                misses,
                gradients[job],
                *self._memory[worker],
            )
            squares[job] = np.bincount(targets, misses[0, : len(targets)], len(shares))

        self.problem.workers.run(work, len(shards))
        errors = squares.sum(0) * self._scale
        running = state["errors"] + 0.1 * (errors - state["errors"])
        return Gradient(errors, gradients.sum(0), {"turn": state["turn"] + 1, "errors": running})
