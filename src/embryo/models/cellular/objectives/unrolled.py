"""An objective for descent on whole genomes, by back-propagation through their development."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from embryo import fitness
from embryo.models.cellular.development.tape import Tape
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CROSS_ENTROPY, CellularObjective, running_mean
from embryo.search.objective import Differentiable, Gradient
from embryo.search.state import State


@dataclass(frozen=True)
class UnrolledHyperparameters:
    steps_per_side: int = 4  # information must be able to cross the picture and come back
    motion_weight: float = 0.5  # a higher one brings the embryo to rest sooner, at a cost in colour
    least_square_motion: float = 1e-11  # keeps the gradient of the motion finite at rest
    verify_below: float = 0.5  # a verification costs many gradients, so the loss must halve first

    # What successive developments start from: "fresh" values, or the last development's, as they
    # are ("kept"), with "noise" added, or partly "wiped". They teach growth, rest and repair.
    starts: tuple[str, ...] = (
        "fresh",
        "kept",
        "fresh",
        "noise",
        "fresh",
        "wiped",
        "noise",
        "wiped",
    )
    starts_without_repair: tuple[str, ...] = ("fresh", "kept")

    # Wipes vary in area and in shape, so as to cover the corners and strips that a verdict tries.
    wiped_areas: tuple[float, float] = (0.15, 0.7)
    wipe_skew: float = 0.5


HYPERPARAMETERS = UnrolledHyperparameters()

_THREADED_WORK = 20_000  # cells times steps that are worth handing to a thread


class UnrolledLoss(CellularObjective, Differentiable):
    """The colour error after a fixed number of steps, plus `motion_weight` times the motion.

    The *motion* is the length of the change of all values in the last step. Unlike a square, a
    length keeps its gradient until all is at rest.

    Many developments go on from where the previous one ended, some after damage. Without that,
    descent finds oscillators that look right at the last step only.

    Attributes:
        steps: how many steps a development takes.
    """

    def __init__(
        self,
        problem: Problem,
        side: int,
        motion_weight: float = HYPERPARAMETERS.motion_weight,
        cross_entropy: float = CROSS_ENTROPY,
        dtype: DTypeLike = np.float32,
    ) -> None:
        """It develops genomes on a grid whose longer side is `side`."""
        super().__init__(problem)
        hyper = HYPERPARAMETERS
        self._scored = problem.shrunk(side)
        self._motion_weight = motion_weight
        self._cross_entropy = cross_entropy
        self._dtype = dtype
        self.verify_below = hyper.verify_below if side == problem.side else 0.0

        network = problem.automaton.network
        assert network
        self._network = network
        layers = network.evolved(network.layers(network.genome))
        heads_shape = network.actions + network.channels, 1 + network.outputs
        self.shapes = [heads_shape, *(layer.shape for layer in layers)]

        automaton = self._scored.automaton
        self.steps = min(hyper.steps_per_side * side, automaton.monitor.max_steps)
        self._starts = hyper.starts if problem.repair else hyper.starts_without_repair
        if automaton.config.monitor == "fixed":
            self.steps = automaton.config.fixed_steps
            self._starts = ("fresh",)

        self._threaded = automaton.cells * self.steps >= _THREADED_WORK
        threads = min(problem.workers.count, len(problem.targets))
        self._tapes = [
            Tape(automaton, self.steps, dtype, problem.workers.before_job) for _ in range(threads)
        ]
        self._rings = automaton.rings.astype(dtype)
        self._targets = automaton.to_cells(self._scored.targets).astype(dtype)
        self._areas = automaton.tiling.areas.astype(dtype) if automaton.tiling else 1
        self._scales = 1 / fitness.largest_error(self._scored.targets)

    def first_state(self) -> State:
        """The count of gradients, a running mean of each target's loss, and the last values."""
        return {"turn": 0, "losses": np.ones(self.goals), "values": self._fresh_values()}

    def after_setback(self, state: State) -> State:
        return state | {"values": self._fresh_values()}

    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        """Develop once for each target, and back-propagate.

        A name `grad_x` is the gradient of one target's loss with respect to x.
        """
        network = self._network
        signals = self._scored.automaton.signals
        weights = network.kernel_weights(point[None], signals)[0].astype(self._dtype, order="C")
        heads = network.heads(point).astype(self._dtype)
        values = self._start_values(state, rng)
        losses = np.empty(self.goals)
        grad_weights = np.empty_like(weights)
        grad_heads = np.empty((self.goals, *heads.shape))

        def work(worker: int, target: int) -> None:
            tape = self._tapes[worker]
            scale = float(self._scales[target])
            before, after = tape.forward(weights[target], self._rings[target], values[target])
            values[target] = after

            colours = network.colours(point, after)
            residuals = colours - self._targets[target]
            error = scale * np.vdot(residuals, self._areas * residuals)
            change = after - before
            motion = (scale * np.vdot(change, change) + HYPERPARAMETERS.least_square_motion) ** 0.5
            losses[target] = error + self._motion_weight * motion

            # The derivative of the heads' tanh. The share of cross-entropy keeps it above 0.
            derivative = 1 - (1 - self._cross_entropy) * (2 * colours - 1) ** 2
            grad_pre_activations = scale * self._areas * residuals * derivative
            # A head has its bias in column 0, and then a weight for each of a cell's values.
            grad_heads[target, :, 0] = grad_pre_activations.sum(1)
            grad_heads[target, :, 1:] = grad_pre_activations @ after.T
            grad_change = scale * self._motion_weight / motion * change
            grad_after = heads[:, 1:].T @ grad_pre_activations + grad_change
            grad_weights[target], _ = tape.backward(-grad_change, grad_after)

        self.problem.workers.run(work, self.goals, alone=not self._threaded)
        shares = fitness.target_weights(state["losses"], self.problem.combine)
        gradient = np.zeros(self.size)
        network.heads(gradient)[:] = np.tensordot(shares, grad_heads, 1)
        weighted = shares[:, None] * grad_weights
        gradient[network.heads_size :] = network.genome_gradient(weighted, signals)
        mean_losses = running_mean(state["losses"], losses)
        next_state = {"turn": state["turn"] + 1, "losses": mean_losses, "values": values}
        return Gradient(losses, gradient, next_state)

    def _fresh_values(self) -> np.ndarray:
        return np.tile(self._scored.automaton.start, (self.goals, 1, 1)).astype(self._dtype)

    def _start_values(self, state: State, rng: np.random.Generator) -> np.ndarray:
        """The values (target, variable, cell) that this turn's developments start from."""
        hyper = HYPERPARAMETERS
        start = self._starts[state["turn"] % len(self._starts)]
        values = self._fresh_values() if start == "fresh" else state["values"].copy()
        if start == "noise":
            values += rng.standard_normal(values.shape, np.float32)
        elif start == "wiped":
            area = rng.uniform(*hyper.wiped_areas)
            values[..., self._scored.automaton.random_region(area, rng, hyper.wipe_skew)] = 0
        return values
