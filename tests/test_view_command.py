"""embryo-view's exports."""

import contextlib
import io
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import BANDS
from PIL import Image, ImageSequence

import embryo
from embryo.errors import InputError
from embryo.viewer.drawing import Panel, render
from embryo.viewer.movies import write_gif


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


def colours(image):
    return np.asarray(image.convert("RGB"), int)


def frames_of(path):
    with Image.open(path) as gif:
        return [colours(frame) for frame in ImageSequence.Iterator(gif)]


RAMP = np.linspace(0, 1, 256).reshape(16, 16)
MARKS = {"dots": np.array([[3, 4]]), "loops": np.array([[[1, 1], [9, 2], [5, 12]]])}
PANELS = [
    Panel("", picture, limit, **marks)
    for picture, limit in [
        (0 * RAMP, 0),
        (RAMP, 0),
        (np.ones((16, 16, 3)), 0),
        (np.dstack([RAMP, RAMP.T, 1 - RAMP]), 0),
        (2 * RAMP - 1, 1),
    ]
    for marks in ({}, MARKS)
]


@pytest.mark.parametrize("first", PANELS)
def test_every_frame_of_a_gif_has_its_own_colours(first):
    panels = [first, *PANELS, first]
    write_gif((render(panel, (64, 64), "quick") for panel in panels), Path("x.gif"))
    for panel, frame in zip(panels, frames_of("x.gif"), strict=True):
        difference = abs(frame - colours(render(panel, (64, 64))))
        assert difference.max() <= 8
        assert (difference > 0).mean() < 0.03  # 256 colours and two marks are two too many


@pytest.mark.parametrize("outlines", ["--outlines", "--no-outlines"])
def test_a_grey_paintings_gif_ends_on_the_painting(command, outlines):
    embryo.optimize(0.2 + 0.5 * BANDS, model="epigenetic", seed=1, generations=5, output="run")
    for name in "x.gif", "x.png":
        assert command("view", "run", "--export", name, outlines)[0] == 0
    assert np.array_equal(frames_of("x.gif")[-1], colours(Image.open("x.png")))


def test_steps_and_other_sizes(command, grown):
    command("view", grown.folder, "--export", "x.npy", "--steps", 4, "-w", 7, "-h", 19)
    config = embryo.load(grown.folder, width=7, height=19).automaton.config
    expected = reference.picture(config, grown.genome, reference.develop(config, grown.genome, 4))
    np.testing.assert_allclose(np.load("x.npy"), expected, atol=1e-10)


def test_noise_hurts_heals_and_repeats(command, grown):
    for name in "a.npy", "b.npy":
        command(
            "view", grown.folder, "--export", name, "--noise", 1, "--noise-at", 200, "--steps", 201
        )
    command("view", grown.folder, "--export", "healed.npy", "--noise", 1)
    assert Path("a.npy").read_bytes() == Path("b.npy").read_bytes()
    assert reference.colour_error(BANDS, np.load("a.npy")) > 0.005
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


def test_a_trajectory_holds_every_step_and_repeats(command, grown):
    for name in "a.npz", "b.npz":
        command("view", grown.folder, "--export", name, "--steps", 6, "--noise", 1, "--noise-at", 4)
    found, config = np.load("a.npz"), grown.best.config
    assert found["steps"].tolist() == [0, 1, 2, 3, 4, 4, 5, 6]
    values = reference.develop(config, grown.genome, 4)
    np.testing.assert_allclose(found["values"][4], values, atol=1e-10)
    np.testing.assert_allclose(
        found["pictures"][4], reference.picture(config, grown.genome, values), atol=1e-8
    )
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()


def test_a_strip_shows_the_chosen_steps(command, grown):
    command("view", grown.folder, "--export", "strip.png", "--strip", "30,2", "--scale", 8)
    strip = pixels(Image.open("strip.png"))
    for place, steps in enumerate([30, 2]):
        command("view", grown.folder, "--export", "one.png", "--steps", steps, "--scale", 8)
        assert np.array_equal(
            strip[36:116, 12 + 108 * place :][:, :96], pixels(Image.open("one.png"))
        )


