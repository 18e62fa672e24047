import json
import random
import secrets
import subprocess
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from PIL import Image

import embryo
from embryo.cli import init, optim, report, view

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
FAULTS = ROOT / "tests/data/faults"
BANDS = np.repeat([[0.0] * 6 + [1.0] * 6], 10, 0)
NOISE = np.random.default_rng(0).integers(0, 256, (10, 12)).astype(np.uint8)  # too hard to grow


OPTIM = [sys.executable, "-c", "import sys; from embryo.cli.optim import main; sys.exit(main())"]


def start(*arguments, **options):
    """embryo-optim, as a process."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*OPTIM, *map(str, arguments)], text=True, **pipes | options)


def result_in(folder):
    return json.loads(Path(folder, "result.json").read_text())


def genome_in(folder, name="best.params"):
    return Path(folder, name).read_text().splitlines()[0]


def save(path, picture):
    picture = picture if picture.dtype == np.uint8 else np.rint(255 * picture).astype(np.uint8)
    Image.fromarray(picture).save(path)
    return path


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER":
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":  # where there is always a screen
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(autouse=True)
def _repeatable_seeds(monkeypatch):
    """Runs that are given no seed draw the same ones whenever a test is repeated."""
    monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)


@pytest.fixture
def bands(tmp_path):
    return save(tmp_path / "bands.pgm", BANDS)


@pytest.fixture
def hard(tmp_path):
    return save(tmp_path / "hard.pgm", NOISE)


@pytest.fixture(scope="session")
def grown(tmp_path_factory):
    """A finished run on the bands."""
    return embryo.optimize(BANDS, seed=1, output=tmp_path_factory.mktemp("runs") / "bands")


@pytest.fixture
def command(capsys):
    """Runs a command in this process, and gives its status, output and errors."""

    def run(name, *arguments):
        status = {"init": init, "optim": optim, "report": report, "view": view}[name].main(
            [str(word) for word in arguments]
        )
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """Runs a command that must refuse in one line and change no file, and gives that line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*arguments):
        before = files()
        status, output, errors = command(*arguments)
        assert (status, output, errors.count("\n")) == (2, "", 1)
        assert files() == before
        return errors

    return run
