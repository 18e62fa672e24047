"""Writes a replay to a file."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import replacing
from embryo.formats.run_files import check_output
from embryo.pixels import to_image
from embryo.settings.values import Entry, Seed, Sigma, convert, whole
from embryo.viewer.drawing import render, sheet, usual_scale
from embryo.viewer.movies import write_gif, write_mp4
from embryo.viewer.replay import replay
from embryo.viewer.scene import Scene
from embryo.viewer.trajectory import write_trajectory
from embryo.viewer.vector import write_vector

_SUFFIXES = ".png", ".gif", ".mp4", ".svg", ".pdf", ".pgm", ".ppm", ".npy", ".npz"
_LARGEST_SIDE, _LONGEST_STRIP = 8192, 64
_Step = Annotated[int, whole(0, 1_000_000)]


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
    """Develop the scene from where it is, and write it. `embryo.export` has the arguments."""
    path = Path(path)
    suffix = path.suffix.lower()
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
    if suffix in (".svg", ".pdf") and not scene.tiles():
        raise InputError(f"a {suffix} draws cells, which this model lacks; use .png", path)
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
    if suffix == ".npz" and scene.step_arrays():
        return write_trajectory(scene, moments, path)
    deque(moments, maxlen=0)
    if suffix in (".svg", ".pdf") and (tiles := scene.tiles()):
        write_vector(scene.main(), tiles, scale, path)
        return None
    # Given a real file, Pillow and NumPy write past Python, and can miss that the disk is full.
    path.write_bytes(_last_picture(scene, suffix, size))
    return None


def _last_picture(scene: Scene, suffix: str, size: tuple[int, int]) -> bytes:
    """The content of a file that shows the scene as it is now."""
    file = io.BytesIO()
    if suffix == ".npz":
        np.savez(file, **scene.final_arrays())
    elif suffix == ".npy":
        np.save(file, scene.picture())
    elif suffix == ".png":
        (scene.overview() or render(scene.main(), size)).save(file, "PNG")
    else:
        image = to_image(scene.picture())
        (image.convert("RGB") if suffix == ".ppm" else image).save(file, "PPM")
    return file.getvalue()
