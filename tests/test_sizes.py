"""One genome for every size in a range."""

import re
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import result_in
from msgspec.structs import replace

import embryo

FLAG = np.repeat([[0.0] * 12 + [1.0] * 12], 12, 0)


@pytest.fixture(scope="module")
def scalable(tmp_path_factory):
    return embryo.optimize(FLAG, sizes=[8, 16], seed=1, output=tmp_path_factory.mktemp("runs"))


@pytest.mark.parametrize("width", [8, 12, 16])
def test_the_picture_keeps_its_proportions(scalable, width):
    config = replace(scalable.best.config, width=width, height=width // 2)
    values = reference.develop(config, scalable.genome, 500)
    expected = np.repeat([np.arange(width) >= width / 2], width // 2, 0) * 1.0
    error = reference.colour_error(expected, reference.picture(config, scalable.genome, values))
    (reported,) = (each for each in result_in(scalable.folder)["sizes"] if each["side"] == width)
    assert error == pytest.approx(reported["error"], abs=1e-7)
    assert error < 0.01


def test_every_size_counts(scalable):
    assert [each["side"] for each in result_in(scalable.folder)["sizes"]] == list(range(8, 17))
    assert scalable.solved
    wider = embryo.optimize(FLAG, sizes=[8, 40], initial_genome=scalable.folder, evaluations=1)
    assert not wider.solved
    assert wider.details()["error"] > 0.01
    assert any(re.match(r"not solved at .*\d+ to 40$", line) for line in wider.findings())


def test_the_viewer_scales_the_target(command, scalable):
    output = command("view", scalable.folder, "-w", 10, "-h", 5, "--export", "x.npy")[1]
    assert np.load("x.npy").shape == (5, 10)
    assert float(output.split("error")[1]) < 0.01


@pytest.mark.parametrize(
    "flags",
    ["sizes=[9,8]", "sizes=9", "sizes=[0,9]", "sizes=[8,9999]", "sizes=[8,9] grid=variable"],
)
def test_bad_sizes_are_refused(refusal, bands, flags):
    settings = [word for each in flags.split() for word in ("--set", each)]
    assert "sizes" in refusal("optim", Path(bands), *settings)
