"""Time the window, the exports and watching: python benchmarks/viewer.py  (needs a display)"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import TARGETS, optimize, run

import embryo
from embryo.runs.loading import inputs_of, scene_of
from embryo.viewer.window import Window

FIRST_FRAME = """
import os, sys
from embryo.cli.view import main
from embryo.viewer.window import Window
paint = Window._paint
Window._paint = lambda self: (paint(self), os._exit(0))
main(sys.argv[1:])
"""


def frames_per_second(folder, frames=120):
    """With a step and a whole repaint in each."""
    window = Window(scene_of(embryo.load(folder), inputs_of(folder)), "benchmark")
    window.paused = True
    window.scene.step()
    start = time.perf_counter()
    for _ in range(frames):
        window.scene.step()
        window.curves = {}
        window.tick()
    window.frame.destroy()
    return frames / (time.perf_counter() - start)


def first_frame(folder):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_FRAME, folder], check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp())
    print("| run | frames a second | window up, s | 400-step GIF, s | robustness, s |")
    print("| --- " * 5 + "|")
    for name, *flags in [
        ("swiss-cross.pgm",), ("suite/smiley.png",), ("triangle-33.pgm", "--set", "grid=variable"),
        ("swiss-cross-256.png",),
    ]:  # fmt: skip
        folder = Path(Path(name).stem)
        optimize(folder, TARGETS / name, *flags, "-s", 1)
        run("view", folder, "--export", "warm.png")
        gif = run("view", folder, "--export", "x.gif", "--steps", 400)["seconds"]
        figures = first_frame(folder), gif, run("view", folder, "--robustness")["seconds"]
        print(f"| {name} | {frames_per_second(folder):.0f} |", *(f"{s:.2f} |" for s in figures))
    search = TARGETS / "suite/chess.png", "--search", "cmaes", "--evaluations", 200_000, "-s", 1
    plain = optimize("plain", *search)["seconds"]
    watched = optimize("watched", *search, "--watch")["seconds"]
    print(f"\n--watch: {watched:.1f} s against {plain:.1f} s")
