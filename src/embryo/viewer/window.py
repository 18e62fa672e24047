"""The window, and what its keys and the mouse do."""

import itertools
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from embryo.errors import InputError
from embryo.viewer.dashboard import Curves, Dashboard
from embryo.viewer.display import NO_DISPLAY, has_display
from embryo.viewer.drawing import render, usual_scale
from embryo.viewer.scene import Scene

_SIZE, _SMALLEST, _FRAME_RATE = (1100, 700), (560, 420), 60
_WORK_PER_FRAME = 0.02  # seconds of stepping, after which the window answers again
_LONGEST_CURVE = 20_000
_KEYS = [
    ("Space", "pause or go on"),
    ("Right", "take one step"),
    ("Up, Down", "faster, slower"),
    ("R", "restart"),
    ("S", "show or hide cells, stem cells and events"),
    ("P", "save the picture, in the working folder"),
    ("hover", "read a cell's values"),
    ("?", "show or hide this list"),
    ("Esc", "quit"),
]
_DAMAGE_KEYS = [
    ("N (hold)", "add noise to every cell"),
    ("[ and ]", "weaker, stronger noise"),
    ("drag", "wipe cells"),
    ("right drag", "add noise to cells (also Shift and drag)"),
    ("0 to 9, Tab", "give a target's signal, or the next one's"),
]


