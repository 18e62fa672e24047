"""Time whole commands over many seeds, and count the solved runs.

python benchmarks/searches.py [PATTERN] [--seeds 16] [--first-seed 1]

--pictures names folders to look in before targets/, and --also more pictures to grow.
Slow cases get a share of the seeds. --judge names a program that is given the
run folder and the targets, and prints a verdict in JSON that replaces the run's own.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import TARGETS, optimize

PUBLISHED = "--set states=1 --set chemicals=2 --set hidden=8"
BANDS = ["two-bands-90", "two-bands-45", "two-bands-30"]
FOUR = ["two-bands-90", "two-bands-30", "two-bands-45", "two-bands-inverted"]
PAIRS = {f"90° and {other}": ["two-bands-90", f"two-bands-{other}"] for other in ("inverted", "45")}
CMAES, GROWING, CUTTING = "--search cmaes", "--set stages=growing", "--set signal=cutting"
CELLS, RECTANGLES = "--set grid=variable --time-limit 58", "--set merge=rectangles"


def cases(extra):
    """(name, pictures, flags, the seconds within which a solved run counts, share of the seeds)"""
    for name in [*BANDS, "disc", "swiss-cross"]:
        yield f"cmaes: {name}", [name], f"{CMAES} {PUBLISHED}", 10, 1
    for name in BANDS:
        yield f"cmaes, growing: {name}", [name], f"{CMAES} {GROWING} {PUBLISHED}", 20, 1
    for name in "swiss-cross", "disc", "french-flag":
        yield name, [name], "", 4, 1
    for name, pair in PAIRS.items():
        yield f"111 weights: {name}", pair, f"{CUTTING} {PUBLISHED}", 15, 1
        yield f"111 weights, cmaes: {name}", pair, f"{CUTTING} {PUBLISHED} {CMAES}", 60, 1
        yield f"111 weights, growing: {name}", pair, f"{CUTTING} {PUBLISHED} {GROWING}", 60, 1
    for signal in "input", "cutting", "scaling":
        yield f"four flags, {signal}", FOUR, f"--set signal={signal}", 10, 1
    yield "111 weights: four flags, cutting", FOUR, f"{CUTTING} {PUBLISHED}", 120, 1 / 4
    yield "16 letters", [f"letter-{letter}" for letter in "ABCDEFGHIJKLMNOP"], "", 60, 1 / 8
    yield "swiss-cross-256", ["swiss-cross-256"], "", 30, 1 / 8
    for name in "bands-33", "triangle-33", "swiss-cross", "chess-64":
        yield f"cells: {name}", [name], CELLS, 60, 1 / 2
        yield f"cells, 115 weights: {name}", [name], f"{CELLS} {PUBLISHED}", 60, 1 / 4
        yield f"cells, rectangles: {name}", [name], f"{CELLS} {PUBLISHED} {RECTANGLES}", 60, 1 / 4
    for name in extra:
        yield name, [name], "", 60, 1 / 4
    for folder in "suite", "held-out":
        for path in sorted((TARGETS / folder).iterdir()):
            yield f"{folder}: {path.stem}", [path.stem], "", 60, 1 / 8


def run_once(paths, flags, seed, judge, patience):
    with tempfile.TemporaryDirectory() as folder:
        result = optimize(folder, *paths, *flags.split(), "-s", seed, patience=patience)
        if judge:
            own, grid = [target["error"] for target in result["targets"]], result.get("structure")
            result |= json.loads(subprocess.check_output([sys.executable, judge, folder, *paths]))
            if grid and any(abs(grid[key] - n) > 1e-9 for key, n in result["structure"].items()):
                print(f"seed {seed}: {grid}, judged {result['structure']}", file=sys.stderr)
            for error, target in zip(own, result["targets"], strict=True):
                target["repairs"] = target["repairs_of_5"] >= 4
                if abs(error - target["error"]) > 1e-5:
                    print(f"seed {seed}: error {error}, judged {target['error']}", file=sys.stderr)
    return result


def row(name, runs, limit):
    solved = [run for run in runs if run["solved"] and run["seconds"] <= limit]
    targets = [target for run in runs for target in run["targets"] if target["solved"]]

    def median(value):
        return statistics.median(map(value, runs))

    cells = [
        name,
        f"{len(solved)}/{len(runs)} in {limit} s",
        f"{median(lambda run: run['seconds']):.1f}",
        f"{max(run['seconds'] for run in runs):.1f}",
        f"{median(lambda run: max(t['error'] for t in run['targets'])):.2g}",
        f"{median(lambda run: min(t['psnr'] for t in run['targets'])):.1f}",
        f"{sum(target['repairs'] for target in targets)}/{len(targets)}",
        f"{median(lambda run: run['weights']):.0f}",
        f"{max(run['megabytes'] for run in runs):.0f}",
    ]
    if "structure" in runs[0]:
        error, count = (median(lambda run, k=k: run["structure"][k]) for k in ("error", "cells"))
        cells.append(f"structure error {error:.3g}, {count:.0f} cells")
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--pictures", type=Path, nargs="*", default=[])
    parser.add_argument("--also", nargs="*", default=[])
    parser.add_argument("--judge", type=Path)
    args = parser.parse_args()

    def find(name):
        folders = [*args.pictures, TARGETS]
        return next(path for folder in folders for path in sorted(folder.rglob(f"{name}.*")))

    print("| case | solved | median s | most s | error | dB | repair | weights | MB |")
    print("| --- " * 9 + "|")
    for name, pictures, flags, limit, share in cases(args.also):
        if re.search(args.pattern, name):
            judge = None if RECTANGLES in flags else args.judge
            paths = [find(picture) for picture in pictures]
            seeds = range(args.first_seed, args.first_seed + math.ceil(args.seeds * share))
            runs = [run_once(paths, flags, seed, judge, limit + 2) for seed in seeds]
            print(row(name, runs, limit), flush=True)


if __name__ == "__main__":
    main()
