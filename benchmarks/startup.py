"""Time the start of the commands: python benchmarks/startup.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("embryo-optim")
CROSS = Path(__file__).parents[1] / "targets" / "swiss-cross.pgm"


def seconds_until(beginning, *arguments, **environment):
    """From the start of the command to the first line that begins so."""
    with tempfile.TemporaryDirectory() as folder:
        start, command = time.perf_counter(), [PROGRAM, *arguments, "-o", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as run:
            next(line for line in run.stdout if line.startswith(beginning))
            seconds = time.perf_counter() - start
            run.stdout.read()
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        cold = seconds_until(b"====", CROSS, "-s", "1", NUMBA_CACHE_DIR=cache)
        first = [seconds_until(b"1\t", CROSS, "-s", "1", NUMBA_CACHE_DIR=cache) for _ in range(5)]
    print(f"--help: {sorted(seconds_until(b'usage', '--help') for _ in range(5))[2]:.2f} s")
    print(f"first generation, warm: {sorted(first)[2]:.2f} s")
    print(f"whole first run, with compiling: {cold:.1f} s")
