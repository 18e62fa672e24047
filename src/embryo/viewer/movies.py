"""Animations, written a frame at a time."""

import contextlib
import itertools
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from embryo.errors import InputError, needing

_FRAME_MS = 40
_LAST_FRAME_MS = 1500
_RATE_FACTOR = 10  # of H.264, from 0 (lossless) to 51; at 10 the cells' edges stay sharp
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
    """Raises `OSError` if FFmpeg fails, which the writer of imageio-ffmpeg would not notice."""
    first = next(frames)
    size = first.width + first.width % 2, first.height + first.height % 2  # as H.264 needs
    command = _ffmpeg_command(size, path)
    path.touch()  # says why not more clearly than FFmpeg would
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin
        try:
            # If FFmpeg stops reading, its status says why.
            with contextlib.suppress(BrokenPipeError), ffmpeg.stdin as pipe:
                for frame in itertools.chain([first], frames):
                    even = frame.convert("RGB").resize(size, Image.Resampling.NEAREST)
                    pipe.write(even.tobytes())
        finally:
            status = ffmpeg.wait()
        if status:
            log.seek(0)
            raise OSError(f"FFmpeg failed: {_cause(status, log.readline())}")


def _ffmpeg_command(size: tuple[int, int], path: Path) -> list[str]:
    with needing("mp4", "an .mp4"):
        import imageio_ffmpeg

    try:
        program = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise InputError("an .mp4 needs FFmpeg, and none was found; install it") from None
    return [
        program, "-y", "-loglevel", "error", "-xerror",
        "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{size[0]}x{size[1]}",
        "-r", f"1000/{_FRAME_MS}", "-i", "-",
        "-vcodec", "libx264", "-pix_fmt", "yuv420p", "-crf", str(_RATE_FACTOR),
        str(path.absolute()),
    ]  # fmt: skip


def _cause(status: int, first_error: bytes) -> str:
    if status < 0:
        return signal.strsignal(-status) or f"signal {-status}"
    message = re.sub(
        r"\[.*? @ \w+] ", "", first_error.decode(errors="replace")
    )  # its part's address
    return message.strip() or f"exit status {status}"
