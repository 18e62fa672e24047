"""What a core gives its read-out to work on. `development/split.py` defines both."""

from typing import NamedTuple

import numpy as np

from embryo.models.cellular.development.monitor import EnergyMonitor
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.split import Split
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.trials import settling_ramps
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.objectives.base import NOISY_STEPS_PER_SIDE
from embryo.models.cellular.scaffold import scaffold_of
from embryo.provenance import Provenance

# With fewer noisy snapshots, a read-out would learn their noise by heart.
_NOISY_SNAPSHOTS = 3
_NOISY_CELLS = 1 << 14  # in all of them, if the result is to be judged under noise
_MOST_SNAPSHOTS = 64


class Snapshot(NamedTuple):
    """What the cells of one problem sense at one step."""

    problem: Problem
    inputs: np.ndarray  # (input, pixels of all targets): the core's states, the sides, the signals


class GrownCore(NamedTuple):
    """A core, and snapshots of it once it has settled."""

    network: MLP
    genome: np.ndarray
    provenance: Provenance
    snapshots: list[Snapshot]


def grow_core(
    problem: Problem,
    split: Split,
    genome: np.ndarray,
    provenance: Provenance,
    noise: float = 0.0,
    start: np.ndarray | None = None,
) -> GrownCore:
    """Develop a core at each of the problem's sizes, and take snapshots.

    Args:
        problem: Its network holds the core.
        split: Says where.
        genome: The core's own.
        provenance: How that came about.
        noise: Some snapshots are taken under at least this noise, or under that of the config. A
            read-out that is fitted to them learns to ignore it.
        start: The core's values part of the way, if they are known and there is only one size.
    """
    snapshots = []
    for scaled in problem.up_to(problem.sides[-1]):
        automaton = scaled.automaton.with_controller(split.core)
        config = automaton.config
        automaton = automaton.with_noise(max(config.noise, noise), config.update_rate)
        simulator = Simulator(automaton, workers=problem.workers)
        rule = scaled.rule(float) or EnergyMonitor().rule(automaton.cells, float)
        assert rule
        rule = rule._replace(max_steps=rule.max_steps - 1)  # leave one step for the read-out
        values = scaled.automaton.start[split.core_variables] if start is None else start
        values = simulator.grow(genome[None], rule, values).values
        snapshots.append(_snapshot(scaled, simulator, values[0]))
        for seed in range(_noisy_snapshots(scaled) if automaton.config.noisy else 0):
            noisy_steps = StoppingRule.exactly(NOISY_STEPS_PER_SIDE * scaled.side)
            step_noise = automaton.new_noise(seed, float)
            values = simulator.grow(genome[None], noisy_steps, values, step_noise).values
            snapshots.append(_snapshot(scaled, simulator, values[0]))
    return GrownCore(split.core, genome, provenance, snapshots)


def _noisy_snapshots(problem: Problem) -> int:
    """How many to take at this size."""
    count = _NOISY_SNAPSHOTS
    if problem.automaton.config.noise:
        count = max(count, _NOISY_CELLS // problem.targets[:, 0].size)
    return int(np.clip(count // len(problem.sides), 1, _MOST_SNAPSHOTS))


def _snapshot(problem: Problem, simulator: Simulator, values: np.ndarray) -> Snapshot:
    """What cells with these values (target, variable, cell) sense."""
    inputs = (simulator.sense(own, target)[0] for target, own in enumerate(values))
    return Snapshot(problem, np.hstack([problem.automaton.to_pixels(each) for each in inputs]))


def grown_scaffold(problem: Problem) -> GrownCore:
    """The scaffold's ramps. All networks with the same chemicals and depth share them."""
    split, ramps = scaffold_of(problem.automaton)

    def grow() -> GrownCore:
        start = settling_ramps(problem)
        return grow_core(problem, split, ramps, "constructed", start=start)

    return problem.remembered(("scaffold", ramps.tobytes()), grow)
