"""A resumed run ends as an unbroken one does."""

import errno
import json
import os
import pickle
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BANDS, NOISE, genome_in, result_in, start

import embryo
from embryo.models.cellular.training import schedule
from embryo.runs import checkpoints, folder
from embryo.runs.run import Run
from embryo.search import cmaes

WIDE = NOISE.repeat(2, 1)[:, :15]  # is grown on several grids
PAIR = {"targets": [NOISE, NOISE[::-1]]}
POET = {"model": "poet", "data": "demo", "classes": [3, 8], "per_class": 40, "hidden": 6}
CASES = {
    "scaffold": PAIR | {"stages": "scaffold", "evaluations": 1500},
    "widening": {"targets": WIDE, "evaluations": 2300},
    "noisy": {"targets": NOISE, "noise": 0.01, "update_rate": 0.5, "evaluations": 600},
    "sizes": {"targets": NOISE, "sizes": [10, 13], "hidden": 8, "evaluations": 500},
    "scaffold cmaes": PAIR | {"search": "cmaes", "stages": "scaffold", "evaluations": 6000},
    "cmaes": PAIR | {"search": "cmaes", "evaluations": 6000},
    "cmaes without a core": PAIR | {"search": "cmaes", "hidden": 2, "evaluations": 1500},
    "direct": PAIR | {"stages": "direct", "evaluations": 1500},
    "diagonal at first": PAIR | {"stages": "direct", "generations": 30, "diagonal_generations": 5},
    "pareto": PAIR | {"search": "pareto", "evaluations": 600},
    "variable": {"targets": BANDS, "grid": "variable", "search": "cmaes", "evaluations": 5500},
    "variable, by descent": {"targets": NOISE > 200, "grid": "variable", "evaluations": 700},
    "painting": {"targets": NOISE, "model": "epigenetic", "evaluations": 50_000},
    "genes": POET | {"genes": 12},
    "sections": POET | {"search": "sections", "evaluations": 1500, "genes": 60},
}  # fmt: skip


def history(run):
    rows = (line.split(",") for line in Path(run, "history.csv").read_text().splitlines())
    return [row[:3] + row[4:] for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_copies_taken_at_any_moment_resume_to_the_same_end(name, monkeypatch):
    """A copy of a live folder is what `kill -9` would leave."""
    settings, seen = CASES[name] | {"seed": 3}, []
    whole = embryo.optimize(**settings, progress=seen.append, output="whole")
    moments, count = [len(seen) // 3, len(seen) - 3], iter(range(len(seen)))

    def copy(progress):
        if (moment := next(count)) in moments:
            runs[0].save_now()
            shutil.copytree("live", f"cut-{moment}")
        if moment == moments[-1]:
            raise KeyboardInterrupt

    def note(self, *arguments):
        runs.append(self)
        return begin(self, *arguments)

    runs, begin = [], Run.open
    monkeypatch.setattr(Run, "open", note)
    monkeypatch.setattr(folder, "draw_curve", lambda *_: None)
    interrupted = embryo.optimize(**settings, progress=copy, output="live")
    for moment, cut in zip(moments, [f"cut-{moments[0]}", "live"], strict=True):
        rest = []
        embryo.optimize(**settings, progress=rest.append, output=cut, resume=True, threads=1)
        assert len(rest) == len(seen) - moment - 1
        if cut == "live" and interrupted.best.beats(whole.best):  # it is never replaced by a worse
            assert np.array_equal(np.loadtxt("live/best.params"), interrupted.genome)
            assert history(cut)[:-1] == history("whole")[:-1]
        else:
            assert (genome_in(cut), history(cut)) == (genome_in("whole"), history("whole"))


def test_a_killed_process(command, hard):
    flags = hard, "-s", 2, "--evaluations", 2500
    command("optim", *flags, "-o", "whole")
    with start(*flags) as process:
        next(line for line in process.stdout if line.startswith("20\t"))
        process.kill()
    assert "resuming" in command("optim", hard, "--resume")[1]
    (run,) = Path("runs").iterdir()
    assert genome_in(run) == genome_in("whole")


@pytest.mark.parametrize("grid", ["static", "variable"])
def test_a_larger_budget_extends_a_moved_run(command, hard, grid):
    command(
        "optim", hard, "-o", "a", "--search", "cmaes", "--evaluations", 330, "--set", f"grid={grid}"
    )
    shutil.move("a", "b")
    hard.unlink()
    before, genome = result_in("b"), genome_in("b")
    assert "1\t" not in command("optim", "-o", "b", "--resume")[1]
    assert (genome_in("b"), result_in("b")["targets"]) == (genome, before["targets"])
    assert command("optim", "-o", "b", "--resume", "--evaluations", 900)[0] == 0
    after = result_in("b")
    assert after["evaluations"] == 900 * (1 + (grid == "variable"))
    assert after.get("structure", after)["fitness"] <= before.get("structure", before)["fitness"]
    assert (after["seed"], len(history("b")) - 1) == (before["seed"], after["generations"])
    assert embryo.load("b").develop()


def test_changes_are_refused_by_name(command, refusal, hard, bands):
    for seed in 1, 2:
        command("optim", hard, "-s", seed, "--evaluations", 30, "--set", "hidden=5")
    run = next(Path("runs").iterdir())
    assert "hidden was 5, and is now 6" in refusal(
        "optim", "-o", run, "--resume", "--set", "hidden=6"
    )
    assert "seed was" in refusal("optim", "-o", run, "--resume", "-s", 9)
    assert "bands.pgm differs from the hard.pgm" in refusal("optim", bands, "-o", run, "--resume")
    assert "2 runs have these" in refusal("optim", hard, "--resume", "--set", "hidden=5")
    assert "signal was" in refusal("optim", hard, "--resume", "-s", 1, "--set", "signal=cutting")
    assert "add --resume" in refusal("optim", hard, "-o", run)


def test_a_bad_checkpoint_is_named_and_never_run(command, hard):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    command("optim", hard, "-o", "run", "--evaluations", 30)
    file = Path("run/checkpoint.msgpack")
    whole = file.read_bytes()
    genome = genome_in("run")
    for data in pickle.dumps(Trap()), whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1]), b"":
        file.write_bytes(data)
        assert "as the checkpoint is damaged" in command("optim", "-o", "run", "--resume")[1]
        assert (genome_in("run"), Path("sprung").exists()) == (genome, False)


