"""The figures of Epigenetic Tracking and POET.

python benchmarks/poet.py [PATTERN] [--mnist DIR] [--seeds 4] [--pictures FILE ...]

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
from embryo.models.epigenetic.landscapes.classifier import ClassifierLandscape

CONFIGS = Path(__file__).parents[1] / "configs"
FOUR = "--set classes=[0,1,2,3] --set per_class=1000"
RANDOM = "--set mapping=random --set activation=tanh --set fitness=margin"
CLASSIFIERS = {
    "four digits, defaults": f"--set model=poet {FOUR}",
    "four digits, random mapping, tanh, margin": f"--set model=poet {FOUR} {RANDOM}",
    "ten digits": "--set model=poet",
    "the published GA": f"-p {CONFIGS / 'poet-2014'} --time-limit 600",
}


def error_on_the_test_files(folder, mnist):
    run("view", folder, "--export", f"{folder}/weights.npz")
    weights = np.load(f"{folder}/weights.npz")
    pixels, labels = (
        np.frombuffer(gzip.decompress((mnist / f"t10k-{name}-ubyte.gz").read_bytes()), "u1")[skip:]
        for name, skip in [("images-idx3", 16), ("labels-idx1", 8)]
    )
    chosen = np.isin(labels, weights["classes"])
    inputs = pixels.reshape(len(labels), -1)[chosen] / 255 - weights["input_mean"]
    squash = np.tanh if weights["activation"] == "tanh" else lambda x: np.maximum(x, 0)
    scores = np.tanh(weights["w2"] @ squash(weights["w1"] @ inputs.T)).mean(1)
    own = weights["classes"][:, None] == labels[chosen]
    return (scores.T[own.T] <= np.where(own, -9, scores).max(0)).mean()


def measure(name, flags, seeds, figure):
    rows = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            result = optimize(folder, *flags, "-s", seed)
            rows.append(
                [figure(folder), *(result[key] for key in ("genes", "seconds", "megabytes"))]
            )
    medians = (f"{statistics.median(column):.5g}" for column in zip(*rows, strict=True))
    print(
        f"| {name} | {' | '.join(medians)} |", [round(float(row[0]), 2) for row in rows], flush=True
    )


def compare_evaluations(mnist, **settings):
    """All the candidates of a real search, against one dense float32 pass. One core."""
    seconds, contest = [], ClassifierLandscape.contest

    def timed(*arguments):
        start = time.perf_counter()
        gains = contest(*arguments)
        seconds.append(time.perf_counter() - start)
        return gains

    common = {"model": "poet", "data": mnist, "classes": [0, 1, 2, 3], "per_class": 1000}
    embryo.optimize(**common, genes=1)
    with mock.patch.object(ClassifierLandscape, "contest", timed):
        result = embryo.optimize(**common, **settings, threads=1, seed=1)
    network, pixels = result.network, result.dataset.train.pixels
    w1, w2 = network.w1.astype("f4").reshape(-1, 784), network.w2.astype("f4")
    inputs = (pixels.reshape(-1, 784) / 255 - network.input_mean).astype("f4").T.copy()
    squash = np.tanh if network.activation == "tanh" else lambda x: np.maximum(x, 0)

    def dense():
        return np.tanh(w2 @ squash(w1 @ inputs).reshape(4, 84, -1)).mean(1)

    ours, theirs = sum(seconds) / result.evaluations, min(timeit.repeat(dense, number=1, repeat=9))
    print(f"{settings}: {ours * 1e6:.1f} µs against {theirs * 1e3:.1f} ms: {theirs / ours:.0f}×")


def compare_optimisers(seconds=30):
    """Find 100,000 hidden numbers, smooth with some patches, from their squared distance."""
    y, x = np.indices((250, 400))
    goal = 0.5 * np.sin(x / 40) * np.cos(y / 30) + 0.4 * (np.hypot(x - 120, y - 90) < 50)
    goal -= 0.4 * ((x // 50 + y // 50) % 3 == 0)

    def distance(vector):
        return np.square(vector.reshape(goal.shape) - goal).mean()

    embryo.minimize(distance, goal.shape, genes=1)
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
            measure(
                name, words, args.seeds, lambda run: 100 * error_on_the_test_files(run, args.mnist)
            )
    for path in args.pictures:
        words = [path, "--set", "model=epigenetic", "--time-limit", 57]
        measure(
            path.name,
            words,
            args.seeds,
            lambda run: json.loads(Path(run, "result.json").read_text())["psnr"],
        )
    if args.mnist and re.search(args.pattern, "incremental"):
        compare_evaluations(args.mnist)
        compare_evaluations(args.mnist, mapping="random", activation="tanh", fitness="margin")
    if re.search(args.pattern, "function"):
        compare_optimisers()


if __name__ == "__main__":
    main()
