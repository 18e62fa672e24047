"""GIF and MP4 animations, written a frame at a time so that a long one needs little memory."""

import contextlib
import itertools
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from embryo.errors import InputError, requires_extra

_FRAME_MS = 40  # 25 frames a second
_LAST_FRAME_MS = 1500  # a GIF rests on the grown picture before it loops
_RATE_FACTOR = 10  # of H.264, from 0 (lossless) to 51; at 10 the cells' edges stay sharp
# A grey palette, reversed. If the first frame's ran from black to white, Pillow would read all
# later frames as grey.
_WHITE_TO_BLACK = bytes(level for level in range(255, -1, -1) for _ in "RGB")
_GIF_TRAILER = b";"


def write_gif(frames: Iterator[Image.Image], path: Path) -> None:
    """Write a looping GIF. Pillow's own writer would hold every frame in memory."""
    frames = map(_with_palette, frames)
    frame = next(frames)
    with path.open("wb") as file:
        header, _ = GifImagePlugin.getheader(frame.copy(), info={"loop": 0})
        file.writelines(header)
        for following in frames:
            file.writelines(_encoded(frame, _FRAME_MS))
            frame = following
        file.writelines(_encoded(frame, _LAST_FRAME_MS))
        file.write(_GIF_TRAILER)


def _encoded(frame: Image.Image, milliseconds: int) -> list[bytes]:
    return GifImagePlugin.getdata(frame, duration=milliseconds, include_color_table=True)


def _with_palette(frame: Image.Image) -> Image.Image:
    """Give a grey frame a palette. Without one, it would be shown in the first frame's colours."""
    if frame.mode != "L":
        return frame
    indexed = ImageChops.invert(frame)
    indexed.putpalette(_WHITE_TO_BLACK)
    return indexed


def write_mp4(frames: Iterator[Image.Image], path: Path) -> None:
    """Pipe the frames to FFmpeg, and raise `OSError` if it fails.

    FFmpeg is run directly, since the writer of imageio-ffmpeg would not notice a failure.
    """
    first = next(frames)
    size = first.width + first.width % 2, first.height + first.height % 2  # even, for H.264
    command = _ffmpeg_command(size, path)
    path.touch()  # an unwritable path fails here, with a clearer message than FFmpeg's
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin
        try:
            # Ignore a broken pipe: if FFmpeg stops reading, its exit status says why.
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
    with requires_extra("mp4", "an .mp4"):
        import imageio_ffmpeg

    try:
        program = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise InputError("an .mp4 needs FFmpeg, and none was found; install it") from None
    width, height = size
    general = "-y -loglevel error -xerror"
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r 1000/{_FRAME_MS} -i -"
    encoding = f"-vcodec libx264 -pix_fmt yuv420p -crf {_RATE_FACTOR}"
    return [program, *general.split(), *source.split(), *encoding.split(), str(path.absolute())]


def _cause(status: int, first_error: bytes) -> str:
    """Why FFmpeg failed, from its exit status and the first line of its log."""
    if status < 0:
        return signal.strsignal(-status) or f"signal {-status}"
    # A message may start with the component and its address, as in "[libx264 @ 0x55d0] ".
    message = re.sub(r"\[.*? @ \w+] ", "", first_error.decode(errors="replace"))
    return message.strip() or f"exit status {status}"