def test_a_live_run_cannot_be_resumed_beside_itself():
    def meddle(_):
        with pytest.raises(embryo.InputError, match="another process"):
            embryo.optimize(NOISE, output="run", resume=True)

    assert embryo.optimize(NOISE, generations=1, output="run", progress=meddle).generations == 1


def test_a_full_disk_leaves_the_last_good_files(command, hard, monkeypatch):
    command("optim", hard, "-o", "run", "--evaluations", 48)
    before, write = genome_in("run"), Path.write_bytes

    def fill_up(path, data):
        write(path, data if path.suffix == ".yaml" else data[:10])
        if path.suffix != ".yaml":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        status, _, errors = command("optim", "-o", "run", "--resume", "--evaluations", 200)
    assert (status, errors.count("\n"), genome_in("run")) == (2, 1, before)
    assert "cannot write: No space left" in errors
    assert command("optim", "-o", "run", "--resume")[0] == 0
    assert np.isclose(result_in("run")["evaluations"], 200)


@pytest.mark.parametrize("name", CASES)
def test_without_its_checkpoint_a_run_goes_on_from_its_best(name):
    settings = CASES[name] | {"seed": 3}
    before = embryo.optimize(**settings, output="run")
    Path("run/checkpoint.msgpack").unlink()
    with pytest.warns(UserWarning, match="going on from the best genome"):
        same = embryo.optimize(**settings, output="run", resume=True)
    assert np.array_equal(same.genome, before.genome)
    assert (same.evaluations, same.resumed_from_best) == (before.evaluations, True)
    larger = {key: n + n // 2 for key, n in before.record.budget.items() if n}
    longer = embryo.optimize(**settings | larger, output="run", resume=True)
    assert longer.fitness <= before.fitness + 1e-5
    assert longer.evaluations > before.evaluations or longer.stop in ("reproduced", "grid_limit")
    assert float(history("run")[-1][5]) == pytest.approx(longer.fitness)


@pytest.mark.parametrize(("module", "name", "value"), [
    (checkpoints, "_fingerprint", lambda: "another version"),
    (cmaes, "_FULL_COVARIANCE_UP_TO", 0),  # pycma then asks for other points
    (schedule.Schedule, "start_point", lambda self, size, spread=0: np.full(size, 0.01)),
])  # fmt: skip
def test_a_changed_search_is_noticed(command, hard, monkeypatch, module, name, value):
    command("optim", hard, "-o", "run", "-s", 1, "--set", "stages=direct", "--evaluations", 900)
    before = result_in("run")
    monkeypatch.setattr(module, name, value)
    output = command("optim", "-o", "run", "--resume", "--evaluations", 1080)[1]
    after = result_in("run")
    assert "cannot resume exactly" in output
    assert (after["evaluations"], after["resumed_from_best"]) == (1080, True)
    assert after["fitness"] <= before["fitness"]


def test_catching_up_costs_no_time_of_the_limit_and_can_be_interrupted(monkeypatch):
    settings = {"targets": NOISE, "stages": "direct", "output": "run", "resume": True}
    first = embryo.optimize(**settings, generations=40, seed=1)
    files = {file: file.read_bytes() for file in Path("run").glob("[bchr]*")}
    ask = cmaes.CmaEs.ask
    monkeypatch.setattr(cmaes.CmaEs, "ask", lambda self: time.sleep(0.02) or ask(self))
    with monkeypatch.context() as patch:
        patch.setattr(cmaes.CmaEs, "tell", lambda *_: signal.raise_signal(signal.SIGINT))
        stopped = embryo.optimize(**settings, generations=42)
    assert (stopped.stop, stopped.fitness) == ("interrupted", first.fitness)
    assert files == {file: file.read_bytes() for file in files}
    assert embryo.optimize(**settings, time_limit=first.seconds + 0.6).generations == 42


def absolute(target, picture):
    return abs(target - picture).mean()


def test_a_run_keeps_to_its_own_fitness(refusal):
    common = {"targets": NOISE, "seed": 1, "search": "cmaes", "evaluations": 100, "resume": True}
    first = embryo.optimize(**common, fitness=absolute, output="runs/a")
    assert "fitness was 'absolute" in refusal("optim", "-o", "runs/a", "--resume")
    with pytest.raises(embryo.InputError, match="fitness was"):
        embryo.optimize(**common, fitness=lambda *pair: 2 * absolute(*pair), output="runs/a")
    wrapped = embryo.optimize(**common, fitness=lambda *pair: absolute(*pair), output="runs/a")
    assert wrapped.fitness == first.fitness
    embryo.optimize(**common, output="runs/b")
    assert len(embryo.report("runs").groups) == 2
    manifest = json.loads(Path("runs/a/run.json").read_text())
    del manifest["identities"]  # as the first release wrote it
    Path("runs/a/run.json").write_text(json.dumps(manifest))
    assert "and now scores" in refusal("optim", "-o", "runs/a", "--resume")


def test_minimize_keeps_to_its_own_function():
    def run(goal, output):
        return embryo.minimize(
            lambda x: abs(x - goal).sum(), (6, 6), genes=3, seed=1, output=output, resume=True
        )

    assert run(0.5, "runs/a").fitness == run(0.5, "runs/a").fitness
    with pytest.raises(embryo.InputError, match="function was"):
        run(-0.5, "runs/a")
    run(-0.5, "runs/b")
    assert [group.rival for group in embryo.report("runs").groups] == [None, None]


def test_a_noisy_function_can_be_resumed():
    rng = np.random.default_rng(0)

    def noisy(x):
        return np.square(x - 1).sum() + rng.normal()

    for genes in 2, 4:
        assert embryo.minimize(noisy, (9, 9), genes=genes, output="run", resume=True).genes == genes


def test_a_folder_of_the_users_own_is_left_alone(command, refusal, hard):
    Path("mine").mkdir()
    Path("mine/.draft-0123abcd.txt").write_text("a letter")
    Path("mine/run.json").write_text('{"distance": 5}')
    assert "run.json" in refusal("optim", hard, "-o", "mine", "--resume")
    Path("mine/run.json").unlink()
    for _ in range(2):
        assert command("optim", hard, "-o", "mine", "--resume", "--evaluations", 1)[0] == 0
    assert Path("mine/.draft-0123abcd.txt").read_text() == "a letter"


def test_a_mistyped_folder_is_named(refusal):
    assert "typo: holds no run to resume" in refusal("optim", "-o", "typo", "--resume")
