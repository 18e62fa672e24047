"""embryo-view's exports."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import BANDS
from PIL import Image

import embryo


def pixels(image):
    return np.asarray(image.convert("L"), int)


def test_every_export_ends_on_the_scored_picture(command, grown):
    for name in "x.npy", "x.pgm", "x.png", "x.gif":
        assert command("view", grown.folder, "--export", name, "--scale", 3)[0] == 0
    picture = np.load("x.npy")
    assert reference.colour_error(BANDS, picture) == pytest.approx(
        grown.targets[0].error, abs=1e-12
    )
    assert np.array_equal(pixels(Image.open("x.pgm")), np.rint(255 * picture))
    large = np.kron(np.rint(255 * picture), np.ones((3, 3)))
    assert np.array_equal(pixels(Image.open("x.png")), large)
    with Image.open("x.gif") as gif:
        assert gif.n_frames == grown.targets[0].steps + 1
        gif.seek(gif.n_frames - 1)
        assert np.array_equal(pixels(gif), large)


def test_steps_and_other_sizes(command, grown):
    command("view", grown.folder, "--export", "x.npy", "--steps", 4, "-w", 7, "-h", 19)
    model = embryo.load(grown.folder, width=7, height=19).species.model
    expected = reference.picture(model, grown.genome, reference.develop(model, grown.genome, 4))
    np.testing.assert_allclose(np.load("x.npy"), expected, atol=1e-10)


def test_noise_hurts_heals_and_repeats(command, grown):
    for name in "a.npy", "b.npy":
        command(
            "view", grown.folder, "--export", name, "--noise", 1, "--noise-at", 200, "--steps", 201
        )
    command("view", grown.folder, "--export", "healed.npy", "--noise", 1)
    assert Path("a.npy").read_bytes() == Path("b.npy").read_bytes()
    assert reference.colour_error(BANDS, np.load("a.npy")) > 0.05
    assert reference.colour_error(BANDS, np.load("healed.npy")) < 0.001


def test_the_2010_command_line(command, bands):
    Path("embryo.yaml").write_text("targets: bands.pgm")
    Path("old.params").write_text("9 9 9 9 " + "0 " * 111)
    status, output, errors = command(
        "view",
        "-c",
        ".",
        "-e",
        "embryo.yaml",
        "-p",
        "old.params",
        "-t",
        "bands.pgm",
        "--export",
        "x.pgm",
    )
    assert (status, errors.count("grow differently")) == (0, 1)
    assert "error 0.25" in output


@pytest.mark.parametrize(("arguments", "message"), [
    ("run", "--export"),
    ("nowhere --export x.png", "nowhere: cannot read"),
    ("run --export x.doc", "must end in one of"),
    ("run --export missing/x.png", "cannot write"),
    ("run --export x.png --steps -1", "steps must be"),
    ("run --export x.png --noise nan", "noise must be"),
    ("run --export x.png --scale 9999", "scale must be"),
    ("run --export x.png --target 1", "target must be from 0 to 0"),
    ("run --export x.png -w 9999", "width must be"),
    ("run --export x.gif --steps 5 --noise-at 6", "after the last step"),
    ("short --export x.png", "weights, found"),
    ("bare --export x.png", "no trailer"),
    ("cut --export x.png", "cut:2: the trailer is cut off"),
    ("future --export x.png", "reads params format 1, not 2"),
])  # fmt: skip
def test_bad_input_is_refused(refusal, grown, arguments, message):
    shutil.copytree(grown.folder, "run")
    text = Path("run/best.params").read_text()
    Path("short").write_text(text.split(" ", 1)[1])
    Path("bare").write_text(text[:100])
    Path("cut").write_text(text[:-20])
    Path("future").write_text(text.replace('"format": 1', '"format": 2'))
    assert message in refusal("view", *arguments.split())
