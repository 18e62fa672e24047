"""Time each feature at three sizes and two networks: python benchmarks/wide.py

Commands are timed whole, with a warm cache, and under small fixed budgets. The library's time
for the same work follows in brackets.
"""

import os
import tempfile
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from commands import run
from PIL import Image

import embryo

SIZES = (8, 8), (33, 47), (256, 256)
NETWORKS = {"small": {"hidden": 8}, "large": {"states": 16, "chemicals": 4, "hidden": 96}}
SEARCHES = {
    "scaffold, 240 gradients": {"stages": "scaffold", "evaluations": 240},
    "scaffold, 200 by cmaes": {"stages": "scaffold", "search": "cmaes", "evaluations": 200},
    "growing, 48 gradients": {"stages": "growing", "evaluations": 48},
    "variable grid, 24 a phase": {"grid": "variable", "evaluations": 24},
}


def timed(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def search(name, settings, folder):
    flags = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    command = run("optim", name, *flags, "-s", 1, "-o", folder)
    library = timed(embryo.optimize, name, seed=1, **settings)
    return f"{command['seconds']:.1f} ({library:.2f})"


def export(folder):
    command = run("view", folder, "--export", "x.gif", "--steps", 100)["seconds"]
    return f"{command:.1f} ({timed(embryo.export, embryo.load(folder), 'x.gif', steps=100):.2f})"


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp())
    names = [f"{width}x{height}.png" for width, height in SIZES]
    for name, size in zip(names, SIZES, strict=True):
        y, x = np.indices(size[::-1]) / max(size)
        Image.fromarray(np.sin(9 * x) + np.cos(7 * y) > 0.3).save(name)
    for settings in [*SEARCHES.values(), {"model": "epigenetic", "genes": 9}]:
        embryo.optimize(names[0], **settings)  # loads the kernels
    print(
        "| seconds |",
        *(f"{width}×{height} |" for width, height in SIZES),
        "\n" + "| --- " * 4 + "|",
    )
    for label, network in NETWORKS.items():
        for i, (feature, settings) in enumerate(SEARCHES.items()):
            cells = (search(name, settings | network, f"{label}{i}-{name}") for name in names)
            print(f"| {feature}, {label} | {' | '.join(cells)} |", flush=True)
        print(f"| 100-step GIF, {label} | {' | '.join(export(f'{label}0-{n}') for n in names)} |")
    cells = (search(name, {"model": "epigenetic", "genes": 200}, f"paint-{name}") for name in names)
    print(f"| painting, 200 genes | {' | '.join(cells)} |")