class Window:
    """`news` is asked on every frame, and may give a scene to show instead."""

    def __init__(
        self, scene: Scene, title: str, news: Callable[[], Scene | None] = lambda: None
    ) -> None:
        try:
            pygame.display.init()
            if not has_display(pygame.display.get_driver()):
                raise InputError(NO_DISPLAY)
            pygame.font.init()
            self.frame = pygame.Window(title, _SIZE, resizable=True)
        except pygame.error:
            raise InputError(NO_DISPLAY) from None
        self.frame.minimum_size, self.dashboard, self._news = _SMALLEST, Dashboard(), news
        self.open, self.paused, self.helping, self.speed, self.sigma = True, False, False, 1.0, 1.0
        self._noisy, self._owed, self._rng = False, 0.0, np.random.default_rng()
        self._ticked = time.monotonic()
        self._pointer: tuple[int, int] | None = None
        self._brush: float | None = None  # while dragging: σ, or 0 to wipe
        self._begin(scene)

    def run(self) -> None:
        clock = pygame.time.Clock()
        try:
            while self.open:
                self.tick()
                clock.tick(_FRAME_RATE + 3)  # its waits are whole milliseconds, rounded up
        finally:
            pygame.quit()

    def tick(self) -> None:
        """Answer the events, take the steps that are due, and paint if anything has changed."""
        events = pygame.event.get()
        for event in events:
            self._handle(event)
        if scene := self._news():
            self._begin(scene)
        if self._noisy:
            self.scene.damage(self.sigma, self._rng)
        now = time.monotonic()
        frames, self._ticked = min((now - self._ticked) * _FRAME_RATE, 8), now
        self._owed += 0 if self.paused else frames * self.speed * self.scene.stride
        deadline, before = now + _WORK_PER_FRAME, self.scene.steps
        while self._owed >= 1 and not self.scene.finished and time.monotonic() < deadline:
            self.scene.step()
            self._owed -= 1
        self._owed %= 1
        if events or self._noisy or self.scene.steps != before or not self.curves:
            self._paint()

    def _begin(self, scene: Scene) -> None:
        self.scene, self.notice = scene, ""
        self.curves: Curves = {}

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.open = False
        elif event.type == pygame.KEYDOWN:
            self.notice = ""
            self._press(event.key, getattr(event, "unicode", ""))
        elif (
            event.type == pygame.KEYUP and event.key == pygame.K_n
        ) or event.type == pygame.WINDOWFOCUSLOST:
            self._noisy = False
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button in (1, 3):
            disturbs = event.button == 3 or pygame.key.get_mods() & pygame.KMOD_SHIFT
            self._brush, self._pointer = self.sigma if disturbs else 0.0, event.pos
            self._move(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._brush = None
        elif event.type == pygame.MOUSEMOTION:
            self._move(event.pos)
        elif event.type == pygame.WINDOWLEAVE:
            self._pointer = None

    def _press(self, key: int, letter: str) -> None:
        scene, letter = self.scene, letter if letter.isprintable() else ""
        letter = letter.lower() or pygame.key.name(key)
        match letter:
            case "escape":
                self.open = False
            case " " | "space":
                self.paused = not self.paused
            case "right":
                self.paused = True
                scene.step()
            case "up" | "down" | "+" | "-":
                self.speed = float(
                    np.clip(self.speed * (2 if letter in "up+" else 0.5), 1 / 16, 256)
                )
            case "[" | "]":
                self.sigma = float(np.clip(self.sigma * (2 if letter == "]" else 0.5), 1 / 64, 16))
            case "r":
                scene.restart()
                self._begin(scene)
            case "s":
                scene.outlines = not scene.outlines
            case "p":
                self._save()
            case "?" | "/" | "f1":
                self.helping = not self.helping
            case "n" if scene.can_be_damaged:
                self._noisy = True
                scene.damage(self.sigma, self._rng)
            case "tab" if scene.targets > 1:
                scene.choose(None)
            case _ if letter.isdecimal() and scene.targets > 1:
                if int(letter) < scene.targets:
                    scene.choose(int(letter))
                else:
                    self.notice = f"The signals are 0 to {scene.targets - 1}."

    def _move(self, pointer: tuple[int, int]) -> None:
        path = np.linspace(self._pointer or pointer, pointer, 16).astype(int).tolist()
        self._pointer, self.notice = pointer, ""
        if self._brush is not None and self.scene.can_be_damaged:
            radius = max(max(self.scene.main().size) // 16, 1)
            for x, y in sorted(set(filter(None, map(self._pixel_at, path)))):
                area = x - radius, y - radius, 2 * radius + 1, 2 * radius + 1
                self.scene.damage(self._brush, self._rng, area)

    def _pixel_at(self, pointer: tuple[int, int]) -> tuple[int, int] | None:
        for place in self.dashboard.places:
            if place.collidepoint(pointer):
                x, y = pointer[0] - place.x, pointer[1] - place.y
                return x * self._size[0] // place.w, y * self._size[1] // place.h
        return None

    def _save(self) -> None:
        panel, scale = self.scene.main(), usual_scale(self.scene.main())
        path = next(
            p for n in itertools.count(1) if not os.path.exists(p := Path(f"embryo-{n}.png"))
        )
        try:
            render(panel, (scale * panel.size[0], scale * panel.size[1])).save(path)
            self.notice = f"Saved {path}"
        except OSError as error:
            self.notice = f"Cannot save {path}: {error.strerror}"

    def _paint(self) -> None:
        scene, main = self.scene, self.scene.main()
        gauges, self._size = scene.gauges(main.picture), main.size
        self.curves = {name: self.curves.get(name, [])[-_LONGEST_CURVE:] for name in gauges}
        for name, points in self.curves.items():
            if (point := (scene.steps, gauges[name])) not in points[-1:]:
                points.append(point)
        controls = ["paused" if self.paused else f"speed ×{self.speed:g}"]
        controls += [f"noise σ = {self.sigma:g}"] * scene.can_be_damaged + ["? for keys"]
        pixel = self._pointer and self._pixel_at(self._pointer)
        hint = "Drag to wipe cells, or hold N for noise." * scene.can_be_damaged
        hint += f" Keys 0 to {min(scene.targets - 1, 9)} switch the target." * (scene.targets > 1)
        self.foot = self.notice or (scene.probe(*pixel) if pixel else hint)
        lines = scene.status(), "     ".join(controls), self.foot
        self.dashboard.paint(
            self.frame.get_surface(), [main, *scene.others(main.picture)], self.curves, lines
        )
        if self.helping:
            self.dashboard.explain(_DAMAGE_KEYS * scene.can_be_damaged + _KEYS)
        self.frame.flip()
