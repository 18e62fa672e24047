"""Whether there is a screen to open a window on."""

import os
import sys

NO_DISPLAY = "there is no display; write a file instead, with embryo-view RUN --export growth.gif"


def has_display(driver: str = "") -> bool:
    """Whether a window would be seen. `driver` is SDL's video driver, if it has started.

    Without a screen, SDL falls back on an invisible driver. That counts as a display only if the
    user has set `SDL_VIDEODRIVER`.
    """
    if os.environ.get("SDL_VIDEODRIVER"):
        return True
    always_has_screen = sys.platform in ("win32", "darwin")
    has_server = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    return (always_has_screen or has_server) and driver not in ("offscreen", "dummy")
