"""embryo-optim as a process: signals, pipes, terminals and caches."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import OPTIM, start

import embryo

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
ENDLESS = "--search", "cmaes", "--evaluations", "1e9"


def wait_for_generation(process, number):
    return float(next(line for line in process.stdout if line.startswith(f"{number}\t")).split()[1])


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_keeps_its_best(hard, sent, status):
    with start(hard, "-o", "run", *ENDLESS) as process:
        fitness = wait_for_generation(process, 5)
        process.send_signal(sent)
        output, errors = process.communicate()
    result = json.loads(Path("run/result.json").read_text())
    assert (process.returncode, errors, result["stop"]) == (status, "", "interrupted")
    assert float(output.rsplit("====")[1]) <= fitness
    assert embryo.load("run").develop()


def test_a_second_signal_ends_it_at_once_and_still_saves(hard):
    stuck = "import time, embryo.runs.folder as f; f.RunFolder.finish = lambda *_: time.sleep(99); "
    line = [sys.executable, "-c", stuck + OPTIM[-1], hard, "-o", "run", *ENDLESS]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        wait_for_generation(process, 5)
        for _ in range(2):
            process.send_signal(signal.SIGINT)
            time.sleep(0.5)
        process.communicate(timeout=30)
    assert process.returncode == 130
    assert len(Path("run/history.csv").read_text().splitlines()) > 5


def test_a_long_development_does_not_hold_up_the_time_limit():
    slow = {"stages": "direct", "max_steps": 100_000, "step_sizes": 3, "hidden": 60}  # chaotic
    result = embryo.optimize(np.eye(200), time_limit=0.5, seed=1, **slow)
    assert (result.stop, result.evaluations) == ("time_limit", 0)
    assert result.seconds < 5  # one of its developments takes a minute


def test_a_killed_run_leaves_a_whole_genome(hard):
    with start(hard, "-o", "run", *ENDLESS) as process:
        wait_for_generation(process, 2)
        process.kill()
    assert embryo.load("run").develop()


def test_output_piped_to_head(hard):
    with start(hard, "-o", "run", *ENDLESS) as process:
        wait_for_generation(process, 2)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
    assert embryo.load("run").develop()


def test_a_terminal_shows_progress(hard):
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with start(
        hard,
        "--time-limit",
        "600",
        *ENDLESS,
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=environment,
    ) as process:
        shown = b""
        while b"s left" not in shown:
            shown += os.read(screen, 4096)
        process.terminate()
    assert b"core at 12 | best error" in shown


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs /proc")
def test_one_thread_means_one(hard):
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    with start(hard, "--threads", "1", *ENDLESS, env=environment) as process:
        wait_for_generation(process, 5)
        threads = os.listdir(f"/proc/{process.pid}/task")
        process.kill()
    assert len(threads) == 1


def test_help_loads_no_heavy_library():
    code = "import sys, embryo.cli.optim, embryo.cli.view; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_first_runs_at_once_share_a_cold_cache(hard, tmp_path):
    Path("embryo.yaml").write_text(
        "targets: hard.pgm\nstages: direct\nsearch: cmaes\ngenerations: 2"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for count in 2, 1:
        runs = [start("-p", ".", "-s", "1", env=environment) for _ in range(count)]
        outputs = [(*run.communicate(), run.returncode) for run in runs]
        assert [output[1:] for output in outputs] == [("", 0)] * count
        assert any("# compiling" in output[0] for output in outputs) == (count == 2)
    genomes = [path.read_text().splitlines()[0] for path in Path().rglob("best.params")]
    assert genomes == [genomes[0]] * 4


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    # Files where the cache folders should be stop even root from writing there.
    package = tmp_path / "site" / "embryo"
    shutil.copytree(
        Path(embryo.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "models" / "cellular" / "kernels" / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(package.parent)}
    code = "import embryo; print(embryo.Embryo(4, 4).develop(), embryo.__file__)"
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.startswith(f"True {package}")


@pytest.mark.parametrize("arguments", ["optim --help", "view --help", "optim missing.png"])
def test_help_and_refusals_do_not_wait_for_numba(arguments):
    name, argument = arguments.split()
    code = f"""
import atexit, sys
atexit.register(lambda: print("numba" in sys.modules))
from embryo.cli.{name} import main
main(["{argument}"])"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert output.endswith("False\n")
