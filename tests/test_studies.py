"""Replicates and sweeps, on processes and on a real Dask cluster, and their report."""

import contextlib
import csv
import itertools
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
from conftest import NOISE, genome_in, result_in, save, start

import embryo
from embryo.studies.reports.curves import bands

FLAGS = "--search", "cmaes", "--evaluations", 300


def test_a_study_does_what_single_runs_do_and_resumes_what_is_missing(command, refusal, hard):
    study = hard, *FLAGS, "--replicates", 2, "--sweep", "hidden=4,[5,4]", "-o", "study"
    assert command("optim", *study, "-s", 7)[0] == 0
    command("optim", hard, *FLAGS, "--set", "hidden=[5,4]", "-s", 8, "-o", "single")
    assert genome_in("study/hidden=5_4/seed-8") == genome_in("single")
    assert "add --resume" in refusal("optim", *study)
    assert "states was 1" in refusal("optim", *study, "--resume", "--set", "states=2")
    kept = Path("study/hidden=4/seed-7/result.json").stat().st_mtime_ns
    for run in "hidden=4/seed-8", "hidden=5_4/seed-8":
        shutil.rmtree(f"study/{run}")
    Path("study/hidden=4/seed-8").touch()
    status, output, _ = command("optim", *study, "--resume")
    assert (status, output.count("FAILED"), "2 are done already" in output) == (1, 1, True)
    assert genome_in("study/hidden=5_4/seed-8") == genome_in("single")
    assert Path("study/hidden=4/seed-7/result.json").stat().st_mtime_ns == kept


@pytest.mark.parametrize(("flags", "message"), [
    ("--replicates 0", "replicates must be"),
    ("--sweep hidden=4,0", "hidden must be"),
    ("--sweep hiden=4", "did you mean"),
    ("--sweep hidden=4,4", "twice"),
    ("--sweep hidden=", "no values"),
    ("--sweep seed=1,2", "--replicates"),
    ("--replicates 99999 --sweep states=1,2", "over the limit"),
])  # fmt: skip
def test_a_bad_study_is_refused_before_it_starts(refusal, hard, flags, message):
    assert message in refusal("optim", hard, *flags.split())


def test_a_run_is_done_only_under_its_last_budget_and_with_its_genome(command, hard):
    flags = hard, "--set", "model=epigenetic", "--replicates", 2, "-o", "study", "--resume", "-s", 1
    command("optim", *flags, "--set", "genes=5", "--threads", 1)
    for file in Path().glob("study/*/settings.yaml"):  # as a killed extension leaves it
        file.write_text(file.read_text().replace("genes: 5", "genes: 9"))
    assert all(run.trouble for run in embryo.report("study").runs)
    assert "0 are done already" in command("optim", *flags, "--set", "genes=9")[1]
    assert result_in("study/seed-1")["genes"] == 9
    genome = genome_in("study/seed-2")
    Path("study/seed-2/best.params").unlink()
    assert "1 are done already" in command("optim", *flags)[1]
    assert genome_in("study/seed-2") == genome


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs /proc")
def test_a_dead_process_fails_one_run_and_a_signal_saves_the_rest(hard):
    endless = "--search", "cmaes", "--evaluations", "1e9", "--threads", 1
    with start(hard, *endless, "--replicates", 2, "-s", 0, "-o", "study") as process:
        wait_for(Path("study/seed-0/best.params").exists)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(children[-1]), 9)
        wait_for(Path("study/seed-1/best.params").exists)
        process.terminate()
        output = process.communicate()[0]
    assert (process.returncode, "seed-0 FAILED: its process died" in output) == (143, True)
    assert result_in("study/seed-1")["stop"] == "interrupted"


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_hangup_saves_the_runs_under_way(hard):
    endless = "--search", "cmaes", "--evaluations", "1e9", "--replicates", 2, "--threads", 2
    with start(hard, *endless, "-s", 0, "-o", "study", start_new_session=True) as process:
        wait_for(lambda: len(list(Path().glob("study/*/best.params"))) == 2)
        os.killpg(process.pid, signal.SIGHUP)
        errors = process.communicate()[1]
    assert (process.returncode, errors) == (129, "")
    assert [result_in(f"study/seed-{seed}")["stop"] for seed in (0, 1)] == ["interrupted"] * 2


