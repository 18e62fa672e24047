"""An objective for descent on whole genomes, by back-propagation through their development."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from embryo import fitness
from embryo.models.cellular.development.tape import Tape
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.kernels.noise import Noise
from embryo.models.cellular.objectives.base import CellularObjective, new_seed, running_mean
from embryo.models.cellular.objectives.probe import position_loss
from embryo.search.objective import Differentiable, Gradient
from embryo.search.state import State


class Start(NamedTuple):
    """How a development begins, and whether its steps have the config's noise.

    It begins with `fresh` values, or with those of the previous development: `kept` as they are,
    partly `wiped`, or `dosed` once with strong noise. They teach growth, rest and repair.
    """

    values: Literal["fresh", "kept", "wiped", "dosed"]
    noisy: bool = False


FRESH = Start("fresh")
KEPT = Start("kept")
NOISY = Start("kept", noisy=True)  # the same as KEPT if the config has no noise
WIPED = Start("wiped")
DOSED = Start("dosed")


@dataclass(frozen=True)
class Unrolling:
    """How `UnrolledLoss` develops a genome, and what it then asks of the embryo."""

    # Just enough for information to cross the picture. Longer developments cost more, and are more
    # sensitive to the weights. Kept values let the embryo finish.
    steps_per_side: float = 1.5
    motion_weight: float = 2.0  # a higher one brings the embryo to rest sooner, at a cost in colour
    # The share that `base.CROSS_ENTROPY` explains. It is whole here, which escapes plateaus sooner.
    cross_entropy: float = 1.0
    position_weight: float = 0.0  # that of `position_loss`
    starts: tuple[Start, ...] = (FRESH, NOISY, WIPED, NOISY, FRESH, DOSED)  # taken in turn


# Wipes vary in area and in shape, so as to cover the corners and strips that a verdict tries.
_WIPED_AREAS = 0.15, 0.7
_WIPE_SKEW = 0.5
_LEAST_SQUARE_MOTION = 1e-11  # keeps the gradient of the motion finite at rest
_THREADED_WORK = 5_000_000  # cells times steps times weights that are worth handing to a thread
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly over the sizes, in any stretch


class _Grid:
    """What the developments on a grid of one size have in common."""

    def __init__(self, problem: Problem, unrolling: Unrolling, dtype: DTypeLike) -> None:
        automaton = problem.automaton
        self.automaton = automaton
        steps = math.ceil(unrolling.steps_per_side * problem.side)
        self.steps = min(steps, automaton.monitor.max_steps)
        if automaton.config.monitor == "fixed":
            self.steps = automaton.config.fixed_steps
        self.rings = automaton.rings.astype(dtype)
        self.targets = automaton.to_cells(problem.targets).astype(dtype)
        self.areas = automaton.tiling.areas.astype(dtype) if automaton.tiling else 1
        self.scales = (1 / fitness.largest_error(problem.targets)).tolist()


class UnrolledLoss(CellularObjective, Differentiable):
    """The colour error after a fixed number of steps, plus `motion_weight` times the motion.

    The *motion* is the length of the change of all values in the last step. Unlike a square, a
    length keeps its gradient until all is at rest.

    Many developments go on from where the previous one ended, some after damage. Without that,
    descent finds oscillators that look right at the last step only.

    A gradient has one development for each target. A single target gets two, with different starts,
    which steadies the gradient and keeps two cores busy.
    """

    verify_below = 0.0
    not_saved = ("_tapes",)

    def __init__(
        self,
        problem: Problem,
        side: int,
        unrolling: Unrolling = Unrolling(),
        dtype: DTypeLike = np.float32,
    ) -> None:
        """It develops genomes at the sizes `problem.up_to(side)`, one size for each gradient."""
        super().__init__(problem)
        network = problem.automaton.network
        assert network
        self._network = network
        self._unrolling = unrolling
        self._dtype = dtype
        self._scaled = problem.up_to(side)
        self._grids = [_Grid(each, unrolling, dtype) for each in self._scaled]
        self._tapes: dict[int, tuple[_Grid, Tape]] = {}

        layers = network.evolved(network.layers(network.genome))
        heads_shape = network.actions + network.channels, 1 + network.outputs
        self.shapes = [heads_shape, *(layer.shape for layer in layers)]

        self._starts = unrolling.starts
        if not problem.repair:
            self._starts = tuple(each for each in self._starts if each not in (WIPED, DOSED))
        self._copies = 2 if self.goals == 1 and len(self._starts) > 1 else 1

    @property
    def steps(self) -> int:
        """How many steps a development on the largest grid takes."""
        return self._grids[-1].steps

    def first_state(self) -> State:
        """The count of gradients, a running mean of each target's loss, and the last values.

        Each grid has its own values, as (copy, target, variable, cell).
        """
        values = [self._copied(grid.automaton.start) for grid in self._grids]
        return {"turn": 0, "losses": np.ones(self.goals), "values": values}

    def grown_state(self, genome: np.ndarray) -> State:
        """Like `first_state`, but with the values that this genome settles on."""
        growths = (problem.grow(genome[None], np.float32) for problem in self._scaled)
        return self.first_state() | {"values": [self._copied(each.values) for each in growths]}

    def after_setback(self, state: State) -> State:
        return state | {"values": self.first_state()["values"]}

    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        network = self._network
        turn = state["turn"]
        size = int(turn * _GOLDEN_RATIO % 1 * len(self._grids))
        grid = self._grids[size]
        signals = grid.automaton.signals
        weights = network.kernel_weights(point[None], signals)[0].astype(self._dtype, order="C")
        values = state["values"][size].copy()
        noises = [self._begin(grid, turn + copy, values[copy], rng) for copy in range(self._copies)]
        losses = np.empty((self._copies, self.goals))
        grad_heads = np.empty((*losses.shape, *network.heads(point).shape))
        grad_weights = np.empty((*losses.shape, weights.shape[1]))

        def work(worker: int, job: int) -> None:
            copy, target = place = divmod(job, self.goals)
            tape = self._tape(worker, grid)
            before, after = tape.forward(
                weights[target], grid.rings[target], values[place], noises[copy]
            )
            values[place] = after
            error, grad_heads[place], grad_after = self._colour_loss(point, grid, target, after)
            if weight := self._unrolling.position_weight:
                unexplained, grad_unexplained = position_loss(after, grid.automaton.positions)
                error += weight * unexplained
                grad_after += weight * grad_unexplained
            # Under noise, no embryo is at rest.
            motion_weight = 0.0 if noises[copy] else self._unrolling.motion_weight
            scale = grid.scales[target]
            change = after - before
            motion = (scale * np.vdot(change, change) + _LEAST_SQUARE_MOTION) ** 0.5
            losses[place] = error + motion_weight * motion
            grad_change = scale * motion_weight / motion * change
            grad_weights[place], _ = tape.backward(-grad_change, grad_after + grad_change)

        is_small = grid.automaton.cells * grid.steps * self.size < _THREADED_WORK
        self.problem.workers.run(work, losses.size, alone=is_small)
        shares = fitness.target_weights(state["losses"], self.problem.combine)
        gradient = np.zeros(self.size)
        network.heads(gradient)[:] = np.tensordot(shares, grad_heads.mean(0), 1)
        weighted = shares[:, None] * grad_weights.mean(0)
        gradient[network.heads_size :] = network.genome_gradient(weighted, signals)
        next_state = {
            "turn": turn + 1,
            "losses": running_mean(state["losses"], losses.mean(0)),
            "values": [*state["values"][:size], values, *state["values"][size + 1 :]],
        }
        return Gradient(losses.mean(0), gradient, next_state)

    def _colour_loss(
        self, genome: np.ndarray, grid: _Grid, target: int, values: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The colour error of values (variable, cell), and its gradients: for heads and values."""
        heads = self._network.heads(genome).astype(self._dtype)
        colours = self._network.colours(genome, values)
        residuals = colours - grid.targets[target]
        weighted = grid.scales[target] * grid.areas * residuals
        # The derivative of the heads' tanh. The share of cross-entropy keeps it above 0.
        derivative = 1 - (1 - self._unrolling.cross_entropy) * (2 * colours - 1) ** 2
        grad_pre_activations = weighted * derivative
        # A head has its bias in column 0, and then a weight for each of a cell's values.
        grad_heads = np.c_[grad_pre_activations.sum(1), grad_pre_activations @ values.T]
        grad_values = heads[:, 1:].T @ grad_pre_activations
        return float(np.vdot(residuals, weighted)), grad_heads, grad_values

    def _begin(
        self, grid: _Grid, turn: int, values: np.ndarray, rng: np.random.Generator
    ) -> Noise | None:
        """Change the last values (target, variable, cell) into this turn's first ones, in place.

        Return the noise for the development's steps.
        """
        automaton = grid.automaton
        start = self._starts[turn % len(self._starts)]
        if start.values == "fresh":
            values[:] = automaton.start
        elif start.values == "dosed":
            values += rng.standard_normal(values.shape, np.float32)
        elif start.values == "wiped":
            values[..., automaton.random_region(rng.uniform(*_WIPED_AREAS), rng, _WIPE_SKEW)] = 0
        return automaton.new_noise(new_seed(rng), self._dtype) if start.noisy else None

    def _copied(self, values: np.ndarray) -> np.ndarray:
        shape = self._copies, self.goals, *values.shape[-2:]
        return np.broadcast_to(values, shape).astype(self._dtype, order="C")

    def _tape(self, worker: int, grid: _Grid) -> Tape:
        """This worker's tape. Tapes are large, so it keeps only the one for the latest grid."""
        if worker not in self._tapes or self._tapes[worker][0] is not grid:
            tape = Tape(grid.automaton, grid.steps, self._dtype, self.problem.workers.before_job)
            self._tapes[worker] = grid, tape
        return self._tapes[worker][1]
