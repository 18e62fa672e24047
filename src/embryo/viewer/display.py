"""Whether there is a screen to open a window on."""

import os
import sys

NO_DISPLAY = "there is no display; write a file instead, with embryo-view RUN --export growth.gif"


def has_display(driver: str = "") -> bool:
    """Without a screen SDL picks an invisible `driver`, which counts only if the user chose it."""
    if os.environ.get("SDL_VIDEODRIVER"):
        return True
    native = sys.platform in ("win32", "darwin")
    served = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    return (native or served) and driver not in ("offscreen", "dummy")
