"""Time whole commands over many seeds, and count the solved and the reproduced runs.

python benchmarks/searches.py [PATTERN] [--seeds 16] [--first-seed 1]

--pictures names folders to look in before targets/, and --also more pictures to grow.
Slow cases get a share of the seeds. --judge names a program that is given the
run folder and the targets, and prints a verdict in JSON that replaces the run's own.
A run that overstays its case's seconds is stopped as Ctrl-C would, and counts as it then stands.
"""

import argparse
import functools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import TARGETS, optimize

PUBLISHED = "--set states=1 --set chemicals=2 --set hidden=8"
BANDS = ["two-bands-90", "two-bands-45", "two-bands-30"]
FOUR = ["two-bands-90", "two-bands-30", "two-bands-45", "two-bands-inverted"]
PAIRS = {f"90° and {other}": ["two-bands-90", f"two-bands-{other}"] for other in ("inverted", "45")}
CMAES, SCAFFOLD, CUTTING = "--search cmaes", "--set stages=scaffold", "--set signal=cutting"
NOISY = "--set noise=0.01 --set update_rate=0.5"
CELLS, RECTANGLES = "--set grid=variable --time-limit 58", "--set merge=rectangles"


def cases(extra):
    """(name, pictures, flags, the seconds within which a run counts, share of the seeds)"""
    for name in "swiss-cross", "disc", "ring", "french-flag":
        yield f"learnt: {name}", [name], "", 30, 1
    for signal, seconds in {"input": 10, "cutting": 40, "scaling": 40, "alternation": 120}.items():
        yield f"four flags, {signal}", FOUR, f"--set signal={signal}", seconds, 1 / 2
    yield "noisy: swiss-cross", ["swiss-cross"], NOISY, 30, 1 / 2
    for name in "swiss-cross", "french-flag":
        yield f"sizes 16 to 40: {name}", [name], "--set sizes=[16,40]", 180, 1 / 4
        yield f"sizes 16 to 64: {name}", [name], "--set sizes=[16,64]", 180, 1 / 16
    for name in [*BANDS, "disc"]:
        yield f"evolved: {name}", [name], CMAES, 15, 1 / 2
    yield "evolved: swiss-cross", ["swiss-cross"], CMAES, 60, 1 / 2
    for name, pair in PAIRS.items():
        yield f"111 weights, learnt: {name}", pair, f"{CUTTING} {PUBLISHED}", 60, 1 / 2
        yield f"111 weights, evolved: {name}", pair, f"{CUTTING} {PUBLISHED} {CMAES}", 60, 1 / 2
    yield "16 letters", [f"letter-{letter}" for letter in "ABCDEFGHIJKLMNOP"], "", 300, 1 / 16
    for name in "swiss-cross", "disc", "french-flag":
        yield f"constructed: {name}", [name], SCAFFOLD, 4, 1 / 4
    for side in 256, 512:
        flags = f"--resize {side}"
        yield f"constructed: swiss-cross at {side}", ["swiss-cross-256"], flags, 60, 1 / 8
    for name in "bands-33", "triangle-33", "swiss-cross", "chess-64":
        yield f"cells: {name}", [name], CELLS, 60, 1 / 2
        yield f"cells, 115 weights: {name}", [name], f"{CELLS} {PUBLISHED}", 60, 1 / 4
        yield f"cells, rectangles: {name}", [name], f"{CELLS} {PUBLISHED} {RECTANGLES}", 60, 1 / 4
    for name in extra:
        yield f"also: {name}", [name], "", 120, 1 / 16
    for folder in "suite", "held-out":
        for path in sorted((TARGETS / folder).iterdir()):
            yield f"{folder}: {path.stem}", [path.stem], "", 120, 1 / 16


def run_case(paths, flags, seeds, judge, patience):
    """The runs are timed one after another, and only then judged, side by side."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = {seed: Path(scratch, str(seed)) for seed in seeds}
        runs = [
            optimize(folder, *paths, *flags.split(), "-s", seed, patience=patience)
            for seed, folder in folders.items()
        ]
        if not judge:
            return runs
        commands = [[sys.executable, judge, folder, *paths] for folder in folders.values()]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        verdicts = pool.map(functools.partial(subprocess.check_output, env=environment), commands)
        return [judged(run, json.loads(each)) for run, each in zip(runs, verdicts, strict=True)]


def judged(own, verdict):
    """A run's result with the judge's verdict in place of its own. Disagreements are printed."""
    result = own | verdict
    result["reproduced"] = all(target["reproduced"] for target in verdict["targets"])
    if "sizes" in own:  # the judge has seen only one of them
        result |= {key: result[key] and own[key] for key in ("solved", "reproduced")}
    figures = [(own["structure"], verdict["structure"])] if "structure" in own else []
    for mine, theirs in [*figures, *zip(own["targets"], verdict["targets"], strict=True)]:
        if abs(mine["error"] - theirs["error"]) > 1e-5:
            print(f"seed {own['seed']}: {mine}, judged {theirs}", file=sys.stderr)
    for target in result["targets"]:
        target["repairs"] = target["repairs_of_5"] >= 4
    return result


def row(name, runs, limit):
    solved, reproduced = (sum(run[key] for run in runs) for key in ("solved", "reproduced"))
    targets = [target for run in runs for target in run["targets"] if target["solved"]]

    def median(value):
        return statistics.median(map(value, runs))

    cells = [
        name,
        f"{solved}/{len(runs)} in {limit} s",
        f"{reproduced}/{len(runs)}",
        f"{median(lambda run: run['seconds']):.1f}",
        f"{max(run['seconds'] for run in runs):.1f}",
        f"{median(lambda run: max(t['error'] for t in run['targets'])):.2g}",
        f"{median(lambda run: min(t['psnr'] for t in run['targets'])):.1f}",
        f"{sum(bool(target['repairs']) for target in targets)}/{len(targets)}",
        f"{median(lambda run: run['weights']):.0f}",
        f"{max(run['megabytes'] for run in runs):.0f}",
    ]
    if "error_rough" in runs[0]["targets"][0]:
        rough = median(lambda run: max(t["error_rough"] for t in run["targets"]))
        cells.append(f"rough error {rough:.2g}")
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

    print("| case | solved | reproduced | median s | most s | error | dB | repair | weights | MB |")
    print("| --- " * 10 + "|")
    for name, pictures, flags, limit, share in cases(args.also):
        if re.search(args.pattern, name):
            judge = None if RECTANGLES in flags else args.judge
            paths = [find(picture) for picture in pictures]
            seeds = range(args.first_seed, args.first_seed + math.ceil(args.seeds * share))
            runs = run_case(paths, flags, seeds, judge, limit)
            print(row(name, runs, limit), flush=True)


if __name__ == "__main__":
    main()
