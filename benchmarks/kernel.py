"""Time a step and a gradient against JAX on one core, and a generation on one and two threads.

python benchmarks/kernel.py        (needs the `bench` extra, and Linux to pin the core)
"""

import os
import timeit
from unittest import mock

CORES = sorted(os.sched_getaffinity(0))
os.sched_setaffinity(0, CORES[:1])  # before JAX starts its threads
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import jax  # noqa: E402
import jax_peer  # noqa: E402
import numpy as np  # noqa: E402

import embryo  # noqa: E402
from embryo.models.cellular.development.automaton import Automaton  # noqa: E402
from embryo.models.cellular.development.simulator import Simulator  # noqa: E402
from embryo.models.cellular.development.structure_simulator import StructureSimulator  # noqa: E402
from embryo.models.cellular.evaluation.problem import Problem  # noqa: E402
from embryo.models.cellular.kernels.development import StoppingRule  # noqa: E402
from embryo.models.cellular.objectives.unrolled import FRESH, UnrolledLoss, Unrolling  # noqa: E402
from embryo.models.cellular.objectives.whole_genome import PublishedFitness  # noqa: E402
from embryo.models.cellular.settings import CellularConfig  # noqa: E402

POPULATION = 18


def first_gradient(objective, point):
    return objective.gradient(point, objective.first_state(), np.random.default_rng(0))


def best_seconds(action):
    action()  # compiles
    return min(timeit.repeat(action, number=1, repeat=9))


def compare_step(side, states, chemicals, hidden):
    config = CellularConfig(
        width=side, height=side, states=states, chemicals=chemicals, hidden=hidden
    )
    automaton, steps = Automaton.of(config), max(256 * 32**2 // side**2, 16)
    genomes = np.random.default_rng(0).normal(0, 0.3, (POPULATION, automaton.controller.size))
    simulator = Simulator(automaton, np.float32)
    # The real energy monitor, so that its work counts. Only steps taken are counted.
    rule = automaton.monitor.rule(automaton.cells, np.float32)._replace(max_steps=steps)
    taken = simulator.grow(genomes, rule).steps.sum()
    ours = best_seconds(lambda: simulator.grow(genomes, rule)) / taken
    layers = jax_peer.as_layers(automaton.controller, genomes)
    peer = min(
        best_seconds(lambda run=run: jax.block_until_ready(run(layers)))
        for run in jax_peer.population_runners(automaton.controller, side, steps)
    ) / (POPULATION * steps)
    name = f"{side}×{side}, s={states}, c={chemicals}, h={hidden}"
    print(f"| {name} | {ours * 1e6:.2f} | {peer * 1e6:.2f} | {peer / ours:.2f}× |")


def compare_variable_grid(steps=1000):
    """Against a static step of 32×32: all 1024 cells at rest, and the best grid for two bands."""
    static, rng = Automaton.of(CellularConfig()), np.random.default_rng(0)
    genomes, rule = rng.normal(0, 0.3, (8, 115)), StoppingRule(steps, 8, 0.0, 0.0)
    genomes[:, :4] = 0  # never willing

    def step_of(automaton):
        simulator, own = Simulator(automaton, np.float32), genomes[:, -automaton.controller.size :]
        return (
            best_seconds(lambda: simulator.grow(own, rule)) / simulator.grow(own, rule).steps.sum()
        )

    structure_simulator = StructureSimulator(
        Automaton.of(CellularConfig(grid="variable", window=steps)), np.float32
    )
    shaping = best_seconds(lambda: structure_simulator.develop_grids(genomes, steps)) / (
        len(genomes) * steps
    )
    found = embryo.optimize(np.indices((33, 33))[1] < 15, grid="variable", seed=1, threads=1)
    tiling, unit = found.structure.tiling, step_of(static)
    colouring = step_of(
        Automaton.of(CellularConfig(width=33, height=33, grid="variable")).on(tiling)
    )
    print(f"structure step, 1024 cells: {shaping * 1e6:.2f} µs, {shaping / unit:.2f} static steps")
    print(
        f"colour step, {len(tiling.tiles)} cells: {colouring * 1e6:.2f} µs, {colouring / unit:.2f}"
    )


def compare_gradient(side, states, chemicals, hidden):
    config = CellularConfig(
        width=side, height=side, states=states, chemicals=chemicals, hidden=hidden
    )
    automaton, rng = Automaton.of(config), np.random.default_rng(0)
    mlp, target = automaton.controller, (np.indices((side, side))[1] >= side // 2) * 1.0
    genome = rng.normal(0, 0.2, mlp.size)
    problem = Problem(automaton, target.reshape(1, 1, -1), repair=False)
    unrolling = Unrolling(steps_per_side=4, motion_weight=0.5, cross_entropy=0, starts=(FRESH,))
    unrolled = UnrolledLoss(problem, side, unrolling)
    peer = jax_peer.gradient(mlp, target, unrolled.steps, motion_weight=0.5)
    parts = mlp.heads(genome), jax_peer.as_layers(mlp, genome)
    np.testing.assert_allclose(first_gradient(unrolled, genome)[0], peer(parts)[0], rtol=1e-2)
    ours = best_seconds(lambda: first_gradient(unrolled, genome))
    theirs = best_seconds(lambda: jax.block_until_ready(peer(parts)))
    name = f"{side}×{side}, s={states}, c={chemicals}, h={hidden}, {unrolled.steps} steps"
    print(f"| {name} | {ours * 1e3:.2f} | {theirs * 1e3:.2f} | {theirs / ours:.2f}× |")


def compare_threads(side, population, generations):
    """The generations of one real search, on one thread and on two."""
    target = np.indices((side, side))[1] >= side // 2
    settings = {"stages": "direct", "population": population, "generations": generations, "seed": 1}
    scoring, whole, score = {1: [], 2: []}, {1: [], 2: []}, PublishedFitness.score
    for threads in [1, 2] * 3:
        scoring[threads].append(0)

        def timed(objective, points, rng, seconds=scoring[threads]):
            start = timeit.default_timer()
            scores = score(objective, points, rng)
            seconds[-1] += timeit.default_timer() - start
            return scores

        with mock.patch.object(PublishedFitness, "score", timed):
            whole[threads].append(embryo.optimize(target, threads=threads, **settings).seconds)
    gains = (f"{min(seconds[1]) / min(seconds[2]):.2f}×" for seconds in (scoring, whole))
    print(f"| {side}×{side}, population {population} | {' | '.join(gains)} |")


if __name__ == "__main__":
    print("| one step | embryo, µs | JAX, µs | ratio |\n| --- | --- | --- | --- |")
    for case in (32, 1, 2, 8), (128, 1, 2, 8), (32, 2, 4, 16), (128, 2, 4, 16), (32, 16, 4, 96):
        compare_step(*case)
    print("\n| one gradient | embryo, ms | JAX, ms | ratio |\n| --- | --- | --- | --- |")
    for case in (16, 1, 2, 8), (32, 1, 2, 8), (32, 2, 4, 16), (128, 1, 2, 8):
        compare_gradient(*case)
    compare_variable_grid()
    os.sched_setaffinity(0, CORES)
    print("\n| two threads against one | scoring | whole search |\n| --- | --- | --- |")
    for case in (32, 18, 300), (32, 100, 100), (64, 18, 150), (64, 100, 40):
        compare_threads(*case)
