"""The interactive window: it steps a scene in real time, and answers the keys and the mouse."""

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

_START_SIZE = 1100, 700
_SMALLEST_SIZE = 560, 420  # still holds the list of keys
_FRAME_RATE = 60
_CLOCK_RATE = _FRAME_RATE + 3  # higher, as pygame rounds its waits up to whole milliseconds
_STEPPING_SECONDS = 0.02  # at most, in one frame, so that a slow model does not block the controls
_MOST_FRAMES_MADE_UP = 8  # after a delay, so that development does not jump ahead
_LONGEST_CURVE = 20_000  # points; bounds the memory of a window that is left open

# The keys halve and double the speed and the noise's σ, so their limits are powers of two.
_SPEED_RANGE = 1 / 16, 256
_SIGMA_RANGE = 1 / 64, 16

_BRUSH_RADII_PER_SIDE = 16  # so that a stroke damages a like share of any picture
_BRUSH_BUTTONS = pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT  # the wheel counts as buttons too
_POINTS_PER_MOVE = 16  # where the brush is applied between two mouse events, to leave no gaps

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
    """A window on a scene. `run` shows it until it is closed.

    `poll_scene` is called in every frame. If it returns a scene, such as that of a running search's
    new best genome, the window switches to that scene.

    Attributes:
        frame: The operating system's window.
        speed: How many of the scene's strides are taken in a frame.
        sigma: The standard deviation of the noise that the user adds.
        curves: The history of each of the scene's measurements.
        notice: A message for the footer, until the next key or move of the mouse.
        footer: The text that the footer last showed.
    """

    def __init__(
        self, scene: Scene, title: str, poll_scene: Callable[[], Scene | None] = lambda: None
    ) -> None:
        self.frame = _open_window(title)
        self.dashboard = Dashboard()
        self.open = True
        self.paused = False
        self.showing_help = False
        self.speed = 1.0
        self.sigma = 1.0
        self._poll_scene = poll_scene
        self._rng = np.random.default_rng()
        self._noise_key_held = False
        self._steps_due = 0.0  # at a low speed, fractions of a step add up over several frames
        self._last_tick = time.monotonic()
        self._pointer: tuple[int, int] | None = None
        self._brush_sigma: float | None = None  # None unless dragging; 0 wipes
        self._begin(scene)

    def run(self) -> None:
        clock = pygame.time.Clock()
        try:
            while self.open:
                self.tick()
                clock.tick(_CLOCK_RATE)
        finally:
            pygame.quit()

    def tick(self) -> None:
        """One frame: answer the events, take the steps that are due, and paint any change."""
        events = pygame.event.get()
        for event in events:
            self._handle(event)
        if scene := self._poll_scene():
            self._begin(scene)
        if self._noise_key_held:
            self.scene.damage(self.sigma, self._rng)
        steps_before = self.scene.steps
        self._take_due_steps()
        stepped = self.scene.steps != steps_before
        never_painted = not self.curves
        if events or self._noise_key_held or stepped or never_painted:
            self._paint()

    def _begin(self, scene: Scene) -> None:
        self.scene = scene
        self.notice = ""
        self.curves: Curves = {}

    def _take_due_steps(self) -> None:
        now = time.monotonic()
        frames = min((now - self._last_tick) * _FRAME_RATE, _MOST_FRAMES_MADE_UP)
        self._last_tick = now
        if not self.paused:
            self._steps_due += frames * self.speed * self.scene.stride
        deadline = now + _STEPPING_SECONDS
        while self._steps_due >= 1 and not self.scene.finished and time.monotonic() < deadline:
            self.scene.step()
            self._steps_due -= 1
        self._steps_due %= 1  # whole steps that there was no time for are dropped

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self.open = False
            case pygame.KEYDOWN:
                self.notice = ""
                self._press(_key_name(event))
            case pygame.KEYUP if event.key == pygame.K_n:
                self._noise_key_held = False
            case pygame.WINDOWFOCUSLOST:  # the key's release would go to another window
                self._noise_key_held = False
            case pygame.MOUSEBUTTONDOWN:
                self._start_drag(event.button, event.pos)
            case pygame.MOUSEBUTTONUP if event.button in _BRUSH_BUTTONS:
                self._brush_sigma = None
            case pygame.MOUSEMOTION:
                self._move_pointer(event.pos)
            case pygame.WINDOWLEAVE:
                self._pointer = None

    def _press(self, key: str) -> None:
        scene = self.scene
        match key:
            case "escape":
                self.open = False
            case " " | "space":
                self.paused = not self.paused
            case "right":
                self.paused = True
                scene.step()
            case "up" | "+":
                self.speed = float(np.clip(self.speed * 2, *_SPEED_RANGE))
            case "down" | "-":
                self.speed = float(np.clip(self.speed / 2, *_SPEED_RANGE))
            case "]":
                self.sigma = float(np.clip(self.sigma * 2, *_SIGMA_RANGE))
            case "[":
                self.sigma = float(np.clip(self.sigma / 2, *_SIGMA_RANGE))
            case "r":
                scene.restart()
                self._begin(scene)
            case "s":
                scene.outlines = not scene.outlines
            case "p":
                self._save_picture()
            case "?" | "/" | "f1":
                self.showing_help = not self.showing_help
            case "n" if scene.can_be_damaged:
                self._noise_key_held = True
                scene.damage(self.sigma, self._rng)
            case "tab" if scene.targets > 1:
                scene.choose(None)
            case _ if key.isdecimal() and scene.targets > 1:
                if int(key) < scene.targets:
                    scene.choose(int(key))
                else:
                    self.notice = f"The signals are 0 to {scene.targets - 1}."

    def _start_drag(self, button: int, pointer: tuple[int, int]) -> None:
        if button not in _BRUSH_BUTTONS:
            return
        adds_noise = button == pygame.BUTTON_RIGHT or pygame.key.get_mods() & pygame.KMOD_SHIFT
        self._brush_sigma = self.sigma if adds_noise else 0.0
        self._pointer = pointer
        self._move_pointer(pointer)

    def _move_pointer(self, pointer: tuple[int, int]) -> None:
        """Track the pointer. While dragging, damage a square around each pixel along its path."""
        start = self._pointer or pointer
        self._pointer = pointer
        self.notice = ""
        if self._brush_sigma is None or not self.scene.can_be_damaged:
            return
        stroke = np.linspace(start, pointer, _POINTS_PER_MOVE).astype(int).tolist()
        pixels = {pixel for point in stroke if (pixel := self._pixel_at(point))}
        radius = max(max(self.scene.main_panel().size) // _BRUSH_RADII_PER_SIDE, 1)
        side = 2 * radius + 1
        for x, y in sorted(pixels):
            self.scene.damage(self._brush_sigma, self._rng, (x - radius, y - radius, side, side))

    def _pixel_at(self, pointer: tuple[int, int]) -> tuple[int, int] | None:
        """The organism's pixel (x, y) under a point of the window, in whichever panel."""
        for place in self.dashboard.places:
            if place.collidepoint(pointer):
                width, height = self._picture_size
                x = (pointer[0] - place.x) * width // place.w
                y = (pointer[1] - place.y) * height // place.h
                return x, y
        return None

    def _save_picture(self) -> None:
        panel = self.scene.main_panel()
        path = _unused_name()
        try:
            render(panel, panel.size_at(usual_scale(panel))).save(path)
            self.notice = f"Saved {path}"
        except OSError as error:
            self.notice = f"Cannot save {path}: {error.strerror}"

    def _paint(self) -> None:
        scene = self.scene
        main = scene.main_panel()
        self._picture_size = main.size
        self._extend_curves(scene.measurements(main.picture))
        self.footer = self._footer()
        screen = self.frame.get_surface()
        self.dashboard.paint(
            screen,
            [main, *scene.side_panels(main.picture)],
            self.curves,
            status=scene.status(),
            controls=self._controls(),
            footer=self.footer,
        )
        if self.showing_help:
            keys = _DAMAGE_KEYS + _KEYS if scene.can_be_damaged else _KEYS
            self.dashboard.paint_help(screen, keys)
        self.frame.flip()

    def _extend_curves(self, measurements: dict[str, float]) -> None:
        """Add each measurement to its curve if it is new. Drop curves no longer measured."""
        self.curves = {name: self.curves.get(name, [])[-_LONGEST_CURVE:] for name in measurements}
        for name, curve in self.curves.items():
            point = self.scene.steps, measurements[name]
            if not curve or curve[-1] != point:
                curve.append(point)

    def _controls(self) -> str:
        parts = ["paused" if self.paused else f"speed ×{self.speed:g}"]
        if self.scene.can_be_damaged:
            parts.append(f"noise σ = {self.sigma:g}")
        parts.append("? for keys")
        return "     ".join(parts)

    def _footer(self) -> str:
        """The notice, or else the values of the cell under the mouse, or else a hint."""
        if self.notice:
            return self.notice
        if self._pointer and (pixel := self._pixel_at(self._pointer)):
            return self.scene.describe_cell(*pixel)
        hint = ""
        if self.scene.can_be_damaged:
            hint += "Drag to wipe cells, or hold N for noise."
        if self.scene.targets > 1:
            hint += f" Keys 0 to {min(self.scene.targets - 1, 9)} switch the target."
        return hint


def _open_window(title: str) -> pygame.Window:
    try:
        pygame.display.init()
        if not has_display(pygame.display.get_driver()):
            raise InputError(NO_DISPLAY)
        pygame.font.init()
        window = pygame.Window(title, _START_SIZE, resizable=True)
    except pygame.error:
        raise InputError(NO_DISPLAY) from None
    window.minimum_size = _SMALLEST_SIZE
    return window


def _key_name(event: pygame.Event) -> str:
    """The character typed, in lower case, or the name of a key that types none."""
    character = getattr(event, "unicode", "")
    if character and character.isprintable():
        return character.lower()
    return pygame.key.name(event.key)


def _unused_name() -> Path:
    """The first embryo-N.png that the working folder does not have."""
    number = 1
    while os.path.exists(path := Path(f"embryo-{number}.png")):
        number += 1
    return path