def test_an_mp4_has_every_frame(command, grown):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    assert command("view", grown.folder, "--export", "x.mp4", "--scale", 5)[0] == 0
    _, *frames = ffmpeg.read_frames("x.mp4")
    last = np.frombuffer(frames[-1], np.uint8).reshape(50, 60, 3)[2::5, 2::5, 0]
    assert len(frames) == grown.targets[0].steps + 1
    assert abs(last / 255 - BANDS).max() < 0.15


@contextlib.contextmanager
def files_limited_to(size):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("suffix", ["mp4", "gif", "png", "pgm", "ppm", "npy", "npz", "svg", "pdf"])
def test_an_export_that_is_cut_short_keeps_the_old_file(command, refusal, grown, suffix):
    if extra := {"mp4": "imageio_ffmpeg", "svg": "cairo", "pdf": "cairo"}.get(suffix):
        pytest.importorskip(extra)
    arguments = "view", grown.folder, "--export", f"x.{suffix}", "--steps", 20, "-w", 48, "-h", 48
    assert command(*arguments)[0] == 0
    size = Path(f"x.{suffix}").stat().st_size
    for limit in size // 8, size - 1:
        with files_limited_to(limit):
            line = refusal(*arguments)
        assert f"x.{suffix}: cannot write: " in line
        assert "too large" in line or "size limit" in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_ffmpegs_own_error_is_the_cause(refusal, grown, monkeypatch):
    pytest.importorskip("imageio_ffmpeg")
    Path("ffmpeg").write_text("#!/bin/sh\necho '[mp4 @ 0x1f] No space left' >&2; exit 1")
    Path("ffmpeg").chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(Path("ffmpeg").absolute()))
    assert "FFmpeg failed: No space left" in refusal("view", grown.folder, "--export", "x.mp4")


def test_vector_files_repeat(command, grown):
    pytest.importorskip("cairo")
    for name in "a.svg", "a.pdf", "b.pdf":
        assert command("view", grown.folder, "--export", name)[0] == 0
    assert Path("a.svg").read_text().count("<path") == BANDS.size
    assert Path("a.pdf").read_bytes() == Path("b.pdf").read_bytes()


