"""Objectives for a read-out alone, on a core that is fixed. `development/split.py` defines both.

A point is the read-out's weights. The core does not depend on them, so an evaluation is one pass
over the cells, and not a development.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embryo import fitness
from embryo.compiled.dense_gradient import fit_gradient
from embryo.compiled.packs import aligned_zeros, new_gradient_sums, packed
from embryo.models.cellular.development.controller import to_colours
from embryo.models.cellular.development.networks import MLP, as_layers, run_layers
from embryo.models.cellular.development.readout import Readouts
from embryo.models.cellular.development.split import Split
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CROSS_ENTROPY, CellularObjective, running_mean
from embryo.models.cellular.objectives.cores import GrownCore
from embryo.provenance import most_aided
from embryo.search.objective import BlackBox, Differentiable, Gradient
from embryo.search.state import State


@dataclass(frozen=True)
class ReadoutObjectiveHyperparameters:
    # A verification is a whole development, so it waits until the score falls to this share.
    verify_small_below: float = 0.7
    verify_large_below: float = 0.25  # large embryos cost more to verify, so they wait longer
    small_values: int = 1 << 15  # the most states and chemicals, in all, of embryos that are small
    # With more pixels than this, a verification costs more than a whole fit, and waits for its end.
    huge_pixels: int = 1 << 15

    # Evolution's weight decay keeps neurons out of saturation, where it has nothing to follow.
    weight_decay: float = 1e-3  # times the error, so that the decay fades as the fit gets close
    decay_error_cap: float = 0.01  # caps that error, so that decay does not hold back a poor fit

    batch_cells: int = 4096  # in one step of descent: fewer are quicker, and noisier
    focus: float = 0.5  # the repeats of hard cells in `focus_on`, as a share of all cells
    most_repeats: int = 256  # so that a few cells do not take over the batches
    edge_gain: float = 0.8  # the first layer's initial steepness, per square root of its neurons
    head_gain: float = 0.3  # the heads start near grey, and so unsaturated
    # The setting `noise` also strikes the read-out's own states, and large heads would amplify it.
    heads_decay: float = 0.01  # times the noise's variance


HYPERPARAMETERS = ReadoutObjectiveHyperparameters()

_SHARD_WORK = 3_000_000  # cells times weights that are worth handing to a thread
_MOST_SHARDS = 8  # each has a gradient of its own to add up
_LEAST_VARIANCE = 1e-6  # for a picture so small that all its cells sense the same


class _OnCore(CellularObjective):
    """An objective whose points are read-outs, and whose genomes hold the core too."""

    def __init__(self, problem: Problem, core: GrownCore) -> None:
        super().__init__(problem)
        hyper = HYPERPARAMETERS
        network = problem.automaton.network
        assert isinstance(network, MLP)
        split = Split(network, core.network.states, core.network.hidden)
        inputs = np.hstack([snapshot.inputs for snapshot in core.snapshots])
        self.readouts = Readouts(split, core.genome, inputs)
        self.size = self.readouts.size
        self.provenance = most_aided(self.provenance, core.provenance)
        self._snapshots = core.snapshots
        is_small = self.values_per_genome <= hyper.small_values
        self.verify_below = hyper.verify_small_below if is_small else hyper.verify_large_below
        self.is_huge = problem.targets[:, 0].size > hyper.huge_pixels
        if self.is_huge:
            self.verify_below = 0

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self.readouts.genome(point)


class ReadoutFitness(_OnCore, BlackBox):
    """For evolution: a read-out's error, with a little weight decay."""

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.vstack([self._score_batch(batch, rng) for batch in self.batches(points)])

    def _score_batch(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        problem = self.problem
        readouts = self.readouts
        problem.workers.before_job()
        pre_activations = run_layers(points.astype(np.float32), readouts.widths, readouts.features)
        colours = to_colours(pre_activations)  # (point, channel, sample)
        errors = np.zeros((len(points), self.goals))
        for snapshot in self._snapshots:
            own, colours = np.split(colours, [snapshot.inputs.shape[1]], -1)
            pictures = own.reshape(*own.shape[:2], self.goals, -1).swapaxes(1, 2)
            errors += snapshot.problem.guiding_errors(pictures, rng) / len(self._snapshots)
        decay = np.minimum(errors, HYPERPARAMETERS.decay_error_cap) * HYPERPARAMETERS.weight_decay
        return errors + decay * np.square(points).sum(1, keepdims=True)


class _Shard(NamedTuple):
    """The part of a batch that one thread takes. `features` and `colours` are padded to packs."""

    features: np.ndarray  # (feature, cell)
    colours: np.ndarray  # (channel, cell): what the cells should show
    targets: np.ndarray  # (cell,): which target each belongs to
    repeats: np.ndarray  # (cell,): how often each occurs in all the batches


class _Memory(NamedTuple):
    """One thread's working memory for the kernel."""

    neurons: np.ndarray
    deltas: np.ndarray
    gradient_sums: np.ndarray


class ReadoutLoss(_OnCore, Differentiable):
    """For descent: a read-out's colour error, on one batch of scattered cells after another."""

    not_saved = ("_memory",)

    def __init__(
        self,
        problem: Problem,
        core: GrownCore,
        rng: np.random.Generator,
        cross_entropy: float = CROSS_ENTROPY,
    ) -> None:
        """`rng` deals the cells into batches."""
        super().__init__(problem, core)
        self._cross_entropy = cross_entropy
        self._widths = np.array(self.readouts.widths)
        layers = as_layers(np.empty(self.size), self.readouts.widths)
        self.shapes = [layer.shape for layer in layers]
        self._decay = np.zeros(self.size)
        heads = as_layers(self._decay, self.readouts.widths)[-1]
        heads[:, 1:] = HYPERPARAMETERS.heads_decay * problem.automaton.config.noise**2
        pictures = [picture for each in core.snapshots for picture in each.problem.attainable]
        pixels = [picture.shape[-1] for picture in pictures]
        self._colours = np.hstack(pictures)
        self._targets = np.repeat(np.arange(len(pictures)) % self.goals, pixels)
        self._largest = sum(fitness.largest_error(each.problem.targets) for each in core.snapshots)
        self._batches = self._deal_batches(np.ones(sum(pixels), int), rng)
        threads = min(problem.workers.count, _MOST_SHARDS)
        self._memory = [self._new_memory() for _ in range(threads)]

    def first_state(self) -> State:
        """The number of the next batch, and a running mean of each target's error."""
        return {"turn": 0, "errors": np.ones(self.goals)}

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        """A read-out to start from.

        Each neuron of the first layer is an edge through a random cell. The more of them there
        are, the steeper each is, as it has less of the picture to cover.
        """
        point = np.zeros(self.size)
        features = self.readouts.features
        first, *later, heads = as_layers(point, self.readouts.widths)
        spread = max(features.var(1).sum(), _LEAST_VARIANCE) ** 0.5
        gain = HYPERPARAMETERS.edge_gain * len(first) ** 0.5 / spread
        first[:, 1:] = rng.normal(0, gain, first[:, 1:].shape)
        cells = rng.integers(features.shape[1], size=len(first))
        first[:, 0] = -np.vecdot(first[:, 1:], features[:, cells].T)
        for layer in [*later, heads]:
            fan_in = layer.shape[1] - 1
            layer[:, 1:] = rng.normal(0, fan_in**-0.5, layer[:, 1:].shape)
        heads *= HYPERPARAMETERS.head_gain
        return point

    def pixel_errors(self, point: np.ndarray) -> np.ndarray:
        """How far each cell of all snapshots is from its colour, under this read-out."""
        readouts = self.readouts
        pre_activations = run_layers(point[None].astype("f4"), readouts.widths, readouts.features)
        return fitness.pixel_errors(self._colours, to_colours(pre_activations[0]))

    def focus_on(self, point: np.ndarray, rng: np.random.Generator) -> None:
        """Deal new batches, which repeat each cell the more often the worse this read-out shows it.

        In a huge picture, the few cells at corners would otherwise seldom get a turn.
        """
        hyper = HYPERPARAMETERS
        errors = self.pixel_errors(point)
        repeats = hyper.focus * errors / max(errors.mean(), np.finfo("f4").tiny)
        self._batches = self._deal_batches(1 + repeats.clip(0, hyper.most_repeats).astype(int), rng)

    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        shards = self._batches[state["turn"] % len(self._batches)]
        weights = point.astype(np.float32)
        scales = len(self._batches) / self._largest
        shares = fitness.target_weights(state["errors"], self.problem.combine) * scales
        gradients = np.zeros((len(shards), self.size), np.float32)
        square_sums = np.zeros((len(shards), self.goals))

        def work(worker: int, job: int) -> None:
            features, colours, targets, repeats = shards[job]
            cells = len(targets)
            importance, square_errors = np.zeros((2, 1, features.shape[1]), np.float32)
            importance[0, :cells] = shares[targets]
            fit_gradient(
                weights,
                self._widths,
                features,
                colours,
                importance,
                self._cross_entropy,
                square_errors,
                gradients[job],
                *self._memory[worker],
            )
            square_sums[job] = np.bincount(targets, square_errors[0, :cells] / repeats, self.goals)

        self.problem.workers.run(work, len(shards))
        errors = square_sums.sum(0) * scales
        next_state = {"turn": state["turn"] + 1, "errors": running_mean(state["errors"], errors)}
        return Gradient(errors, gradients.sum(0) + self._decay * point, next_state)

    def _deal_batches(self, repeats: np.ndarray, rng: np.random.Generator) -> list[list[_Shard]]:
        """Shuffle so many repeats of each cell into batches, and split each batch into shards."""
        features = self.readouts.features
        order = rng.permutation(np.repeat(np.arange(len(repeats)), repeats))
        batches = np.array_split(order, max(len(order) // HYPERPARAMETERS.batch_cells, 1))
        # The number of shards depends on the work and not on the threads, so that sums are added
        # in the same order on every machine.
        worthwhile = np.clip(len(batches[0]) * self.size / _SHARD_WORK, 1, _MOST_SHARDS)
        shards = 2 ** int(np.log2(worthwhile))

        def shard(cells: np.ndarray) -> _Shard:
            own_features = packed(features[:, cells], "f4")
            own_colours = packed(self._colours[:, cells], "f4")
            return _Shard(own_features, own_colours, self._targets[cells], repeats[cells])

        return [[shard(cells) for cells in np.array_split(batch, shards)] for batch in batches]

    def _new_memory(self) -> _Memory:
        neurons = aligned_zeros(self._widths.sum(), 1, "f4")
        deltas = aligned_zeros(self._widths.sum(), 1, "f4")
        return _Memory(neurons, deltas, new_gradient_sums(self.size, "f4"))
