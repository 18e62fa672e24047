"""Runs whole commands, for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

TARGETS = Path(__file__).parents[1] / "targets"


def program(name):
    return Path(sys.executable).with_name(f"embryo-{name}")


def run(name, *arguments, patience=3600, **environment):
    """Its seconds and its peak megabytes. One that overstays is stopped as Ctrl-C would."""
    command = ["timeout", patience, program(name), *arguments]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), stdout=quiet, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 124), command
    return {"seconds": time.perf_counter() - start, "megabytes": usage.ru_maxrss / 1024}


def optimize(folder, *arguments, **options):
    """Its result.json, with the whole command's seconds and megabytes."""
    cost = run("optim", *arguments, "-o", folder, **options)
    return json.loads(Path(folder, "result.json").read_text()) | cost
