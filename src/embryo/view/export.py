"""Writes a replay to a file."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from embryo.cellular.embryo import Embryo
from embryo.epigenetic.body import Body
from embryo.errors import InputError
from embryo.formats.files import replacing
from embryo.formats.run_files import check_output
from embryo.pixels import to_image
from embryo.settings.values import Entry, Seed, Sigma, convert, whole
from embryo.view.body_scene import BodyScene
from embryo.view.drawing import render, sheet, usual_scale
from embryo.view.embryo_scene import EmbryoScene
from embryo.view.movies import write_gif, write_mp4
from embryo.view.replay import replay
from embryo.view.scene import Scene
from embryo.view.trajectory import write_trajectory
from embryo.view.vector import write_vector

_SUFFIXES = ".png", ".gif", ".mp4", ".svg", ".pdf", ".pgm", ".ppm", ".npy", ".npz"
_LARGEST_SIDE, _LONGEST_STRIP = 8192, 64
_Step = Annotated[int, whole(0, 1_000_000)]


def scene_of(subject: Embryo | Body | Scene) -> Scene:
    if isinstance(subject, Scene):
        return subject
    return EmbryoScene(subject) if isinstance(subject, Embryo) else BodyScene(subject)


def export(
    subject: Embryo | Body | Scene,
    path: str | os.PathLike[str],
    *,
    steps: int | None = None,
    noise: float | None = None,
    noise_at: int | None = None,
    scale: int | None = None,
    seed: int = 0,
    strip: Sequence[int] = (),
    outlines: bool | None = None,
) -> None:
    """Develop an embryo or a body from where it is, and write what it shows.

        export(load("runs/flag"), "repair.gif", noise=1.0)

    The suffix names the format. `scale` is the pixels to one of its own, and `strip` lists the
    steps to put side by side in a .png.
    """
    scene, path, suffix = scene_of(subject), Path(path), Path(path).suffix.lower()
    _check(scene, path, len(strip))
    for name, value, kind in [
        ("steps", steps, _Step),
        ("noise-at", noise_at, _Step),
        ("scale", scale, Annotated[int, whole(1, max(_LARGEST_SIDE // max(scene.main().size), 1))]),
        ("noise", noise, Sigma),
        ("seed", seed, Seed),
    ]:
        if value is not None:
            convert(name, Entry(value), kind)
    strip = [convert("a step of the strip", Entry(step), _Step) for step in strip]
    if noise is None:
        noise = 0.0 if noise_at is None else 1.0
    scene.outlines = scene.outlines if outlines is None else outlines
    moments = replay(scene, max(strip) if strip else steps, noise, noise_at, seed, strip)
    with replacing(path) as draft:
        if strip:
            shown = {at: scene.main()._replace(title=f"step {at}") for at in moments if at in strip}
            sheet([shown[at] for at in strip], min(len(strip), 8), scale).save(draft, "PNG")
        else:
            _write(scene, moments, suffix, scale or usual_scale(scene.main()), draft)


def _check(scene: Scene, path: Path, strip: int) -> None:
    check_output(path)
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"the name must end in one of {', '.join(_SUFFIXES)}", path)
    if suffix == ".pgm" and scene.picture().ndim == 3:
        raise InputError("a .pgm is grey, and this picture is RGB; use .ppm, .png or .npy", path)
    if suffix in (".svg", ".pdf") and not isinstance(scene, EmbryoScene):
        raise InputError(f"a {suffix} shows the cells of the cellular model; use .png", path)
    if strip > (_LONGEST_STRIP if suffix == ".png" else 0):
        raise InputError(f"a strip is a .png of at most {_LONGEST_STRIP} steps", path)


def _write(scene: Scene, moments: Iterator[int], suffix: str, scale: int, path: Path) -> None:
    width, height = scene.main().size
    size = scale * width, scale * height
    if suffix == ".gif":
        frames = (
            render(scene.main(), size, "best" if scene.finished else "quick") for _ in moments
        )
        return write_gif(frames, path)
    if suffix == ".mp4":
        return write_mp4((render(scene.main(), size) for _ in moments), path)
    if suffix == ".npz" and isinstance(scene, EmbryoScene):
        return write_trajectory(scene, moments, path)
    deque(moments, maxlen=0)
    if suffix in (".svg", ".pdf") and isinstance(scene, EmbryoScene):
        write_vector(scene.main(), scene.embryo.tiling, scale, path)
        return None
    # Given a real file, Pillow and NumPy write past Python, and can miss that the disk is full.
    path.write_bytes(_last_picture(scene, suffix, size))
    return None


def _last_picture(scene: Scene, suffix: str, size: tuple[int, int]) -> bytes:
    """The content of a file that shows the scene as it is now."""
    file = io.BytesIO()
    if suffix == ".npz" and isinstance(scene, BodyScene):
        np.savez(file, **scene.body.arrays())
    elif suffix == ".npy":
        np.save(file, scene.picture())
    elif suffix == ".png" and isinstance(scene, BodyScene) and scene.body.anatomy.classes:
        scene.overview().save(file, "PNG")
    elif suffix == ".png":
        render(scene.main(), size).save(file, "PNG")
    else:
        image = to_image(scene.picture())
        (image.convert("RGB") if suffix == ".ppm" else image).save(file, "PPM")
    return file.getvalue()
