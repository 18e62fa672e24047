"""The 2010 experiments on the variable grid: python benchmarks/grids.py [--seeds 8]

Each seed evolves a grid and its colours. The same grid is then coloured by learning and on the
scaffold, so that the three can be compared. Each run has one core.
"""

import argparse
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import yaml
from commands import TARGETS

import embryo
from embryo.models.cellular.training.training import CellularTraining

SECONDS = 45
COLOURING_SECONDS = 10
ROUTES = {"learnt": "growing", "constructed": "scaffold"}


def run_routes(folder, seed):
    """The structure error, and for each provenance whether it is solved and its colour error."""
    settings = yaml.safe_load((folder / "embryo.yaml").read_text())
    settings |= {"targets": folder / settings["targets"][0], "seed": seed, "threads": 1}
    results = {"evolved": embryo.optimize(search="cmaes", time_limit=SECONDS, **settings)}
    structure = results["evolved"].structure

    def reuse(training, phases):
        phases.skip(structure)
        return structure

    with mock.patch.object(CellularTraining, "_find_structure", reuse):
        for provenance, stages in ROUTES.items():
            results[provenance] = embryo.optimize(
                stages=stages, time_limit=COLOURING_SECONDS, **settings
            )
    colours = [(result.solved, result.targets[0].error) for result in results.values()]
    return structure.errors[0], colours


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("| experiment | structure error: median, best | evolved | learnt | constructed |")
    print("| --- " * 5 + "|")
    with ProcessPoolExecutor() as pool:
        for folder in sorted((TARGETS.parent / "configs/2010").glob("structure-*")):
            errors, colours = zip(*pool.map(run_routes, [folder] * len(seeds), seeds), strict=True)
            cells = [folder.name, f"{statistics.median(errors):.3g}, {min(errors):.3g}"]
            for route in zip(*colours, strict=True):
                solved = sum(is_solved for is_solved, _ in route)
                cells.append(f"{solved}; {statistics.median(error for _, error in route):.2g}")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
