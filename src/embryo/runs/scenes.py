"""A saved genome as a scene, with what it was meant to grow."""

import contextlib
import os
import time
from pathlib import Path

import numpy as np

from embryo.cellular.embryo import Embryo
from embryo.epigenetic.body import Body
from embryo.errors import InputError
from embryo.formats.pictures import read_picture
from embryo.pixels import resized
from embryo.runs.experiment import load_experiment
from embryo.runs.inputs import Inputs, Pictures, Samples
from embryo.runs.loading import load
from embryo.runs.record import SETTINGS
from embryo.settings.epigenetic import MAX_CANVAS
from embryo.view.body_scene import BodyScene
from embryo.view.embryo_scene import EmbryoScene
from embryo.view.scene import Scene

_LOOK_EVERY = 0.5  # seconds


def inputs_of(source: Path, experiment: Path | None = None) -> Inputs | None:
    """Those of the run that a folder or params file belongs to. A replay can do without."""
    settings = (source if source.is_dir() else source.parent) / SETTINGS
    with contextlib.suppress(InputError):
        return load_experiment(folder=experiment or settings).inputs
    return None


def staged(subject: Embryo | Body, inputs: Inputs | None, picture: Path | None = None) -> Scene:
    """`picture` takes the place of the target whose signal is given."""
    size, count = (subject.width, subject.height), 1
    if isinstance(subject, Embryo):
        count = subject.species.model.targets
    targets: list[np.ndarray | None] = [None] * count
    if isinstance(inputs, Pictures) and len(inputs.targets) == count:
        targets = [resized(target.picture, *size) for target in inputs.targets]
    if picture:
        targets[getattr(subject, "target", 0)] = target = read_picture(picture, limit=MAX_CANVAS)
        if target.shape[1::-1] != size:
            sizes = f"{target.shape[1]}x{target.shape[0]}, the embryo {size[0]}x{size[1]}"
            raise InputError(f"the picture is {sizes}", picture)
    if isinstance(subject, Embryo):
        return EmbryoScene(subject, targets)
    return BodyScene(
        subject, targets[0], inputs.dataset.test if isinstance(inputs, Samples) else None
    )


class Follower:
    """Called often, it gives a grown scene whenever a running search has saved a better genome."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._inputs, self._look_at, self._seen = folder, inputs_of(folder), 0.0, b""

    def __call__(self) -> Scene | None:
        if time.monotonic() < self._look_at:
            return None
        start, scene = time.monotonic(), None
        files = (self._folder / name for name in ("best.params", "best.cells.params"))
        with contextlib.suppress(InputError, OSError, StopIteration):
            file = next(filter(os.path.exists, files))
            if (content := file.read_bytes()) != self._seen:
                subject, self._seen = load(file), content
                subject.develop()
                scene = staged(subject, self._inputs)
        # Growing it takes time from the search, so a slow one is looked at more rarely.
        self._look_at = start + max(_LOOK_EVERY, 15 * (time.monotonic() - start))
        return scene
