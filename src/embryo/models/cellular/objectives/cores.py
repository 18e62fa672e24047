"""What a core gives its read-out to work on. `development/split.py` defines both."""

from typing import NamedTuple

import numpy as np

from embryo.models.cellular.development.monitor import EnergyMonitor
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.split import Split
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.scaffold import scaffold_of
from embryo.provenance import Provenance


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
    problem: Problem, split: Split, genome: np.ndarray, provenance: Provenance
) -> GrownCore:
    """Develop a core, given its `genome`. `split` says where it lies in the problem's network."""
    automaton = problem.automaton.with_controller(split.core)
    cells = automaton.cells
    rule = automaton.monitor.rule(cells, float) or EnergyMonitor().rule(cells, float)
    assert rule
    rule = rule._replace(max_steps=rule.max_steps - 1)  # leave one step for the read-out
    simulator = Simulator(automaton, workers=problem.workers)
    start = problem.automaton.start[split.core_variables]
    grown = simulator.grow(genome[None], rule, start).values[0]
    inputs = (simulator.sense(values, target)[0] for target, values in enumerate(grown))
    snapshot = Snapshot(problem, np.hstack([automaton.to_pixels(each) for each in inputs]))
    return GrownCore(split.core, genome, provenance, [snapshot])


def grown_scaffold(problem: Problem) -> GrownCore:
    """The scaffold's ramps. All networks with the same chemicals and depth share them."""
    split, ramps = scaffold_of(problem.automaton)
    key = "scaffold", ramps.tobytes()
    return problem.remembered(key, lambda: grow_core(problem, split, ramps, "constructed"))
