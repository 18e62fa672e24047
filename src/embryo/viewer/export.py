"""Exports a development to a file: checks the options, and picks the writer by the suffix."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import atomic_write
from embryo.formats.run_files import check_output
from embryo.pixels import to_image
from embryo.settings.values import Entry, Seed, Sigma, convert, int_range
from embryo.viewer.drawing import render, sheet, usual_scale
from embryo.viewer.movies import write_gif, write_mp4
from embryo.viewer.replay import replay
from embryo.viewer.scene import Scene
from embryo.viewer.trajectory import write_trajectory
from embryo.viewer.vector import write_vector

_SUFFIXES = ".png", ".gif", ".mp4", ".svg", ".pdf", ".pgm", ".ppm", ".npy", ".npz"
_VECTOR_SUFFIXES = ".svg", ".pdf"
_STRIP_COLUMNS = 8  # a longer strip wraps, so that it fits a screen
_DEFAULT_SIGMA = 1.0  # if `noise_at` is given without `noise`; as in a test of self-repair

# Limits that keep a mistyped number from exhausting the memory or running for days.
_LARGEST_SIDE = 8192  # pixels
_LONGEST_STRIP = 64  # steps
_Step = Annotated[int, int_range(0, 1_000_000)]


def export(
    scene: Scene,
    path: str | os.PathLike[str],
    *,
    steps: int | None = None,
    noise: float | None = None,
    noise_at: int | None = None,
    scale: int | None = None,
    seed: int = 0,
    strip: Sequence[int] = (),
) -> None:
    """Develop the scene from where it is, and write it. `embryo.export` explains the arguments."""
    path = Path(path)
    _check_path(scene, path, len(strip))
    largest_scale = max(_LARGEST_SIDE // max(scene.main_panel().size), 1)
    steps = _checked("steps", steps, _Step)
    noise_at = _checked("noise-at", noise_at, _Step)
    scale = _checked("scale", scale, Annotated[int, int_range(1, largest_scale)])
    noise = _checked("noise", noise, Sigma)
    seed = _checked("seed", seed, Seed)
    strip = [convert("a step of the strip", Entry(step), _Step) for step in strip]
    if strip:
        steps = max(strip)
    if noise is None:
        noise = 0.0 if noise_at is None else _DEFAULT_SIGMA

    frame_steps = replay(scene, steps, noise, noise_at, seed, strip)
    with atomic_write(path) as draft:
        if strip:
            _write_strip(scene, frame_steps, strip, scale, draft)
        else:
            scale = scale or usual_scale(scene.main_panel())
            _write(scene, frame_steps, path.suffix.lower(), scale, draft)


def _checked(name: str, value: object, kind: object) -> Any:
    """An option's value as that kind, or None if it was not given."""
    return None if value is None else convert(name, Entry(value), kind)


def _check_path(scene: Scene, path: Path, strip_length: int) -> None:
    """Refuse a file that may not be written, or whose format cannot hold what is asked for."""
    check_output(path)
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"the name must end in one of {', '.join(_SUFFIXES)}", path)
    if suffix == ".pgm" and scene.picture().ndim == 3:
        raise InputError("a .pgm is grey, and this picture is RGB; use .ppm, .png or .npy", path)
    if suffix in _VECTOR_SUFFIXES and not scene.tiles():
        raise InputError(f"a {suffix} draws cells, which this model lacks; use .png", path)
    if strip_length and (suffix != ".png" or strip_length > _LONGEST_STRIP):
        raise InputError(f"a strip is a .png of at most {_LONGEST_STRIP} steps", path)


def _write_strip(
    scene: Scene, frame_steps: Iterator[int], strip: Sequence[int], scale: int | None, path: Path
) -> None:
    """The pictures at the steps in `strip`, side by side."""
    panels = {}
    for step in frame_steps:
        if step in strip:
            panels[step] = scene.main_panel()._replace(title=f"step {step}")
    columns = min(len(strip), _STRIP_COLUMNS)
    sheet([panels[step] for step in strip], columns, scale).save(path, "PNG")


def _write(scene: Scene, frame_steps: Iterator[int], suffix: str, scale: int, path: Path) -> None:
    """Write every frame to a .gif, an .mp4 or a trajectory's .npz, and else only the last frame.

    `frame_steps` comes from `replay`: taking an item from it advances the scene to the next frame.
    """
    size = scene.main_panel().size_at(scale)
    if suffix == ".gif":
        frames = (
            render(scene.main_panel(), size, "best" if scene.finished else "quick")
            for _ in frame_steps
        )
        write_gif(frames, path)
    elif suffix == ".mp4":
        write_mp4((render(scene.main_panel(), size) for _ in frame_steps), path)
    elif suffix == ".npz" and scene.step_arrays():
        write_trajectory(scene, frame_steps, path)
    else:
        for _ in frame_steps:
            pass
        if suffix in _VECTOR_SUFFIXES and (tiles := scene.tiles()):
            write_vector(scene.main_panel(), tiles, scale, path)
        else:
            # Encode in memory: Pillow and NumPy can miss a full disk when they write to a file.
            path.write_bytes(_encode_still(scene, suffix, size))


def _encode_still(scene: Scene, suffix: str, size: tuple[int, int]) -> bytes:
    """The content of a file that shows the scene as it is now."""
    file = io.BytesIO()
    if suffix == ".npz":
        np.savez(file, **scene.final_arrays())
    elif suffix == ".npy":
        np.save(file, scene.picture())
    elif suffix == ".png":
        image = scene.overview() or render(scene.main_panel(), size)
        image.save(file, "PNG")
    else:
        image = to_image(scene.picture())
        if suffix == ".ppm":
            image = image.convert("RGB")
        image.save(file, "PPM")
    return file.getvalue()
