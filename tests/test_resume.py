"""A resumed run ends as an unbroken one does."""

import errno
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import BANDS, NOISE, genome_in, result_in, start

import embryo
from embryo.runs import folder

WIDE = NOISE.repeat(2, 1)[:, :15]  # has two rungs
PAIR = {"targets": [NOISE, NOISE[::-1]]}
POET = {"model": "poet", "data": "demo", "classes": [3, 8], "per_class": 40, "hidden": 6}
CASES = {
    "hybrid": PAIR | {"evaluations": 1500},
    "growing gradient": {"targets": WIDE, "stages": "growing", "evaluations": 2300},
    "cmaes": PAIR | {"search": "cmaes", "evaluations": 6000},
    "growing cmaes": PAIR | {"search": "cmaes", "stages": "growing", "evaluations": 1500},
    "direct": PAIR | {"stages": "direct", "evaluations": 1500},
    "pareto": PAIR | {"search": "pareto", "evaluations": 600},
    "variable": {"targets": BANDS, "grid": "variable", "search": "cmaes", "evaluations": 5500},
    "planned": {"targets": NOISE > 200, "grid": "variable", "evaluations": 700},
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
    embryo.optimize(**settings, progress=seen.append, output="whole")
    moments, count = [len(seen) // 3, len(seen) - 3], iter(range(len(seen)))

    def copy(progress):
        if (moment := next(count)) in moments:
            run.save(progress.best)
            shutil.copytree("live", f"cut-{moment}")
        if moment == moments[-1]:
            raise KeyboardInterrupt

    def note(self, *arguments):
        nonlocal run
        run = self
        begin(self, *arguments)

    run, begin = None, folder.RunFolder.__init__
    monkeypatch.setattr(folder.RunFolder, "__init__", note)
    monkeypatch.setattr(folder, "draw_curve", lambda *_: None)
    embryo.optimize(**settings, progress=copy, output="live")
    for moment, cut in zip(moments, [f"cut-{moments[0]}", "live"], strict=True):
        rest = []
        embryo.optimize(**settings, progress=rest.append, output=cut, resume=True, threads=1)
        assert len(rest) == len(seen) - moment - 1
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
    assert genome_in("b") == genome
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


def test_a_bad_checkpoint_is_refused_and_never_run(command, refusal, hard):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    command("optim", hard, "-o", "run", "--evaluations", 30)
    file = Path("run/checkpoint.msgpack")
    whole = file.read_bytes()
    for data in pickle.dumps(Trap()), whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1]), b"":
        file.write_bytes(data)
        assert "checkpoint is damaged" in refusal("optim", "-o", "run", "--resume")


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
