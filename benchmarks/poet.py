"""Measure Epigenetic Tracking and POET: errors, genes, time and memory.

python benchmarks/poet.py [PATTERN] [--mnist DIR] [--seeds 4] [--pictures FILE ...]

PATTERN chooses among the classifiers, `incremental` and `function`. All but the last need --mnist.
Errors are recomputed in plain NumPy, from the exported weights and MNIST's own test files.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import gzip
import json
import re
import statistics
import tempfile
import time
import timeit
from pathlib import Path
from unittest import mock

import cma
import numpy as np
from commands import optimize, run

import embryo
from embryo.models.epigenetic.landscapes.classifier import ClassifierRace

CONFIGS = Path(__file__).parents[1] / "configs"
FOUR_DIGITS = "--set classes=[0,1,2,3] --set per_class=1000"
RANDOM_MAPPING = "--set mapping=random --set activation=tanh --set fitness=margin"
PAINTING_SECONDS = 57  # about a minute, with start-up
CLASSIFIERS = {
    "four digits, defaults": f"--set model=poet {FOUR_DIGITS}",
    "four digits, random mapping, tanh, margin": f"--set model=poet {FOUR_DIGITS} {RANDOM_MAPPING}",
    "ten digits": "--set model=poet",
    "the published GA": f"-p {CONFIGS / 'poet-2014'} --time-limit 600",
}


def read_idx(path, header_bytes):
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8)[header_bytes:]


def activation_named(name):
    return np.tanh if name == "tanh" else lambda x: np.maximum(x, 0)


def percent_wrong(folder, mnist):
    """A run's error on MNIST's test files, without the program's own reader or network."""
    run("view", folder, "--export", f"{folder}/weights.npz")
    weights = np.load(f"{folder}/weights.npz")
    pixels = read_idx(mnist / "t10k-images-idx3-ubyte.gz", header_bytes=16)
    labels = read_idx(mnist / "t10k-labels-idx1-ubyte.gz", header_bytes=8)
    chosen = np.isin(labels, weights["classes"])
    inputs = pixels.reshape(len(labels), -1)[chosen] / 255 - weights["input_mean"]
    activation = activation_named(weights["activation"])
    scores = np.tanh(weights["w2"] @ activation(weights["w1"] @ inputs.T)).mean(1)
    own = weights["classes"][:, None] == labels[chosen]
    return 100 * (scores.T[own.T] <= np.where(own, -np.inf, scores).max(0)).mean()


def psnr_of(folder):
    return json.loads(Path(folder, "result.json").read_text())["psnr"]


def measure(name, flags, seeds, quality_of):
    """Print a table row of medians over the seeds, and then each seed's `quality_of(folder)`."""
    rows = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            result = optimize(folder, *flags, "-s", seed)
            quality = quality_of(folder)
        rows.append([quality, result["genes"], result["seconds"], result["megabytes"]])
    medians = [f"{statistics.median(column):.5g}" for column in zip(*rows, strict=True)]
    qualities = [round(float(row[0]), 2) for row in rows]
    print(f"| {name} | {' | '.join(medians)} |", qualities, flush=True)


def compare_evaluations(mnist, **settings):
    """The mean time of a real search's candidates, against one dense float32 pass. One core."""
    seconds = []
    score = ClassifierRace.score

    def timed_score(race, candidates):
        start = time.perf_counter()
        scored = score(race, candidates)
        seconds.append(time.perf_counter() - start)
        return scored

    common = {"model": "poet", "data": mnist, "classes": [0, 1, 2, 3], "per_class": 1000}
    embryo.optimize(**common, genes=1)  # compiles the kernels
    with mock.patch.object(ClassifierRace, "score", timed_score):
        result = embryo.optimize(**common, **settings, threads=1, seed=1)
    ours = sum(seconds) / result.evaluations
    dense = seconds_of_a_dense_pass(result.network.in_float32(), result.dataset.train.pixels)
    print(f"{settings}: {ours * 1e6:.1f} µs against {dense * 1e3:.1f} ms: {dense / ours:.0f}×")


def seconds_of_a_dense_pass(network, pixels):
    classes, hidden, size = network.w1.shape
    w1 = network.w1.reshape(-1, size)
    inputs = (pixels.reshape(-1, size) / 255 - network.input_mean).astype(np.float32).T.copy()
    activation = activation_named(network.activation)

    def dense_pass():
        return np.tanh(network.w2 @ activation(w1 @ inputs).reshape(classes, hidden, -1)).mean(1)

    return min(timeit.repeat(dense_pass, number=1, repeat=9))


def compare_optimisers(seconds=30):
    """POET against CMA-ES, on the distance to 100,000 numbers that are smooth but for patches."""
    y, x = np.indices((250, 400))
    goal = 0.5 * np.sin(x / 40) * np.cos(y / 30) + 0.4 * (np.hypot(x - 120, y - 90) < 50)
    goal -= 0.4 * ((x // 50 + y // 50) % 3 == 0)

    def distance(vector):
        return np.square(vector.reshape(goal.shape) - goal).mean()

    embryo.minimize(distance, goal.shape, genes=1)  # compiles the kernels
    ours = embryo.minimize(distance, goal.shape, time_limit=seconds, seed=1)
    print(f"from {distance(0 * goal):.3g}, POET {ours.fitness:.4g} in {ours.evaluations:,} calls")
    for sigma in 0.003, 0.03:
        options = {"CMA_diagonal": True, "verbose": -9, "seed": 1, "timeout": seconds}
        strategy = cma.CMAEvolutionStrategy(np.zeros(goal.size), sigma, options).optimize(distance)
        best = min(strategy.result.fbest, distance(strategy.mean))
        print(f"diagonal CMA-ES, σ = {sigma}: {best:.4g} in {strategy.countevals:,} evaluations")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--mnist", type=Path)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--pictures", type=Path, nargs="*", default=[])
    args = parser.parse_args()
    print("| case | test error in %, or dB | genes | seconds | MB |\n" + "| --- " * 5 + "|")
    for name, flags in CLASSIFIERS.items():
        if args.mnist and re.search(args.pattern, name):
            words = [*flags.split(), "--set", f"data={args.mnist.absolute()}"]
            measure(name, words, args.seeds, lambda folder: percent_wrong(folder, args.mnist))
    for path in args.pictures:
        words = [path, "--set", "model=epigenetic", "--time-limit", PAINTING_SECONDS]
        measure(path.name, words, args.seeds, psnr_of)
    if args.mnist and re.search(args.pattern, "incremental"):
        compare_evaluations(args.mnist)
        compare_evaluations(args.mnist, mapping="random", activation="tanh", fitness="margin")
    if re.search(args.pattern, "function"):
        compare_optimisers()


if __name__ == "__main__":
    main()
