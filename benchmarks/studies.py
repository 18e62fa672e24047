"""Time studies and reports, and kill runs at random: python benchmarks/studies.py [PATTERN]"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import TARGETS, program, run

BANDS, CHESS = TARGETS / "two-bands-90.pgm", TARGETS / "suite/chess.png"
KILLED = [
    [TARGETS / "suite/camera.png", "--evaluations", 6000],
    [CHESS, "--search", "cmaes", "--evaluations", 50_000],
    [BANDS, "--set", "grid=variable", "--search", "cmaes", "--evaluations", 8000],
    ["--set", "model=poet", "--set", "data=demo", "--evaluations", 500_000],
]


def start(*arguments, **environment):
    command = list(map(str, [program("optim"), *arguments]))
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)


def genomes(folder):
    return [file.read_text().splitlines()[0] for file in sorted(Path(folder).glob("best*.params"))]


def scaling():
    flags = CHESS, "--search", "cmaes", "--evaluations", 60_000, "--replicates", 12, "-s", 1
    one, two = (run("optim", *flags, "--threads", n, "-o", f"on-{n}")["seconds"] for n in (1, 2))
    print(f"12 replicates: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×")
    print(f"16 replicates of two bands: {run('optim', BANDS, '--replicates', 16)['seconds']:.1f} s")


def report():
    run("optim", CHESS, "--search", "cmaes", "--set", "generations=300", "-s", 0, "-o", "one")
    for k in range(1000):
        file = Path(shutil.copytree("one", f"many/{k}"), "settings.yaml")
        text = file.read_text().replace("seed: 0", f"seed: {k}")
        file.write_text(text.replace("hidden: 8", f"hidden: {1 + k % 20}"))
    seconds = run("report", "many", "-o", "report.html", "--csv", "runs.csv")["seconds"]
    print(f"a report on 1,000 runs of 300 generations, in 20 groups: {seconds:.1f} s")


def crowd():
    Path("embryo.yaml").write_text(f"targets: {BANDS}")
    begun, cache = time.perf_counter(), os.path.abspath("cache")
    ends = [each.wait() for each in [start("-p", ".", NUMBA_CACHE_DIR=cache) for _ in range(16)]]
    whole = len(list(Path().glob("runs/*/result.json")))
    print(
        f"16 at once, cold: {whole} whole, exits {set(ends)}, {time.perf_counter() - begun:.0f} s"
    )


def kills():
    same, rng = 0, random.Random(0)
    for i, flags in enumerate(KILLED):
        run("optim", *flags, "-s", 1, "--evaluations", 1, "-o", f"warm-{i}")
        seconds = run("optim", *flags, "-s", 1, "-o", f"whole-{i}")["seconds"]
        for k in range(5):
            with start(*flags, "-s", 1, "-o", f"cut-{i}-{k}") as process:
                time.sleep(rng.uniform(0.1, 0.95) * seconds)
                process.kill()
            run("optim", *flags, "-s", 1, "-o", f"cut-{i}-{k}", "--resume")
            same += genomes(f"cut-{i}-{k}") == genomes(f"whole-{i}")
    print(f"killed at random and resumed: {same} of 20 end with the unbroken run's genome")


if __name__ == "__main__":
    for part in scaling, report, crowd, kills:
        if re.search("".join(sys.argv[1:]), part.__name__):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                part()
