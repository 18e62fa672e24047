"""Writes a replay to a file."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from PIL import GifImagePlugin

from embryo.cellular.embryo import Embryo
from embryo.errors import InputError
from embryo.formats.files import replacing
from embryo.formats.pictures import enlarged, to_image
from embryo.settings import Entry, NotNegative, convert, whole
from embryo.view.replay import replay

_SUFFIXES = ".png", ".gif", ".pgm", ".ppm", ".npy"
_USUAL_SIDE, _LARGEST_SIDE = 256, 8192  # pixels
_FRAME_MS, _LAST_FRAME_MS = 40, 1500


def export(
    embryo: Embryo,
    path: str | os.PathLike[str],
    *,
    steps: int | None = None,
    noise: float | None = None,
    noise_at: int | None = None,
    scale: int | None = None,
    seed: int = 0,
) -> None:
    """Develop the embryo from where it is, and write what it shows.

        export(load("runs/flag"), "repair.gif", noise=1.0)

    A .gif has every step. A .png is the last picture, with `scale` pixels to a cell's side.
    A .pgm, .ppm or .npy is the last picture at its true size.
    """
    path, suffix, side = Path(path), Path(path).suffix.lower(), max(embryo.width, embryo.height)
    if suffix not in _SUFFIXES:
        raise InputError(f"the name must end in one of {', '.join(_SUFFIXES)}", path)
    if suffix == ".pgm" and embryo.controller.channels == 3:
        raise InputError("a .pgm is grey, and this picture is RGB; use .ppm, .png or .npy", path)
    for name, value, kind in [
        ("steps", steps, Annotated[int, whole(0, 1_000_000)]),
        ("noise-at", noise_at, Annotated[int, whole(0, 1_000_000)]),
        ("scale", scale, Annotated[int, whole(1, _LARGEST_SIDE // side)]),
        ("noise", noise, NotNegative),
        ("seed", seed, Annotated[int, whole(0, 2**63 - 1)]),
    ]:
        if value is not None:
            convert(name, Entry(value), kind)
    if noise is None:
        noise = 0.0 if noise_at is None else 1.0
    scale = scale or max(_USUAL_SIDE // side, 1)
    moments = replay(embryo, steps, noise, noise_at, seed)
    with replacing(path) as draft, draft.open("wb") as file:
        if suffix == ".gif":
            file.writelines(_gif((moment.picture() for moment in moments), scale))
            return
        deque(moments, maxlen=0)
        if suffix == ".npy":
            np.save(file, embryo.picture())
        elif suffix == ".png":
            enlarged(to_image(embryo.picture()), scale).save(file, "PNG")
        else:
            image = to_image(embryo.picture())
            (image.convert("RGB") if suffix == ".ppm" else image).save(file, "PPM")


def _gif(pictures: Iterator[np.ndarray], scale: int) -> Iterator[bytes]:
    """The file's bytes, frame by frame: Pillow's own writer would hold every frame in memory."""
    frames = (enlarged(to_image(picture).convert("RGB").quantize(), scale) for picture in pictures)
    frame = next(frames)
    yield from GifImagePlugin.getheader(frame.copy(), info={"loop": 0})[0]
    for following in frames:
        yield from GifImagePlugin.getdata(frame, duration=_FRAME_MS, include_color_table=True)
        frame = following
    yield from GifImagePlugin.getdata(frame, duration=_LAST_FRAME_MS, include_color_table=True)
    yield b";"
