"""Whole genomes, with a gradient that runs back through their development."""

import numpy as np
from numpy.typing import DTypeLike

from embryo import fitness
from embryo.models.cellular.development.tape import Tape
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective
from embryo.search.objective import Differentiable, Gradient
from embryo.search.state import State

_STEPS_PER_SIDE = 4
_THREADED_WORK = 20_000  # cells times steps that are worth a thread's while


class UnrolledLoss(CellularObjective, Differentiable):
    """The colour error after some steps on a grid whose longer side is `side`, plus `motion_weight` times
    the length of the last step. Unlike a square, a length keeps pulling until all is at rest.

    Every other development goes on from where the last one ended, at times after damage. Without
    that, descent finds oscillators that look right at the last step only.
    """

    def __init__(
        self,
        problem: Problem,
        side: int,
        motion_weight: float = 0.5,
        cross_entropy: float = 0.1,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(problem)
        self._grid = problem.shrunk(side)
        self._motion_weight = motion_weight
        self._cross_entropy = cross_entropy
        self._dtype = dtype
        automaton, network = self._grid.automaton, problem.automaton.network
        assert network
        self._network = network
        layers = network.evolved(network.layers(network.genome))
        heads = network.actions + network.channels, 1 + network.outputs
        self.shapes = [heads, *(layer.shape for layer in layers)]
        self.verify_below = 0.5 if side == problem.side else 0.0
        self.steps = min(_STEPS_PER_SIDE * side, automaton.monitor.max_steps)
        starts = ["fresh", "kept", "fresh", "noise", "fresh", "wiped", "noise", "wiped"]
        if automaton.config.monitor == "fixed":
            self.steps, starts = automaton.config.fixed_steps, starts[:1]
        self._starts = starts if problem.repair else starts[:2]
        self._threaded = automaton.cells * self.steps >= _THREADED_WORK
        threads = min(problem.workers.count, len(problem.targets))
        self._tapes = [
            Tape(automaton, self.steps, dtype, problem.workers.before_job) for _ in range(threads)
        ]
        self._rings = automaton.rings.astype(dtype)
        self._targets = automaton.to_cells(self._grid.targets).astype(dtype)
        self._areas = automaton.tiling.areas.astype(dtype) if automaton.tiling else 1
        self._scale = 1 / fitness.largest_error(self._grid.targets)

    def first_state(self) -> State:
        """The count of gradients, a running mean of each target's loss, and the last values."""
        return {"turn": 0, "losses": np.ones(self.goals), "values": self._start_values()}

    def after_setback(self, state: State) -> State:
        return state | {"values": self._start_values()}

    def gradient(self, point: np.ndarray, state: State, rng: np.random.Generator) -> Gradient:
        network, signals = self._network, self._grid.automaton.signals
        weights = network.kernel_weights(point[None], signals)[0].astype(self._dtype, order="C")
        heads = network.heads(point).astype(self._dtype)
        shares = fitness.target_weights(state["losses"], self.problem.combine)
        losses, by_weights = np.empty(len(shares)), np.empty_like(weights)
        by_heads = np.empty((len(shares), *heads.shape))
        values = self._prepared(state, rng)

        def work(worker: int, j: int) -> None:
            tape, scale = self._tapes[worker], float(self._scale[j])
            before, after = tape.forward(weights[j], self._rings[j], values[j])
            colours = network.colours(point, after)
            miss, change = colours - self._targets[j], after - before
            motion = (scale * np.vdot(change, change) + 1e-11) ** 0.5
            losses[j] = scale * np.vdot(miss, self._areas * miss) + self._motion_weight * motion
            by_drives = (
                scale
                * self._areas
                * miss
                * (1 - (1 - self._cross_entropy) * (2 * colours - 1) ** 2)
            )
            by_change = scale * self._motion_weight / motion * change
            by_heads[j, :, 0], by_heads[j, :, 1:] = by_drives.sum(1), by_drives @ after.T
            values[j] = after
            by_weights[j] = tape.backward(-by_change, heads[:, 1:].T @ by_drives + by_change)

        self.problem.workers.run(work, len(shares), alone=not self._threaded)
        gradient = np.zeros(self.size)
        network.heads(gradient)[:] = np.tensordot(shares, by_heads, 1)
        gradient[network.heads_size :] = network.genome_gradient(
            shares[:, None] * by_weights, signals
        )
        running = state["losses"] + 0.1 * (losses - state["losses"])
        next_state = {"turn": state["turn"] + 1, "losses": running, "values": values}
        return Gradient(losses, gradient, next_state)

    def _start_values(self) -> np.ndarray:
        return np.tile(self._grid.automaton.start, (self.goals, 1, 1)).astype(self._dtype)

    def _prepared(self, state: State, rng: np.random.Generator) -> np.ndarray:
        """The values to develop from: fresh ones, or the last ones, perhaps after damage."""
        start = self._starts[state["turn"] % len(self._starts)]
        values = self._start_values() if start == "fresh" else state["values"].copy()
        if start == "noise":
            values += rng.standard_normal(values.shape, np.float32)
        elif start == "wiped":
            share = rng.uniform(0.15, 0.7)
            values[..., self._grid.automaton.random_region(share, rng, skew=0.5)] = 0
        return values
