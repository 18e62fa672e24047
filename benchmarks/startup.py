"""Time the start of the commands: python benchmarks/startup.py"""

import os
import subprocess
import tempfile
import time

from commands import TARGETS, program

CROSS = TARGETS / "swiss-cross.pgm"
FIRST_RUNS = {
    "the default search": [CROSS],
    "the default search, widening": [TARGETS / "ring.pgm"],
    "the default search, noisy": [CROSS, "--set", "noise=0.01"],
    "cmaes": [CROSS, "--search", "cmaes", "--evaluations", "20000"],
    "the scaffold": [CROSS, "--set", "stages=scaffold"],
    "the variable grid": [CROSS, "--set", "grid=variable", "--evaluations", "48"],
    "painting": [CROSS, "--set", "model=epigenetic"],
    "poet": ["--set", "model=poet", "--set", "data=demo", "--set", "genes=9"],
}


def seconds_until(beginning, *arguments, **environment):
    """From the start of the command to the first line that begins so."""
    with tempfile.TemporaryDirectory() as folder:
        start, command = (
            time.perf_counter(),
            [program("optim"), *arguments, "-s", "1", "-o", folder],
        )
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as run:
            next(line for line in run.stdout if line.startswith(beginning))
            seconds = time.perf_counter() - start
            run.stdout.read()
    return seconds


if __name__ == "__main__":
    for name, flags in FIRST_RUNS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (
                seconds_until(b"# Results", *flags, NUMBA_CACHE_DIR=cache) for _ in range(2)
            )
        print(f"compiling, {name}: {cold - warm:.1f} s", flush=True)
    print(f"--help: {sorted(seconds_until(b'usage', '--help') for _ in range(5))[2]:.2f} s")
    print(f"first generation: {sorted(seconds_until(b'1', CROSS) for _ in range(5))[2]:.2f} s")