@pytest.mark.parametrize(
    ("module", "name", "extra"), [("cairo", "x.svg", "cairo"), ("imageio_ffmpeg", "x.mp4", "mp4")]
)
def test_a_missing_extra_gives_its_command(refusal, grown, monkeypatch, module, name, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refusal("view", grown.folder, "--export", name)


@pytest.mark.parametrize("name", ["x.gif", "x.npz"])
def test_a_long_export_holds_few_frames(grown, name):
    body = embryo.load(grown.folder, width=64, height=64)
    body.step()
    tracemalloc.start()
    embryo.export(body, name, steps=300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6


def test_robustness_tells_a_healer_from_a_latch(command, grown):
    status, output, _ = command(
        "view", grown.folder, "--robustness", "--trials", 3, "--export", "r.png"
    )
    rows = [line.split("\t") for line in output.splitlines()[2:-1]]
    assert (status, {row[2] for row in rows[:12]}, len(rows)) == (0, {"100%"}, 21)
    assert Image.open("r.png").width > 500
    genome = np.zeros(111)  # the state keeps its sign, and is the colour
    genome[[1, 4, 5, 85]] = 3, 0.2, 3, 3
    sweep = embryo.robustness(embryo.Embryo(8, 8, embryo.MLP().with_genome(genome)), 4)
    assert [dose.share for dose in sweep.noise] == [1, 1, 1, 0, 0, 0]
    assert [dose.share for dose in sweep.wipes] == [1] * 6
    assert all(dose.error < 1e-12 for dose in sweep.wipes[:-1])  # no cell senses the wound


def test_robustness_tells_how_far_a_wound_and_noisy_steps_disturb_the_ramps():
    """A wound travels down the ramps as a wave, and they add up the noise of every step."""
    sweep = embryo.robustness(embryo.optimize(BANDS, stages="scaffold", seed=1).embryo(), 4)
    assert sweep.wipes[2].error > 0.01
    errors = [dose.error for dose in sweep.step_noise]
    assert errors == sorted(errors)
    assert (sweep.step_noise[0].share, sweep.step_noise[-1].share) == (1, 0)
    assert [dose.share for dose in sweep.update_rates] == [1] * 4


def test_a_replay_under_noise_follows_its_seed(command, grown):
    flags = "--set", "noise=0.05", "--set", "update_rate=0.5", "--steps", 40
    for name, seed in ("a", 1), ("again", 1), ("b", 2):
        command("view", grown.folder, "--export", f"{name}.npy", "--seed", seed, *flags)
    assert np.array_equal(np.load("a.npy"), np.load("again.npy"))
    assert not np.array_equal(np.load("a.npy"), np.load("b.npy"))


@pytest.mark.parametrize(("assignment", "message"), [
    ("hidden=3", "takes noise and update_rate"), ("update_rate=0", "update_rate must be"),
    ("noise=", "noise has no value"),
])  # fmt: skip
def test_a_replay_refuses_other_settings(refusal, grown, assignment, message):
    assert message in refusal("view", grown.folder, "--export", "x.png", "--set", assignment)


@pytest.mark.parametrize("flags", [[], ["--robustness"]])
@pytest.mark.parametrize("name", [
    "run/best.png", "run/BEST.PNG", "run/front.png", "run/target-0.png", "run/target-12.png",
    "run/data.npz", "run/front/x.png", "other/fitness.png", "link/best.png", "shortcut.png",
    "run/front/../best.png",
])  # fmt: skip
def test_no_export_replaces_a_runs_own_file(refusal, grown, name, flags):
    for copy in "run", "other":
        shutil.copytree(grown.folder, copy)
    Path("run/front").mkdir()
    Path("link").symlink_to("other")
    Path("shortcut.png").symlink_to("run/best.png")
    assert "a run's own file" in refusal("view", "run", "--export", name, *flags)
    with pytest.raises(InputError, match="a run's own file"):
        embryo.export(embryo.load("run"), name)


def test_other_names_and_other_programs_folders_are_free(command, grown):
    shutil.copytree(grown.folder, "run")
    Path("run.json").write_text('{"format": "json", "inputs": []}')
    for name in "best.png", "run/grown.png", "run/target-0-grown.png":
        assert command("view", "run", "--export", name)[0] == 0


def test_a_notebook_gets_pictures(grown):
    shown = pixels(Image.open(io.BytesIO(grown.embryo()._repr_png_())))
    assert np.array_equal(shown[::21, ::21] > 128, BANDS)
    assert (
        Image.open(io.BytesIO(grown._repr_png_())).size
        == Image.open(grown.folder / "best.png").size
    )


@pytest.mark.parametrize(("arguments", "message"), [
    ("run", "no display; write a file instead, with embryo-view RUN --export"),
    ("run --steps 3", "--steps goes with --export"),
    ("run --export x.gif --strip 1,2", "a strip is a .png"),
    ("run --export x.png --strip 1,b", "a step of the strip must be"),
    ("run --robustness --trials 0", "trials must be"),
    ("run --robustness --export x.gif", "must end in .png, .svg or .pdf"),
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


def test_options_given_as_text_export_the_same_frames():
    result = embryo.optimize(np.eye(8), seed=1, evaluations=20, output="run")
    embryo.export(embryo.load(result.folder), "numbers.npy", steps=5, noise=0.5, noise_at=2, seed=3)
    options = {"steps": "5", "noise": "0.5", "noise_at": "2", "seed": "3"}
    embryo.export(embryo.load(result.folder), "text.npy", **options)
    assert np.array_equal(np.load("text.npy"), np.load("numbers.npy"))


def test_robustness_tries_each_kind_of_noise_alone(grown):
    quiet, noisy = (embryo.load(grown.folder, noise=noise) for noise in (0, 0.5))
    rows = [embryo.robustness(each, 2).update_rates for each in (quiet, noisy)]
    np.testing.assert_array_equal(*rows)
