"""Animations, written a frame at a time."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from embryo.errors import needing

_FRAME_MS = 40
_LAST_FRAME_MS = 1500
# With black to white in the first frame, Pillow would read all later frames as grey.
_WHITE_TO_BLACK = bytes(level for level in range(255, -1, -1) for _ in "RGB")


def write_gif(frames: Iterator[Image.Image], path: Path) -> None:
    """Pillow's own writer would hold every frame in memory."""
    frames = map(_with_palette, frames)
    frame = next(frames)
    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(frame.copy(), info={"loop": 0})[0])
        for following in itertools.chain(frames, [None]):
            duration = _FRAME_MS if following else _LAST_FRAME_MS
            file.writelines(
                GifImagePlugin.getdata(frame, duration=duration, include_color_table=True)
            )
            frame = following or frame
        file.write(b";")


def _with_palette(frame: Image.Image) -> Image.Image:
    """A grey frame has no palette of its own, and would be shown in the first frame's colours."""
    if frame.mode != "L":
        return frame
    indexed = ImageChops.invert(frame)
    indexed.putpalette(_WHITE_TO_BLACK)
    return indexed


def write_mp4(frames: Iterator[Image.Image], path: Path) -> None:
    with needing("mp4", "an .mp4"):
        import imageio_ffmpeg

    first = next(frames)
    path.touch()  # says why not more clearly than FFmpeg would
    size = first.width + first.width % 2, first.height + first.height % 2  # as H.264 needs
    options = {"fps": 1000 / _FRAME_MS, "quality": 8, "macro_block_size": 2}
    writer = imageio_ffmpeg.write_frames(path.absolute(), size, ffmpeg_log_level="error", **options)
    writer.send(None)
    try:
        for frame in itertools.chain([first], frames):
            writer.send(frame.convert("RGB").resize(size, Image.Resampling.NEAREST).tobytes())
    finally:
        writer.close()
