"""The window, driven through its real event queue."""

import os
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pygame
import pytest
from conftest import BANDS, NOISE
from PIL import Image

import embryo
from embryo.runs.loading import Follower, inputs_of, scene_of
from embryo.viewer.window import Window


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return embryo.optimize(
        [BANDS, 1 - BANDS], seed=1, output=tmp_path_factory.mktemp("runs") / "a"
    ).folder


@pytest.fixture
def opened(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def open_on(folder):
        window = Window(scene_of(embryo.load(folder), inputs_of(Path(folder))), "test")
        window.frame.size = 560, 420
        window.tick()
        return window

    yield open_on
    pygame.quit()


def send(window, kind, **fields):
    pygame.event.post(pygame.event.Event(kind, fields))
    window.tick()


def press(window, *names):
    for name in names:
        for kind in pygame.KEYDOWN, pygame.KEYUP:
            send(window, kind, key=pygame.key.key_code(name), unicode=name * (len(name) == 1))


def settle(window):
    press(window, *["up"] * 6)
    while not window.scene.finished:
        window.tick()


def on_screen(window):
    place = window.frame.get_surface().subsurface(window.dashboard.places[0])
    image = Image.fromarray(pygame.surfarray.array3d(place)[..., 0].T)
    return np.asarray(image.resize(BANDS.shape[::-1], Image.Resampling.NEAREST)) > 128


def test_it_grows_switches_and_heals(opened, pair):
    window = opened(pair)
    settle(window)
    assert np.array_equal(on_screen(window), BANDS)
    assert window.curves["error"][-1][1] < 1e-3 < window.curves["error"][0][1]
    press(window, "1")
    settle(window)
    assert np.array_equal(on_screen(window), 1 - BANDS)
    press(window, "7", "space", "]")
    send(window, pygame.KEYDOWN, key=pygame.K_n, unicode="n")
    energy = window.scene.embryo.energy
    window.tick()
    assert window.scene.embryo.energy - energy > 0.5 * 2**2 * window.scene.embryo.values.size
    send(window, pygame.KEYUP, key=pygame.K_n)
    press(window, "space")
    settle(window)
    assert np.array_equal(on_screen(window), 1 - BANDS)


def test_the_mouse_wipes_disturbs_and_reads(opened, pair):
    window = opened(pair)
    settle(window)
    press(window, "space")
    place, values = window.dashboard.places[0], window.scene.embryo.values
    before = values.copy()
    send(window, pygame.MOUSEMOTION, pos=place.topleft)
    assert f"cell at (0, 0), 1×1    colour {window.scene.picture()[0, 0]:.3f}" in window.footer
    send(window, pygame.MOUSEBUTTONDOWN, pos=place.topleft, button=1)
    send(window, pygame.MOUSEBUTTONUP, pos=place.topleft, button=pygame.BUTTON_WHEELUP)
    send(window, pygame.MOUSEMOTION, pos=(place.right - 1, place.top))
    send(window, pygame.MOUSEBUTTONUP, pos=place.topright, button=1)
    send(window, pygame.MOUSEMOTION, pos=place.center)
    assert not values[:, :2].any()
    assert np.array_equal(values[:, 2:], before[:, 2:])
    send(window, pygame.MOUSEBUTTONDOWN, pos=place.center, button=3)
    assert (values[:, 2:] != before[:, 2:]).any(0).sum() == 9


def test_the_other_keys(opened, pair):
    window = opened(pair)
    press(window, "space", "r", "right", "right")
    window.tick()
    assert window.scene.steps == 2
    views = set()
    for key in "s", "?", "s":
        press(window, key)
        views.add(pygame.image.tobytes(window.frame.get_surface(), "RGB"))
    assert len(views) == 3
    press(window, "p", "p")
    saved = np.asarray(Image.open("embryo-2.png"))[::21, ::21]
    assert np.array_equal(saved, np.rint(255 * window.scene.picture()))


@pytest.mark.parametrize("event", [(pygame.QUIT, {}), (pygame.KEYDOWN, {"key": pygame.K_ESCAPE})])
def test_a_paused_window_closes(opened, pair, event):
    window = opened(pair)
    press(window, "space")
    pygame.event.post(pygame.event.Event(*event))
    window.run()
    assert not pygame.display.get_init()


@pytest.mark.parametrize("settings", [
    {"model": "epigenetic", "targets": NOISE, "genes": 9},
    {"model": "poet", "data": "demo", "per_class": 9, "hidden": 4, "genes": 9, "candidates": 8},
])  # fmt: skip
def test_a_body_is_replayed_stage_by_stage(opened, settings):
    result = embryo.optimize(**settings, output="run")
    window = opened("run")
    press(window, "space", "r", "n", "1", "right", "right")
    send(window, pygame.MOUSEBUTTONDOWN, pos=window.dashboard.places[0].center, button=1)
    assert len(window.scene.main_panel().loops) >= 1
    assert "site (" in window.footer
    press(window, "space")
    settle(window)
    error = next(points for name, points in window.curves.items() if "error" in name)
    assert error[-1] == (9, pytest.approx(result.details()["error"]))


def test_watching_follows_the_best_genome(command, refusal, hard, monkeypatch):
    if sys.platform == "linux":
        assert "no display" in refusal("optim", hard, "--watch")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with (
        mock.patch("embryo.cli.optim.subprocess") as processes,
        mock.patch("os.setpriority", create=True),
    ):
        command("optim", hard, "--watch", "-o", "run", "--evaluations", 24, "-s", 1)
    assert processes.Popen.call_args.args[0][-2:] == ["--follow", os.path.abspath("run")]
    poll_scene = Follower(Path("run"))
    scene = poll_scene()
    first = scene.measurements(scene.picture())["error"]
    better = embryo.optimize(hard, output="run", resume=True, evaluations=500)
    while not (scene := poll_scene()):
        time.sleep(0.05)
    assert (
        first
        > scene.measurements(scene.picture())["error"]
        == pytest.approx(better.targets[0].error)
    )