def test_dask_survives_a_lost_worker(command, hard, tmp_path):
    pytest.importorskip("distributed")
    flags = hard, "--search", "cmaes", "--evaluations", 6000
    with contextlib.ExitStack() as stack:

        def dask(*words, home="."):
            Path(home).mkdir(exist_ok=True)
            line = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            line += ["--dashboard-address", "127.0.0.1:0"]
            own = os.environ | {"TMPDIR": str(tmp_path / home)}
            process = subprocess.Popen(line, cwd=home, env=own, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        text = wait_for(
            lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text()
        )
        address = json.loads(text)["address"]
        doomed = dask("worker", address, "--no-nanny", "--nthreads", "1", home="first")
        study = start(*flags, "--replicates", 2, "-s", 4, "-o", "study", "--scheduler", address)
        stack.callback(study.kill)
        wait_for(lambda: any(Path("first").glob("tmp*/*/settings.yaml")))
        doomed.kill()
        dask("worker", address, "--no-nanny", "--nthreads", "1", home="second")
        assert (study.communicate(timeout=90)[1], study.returncode) == ("", 0)
    for seed in 4, 5:
        command("optim", *flags, "-s", seed, "-o", seed)
        assert genome_in(f"study/seed-{seed}") == genome_in(str(seed))


@pytest.fixture
def runs():
    """Two groups of five copies of one run, with errors that are known."""
    embryo.optimize(
        save(Path("=1+1<b>$_$.pgm"), NOISE), generations=3, hidden=4, seed=0, output="one"
    )
    for hidden, k in itertools.product([4, 6], range(5)):
        run = Path(shutil.copytree("one", f"runs/{hidden}/{k}"))
        text = (run / "settings.yaml").read_text().replace("hidden: 4", f"hidden: {hidden}")
        (run / "settings.yaml").write_text(text.replace("seed: 0", f"seed: {k}"))
        figures = {"error": hidden * 10 + k, "fitness": k + 1, "solved": k < hidden - 2, "seed": k}
        (run / "result.json").write_text(json.dumps(result_in(run) | figures))


def test_the_statistics_of_a_report(runs):
    four, six = embryo.report("runs", "runs/4").groups
    assert (four.differences, four.successes, four.quartiles("error")) == (
        "hidden=4",
        2,
        [41, 42, 43],
    )
    assert four.interval == pytest.approx((0.1176, 0.7693), abs=1e-4)  # Wilson's, for 2 of 5
    assert (six.rival, six.p) == (1, pytest.approx(2 / 252))  # 2 of the ways to choose 5 of 10
    assert np.array_equal(bands(four)[1][:, -1], [2, 3, 4])


def test_a_report_lists_every_run_and_keeps_text_as_text(command, refusal, runs):
    Path("runs/4/0/result.json").unlink()
    Path("runs/4/1/result.json").write_text('{"format": 1, "seed"')
    Path("runs/4/2/settings.yaml").write_text("[")
    Path("runs/4/3/history.csv").write_text("a\nb\n")
    Path("runs/6/0/best.png").write_text("no")
    roster = {"format": 1, "first_seed": 0, "groups": [], "runs": ["6/0", "6/9"]}
    Path("runs/study.json").write_text(json.dumps(roster))
    status, output, _ = command(
        "report", "runs", "-o", "r.html", "--csv", "r.csv", "--figure", "r.pdf"
    )
    page, rows = (
        Path("r.html").read_text(),
        list(csv.DictReader(Path("r.csv").read_text().splitlines())),
    )
    states = [row["status"].partition(":")[0] for row in rows]
    assert states == ["unfinished", *["damaged"] * 3, *["finished"] * 6, "unfinished"]
    assert all(
        text.count(f"runs/{run}") == 1 for text in (output, page) for run in ("4/0", "4/2", "6/9")
    )
    assert (status, rows[0]["targets"]) == (0, "'=1+1<b>$_$.pgm")
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    assert page.count("src=") == page.count('src="data:') == 4
    assert "no such folder" in refusal("report", "nowhere")
