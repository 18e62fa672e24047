"""Loads a saved genome as an organism, or as a *scene*: an organism beside its targets."""

import contextlib
import os
import time
from pathlib import Path
from typing import Any

from embryo import models
from embryo.errors import InputError
from embryo.formats.params import BEST, read_params
from embryo.formats.pictures.reading import read_picture
from embryo.interface.inputs import Inputs
from embryo.organism import Organism
from embryo.runs.experiment import load_experiment
from embryo.runs.genomes import best_files, model_of
from embryo.runs.record import SETTINGS
from embryo.settings.values import Entry
from embryo.viewer.scene import Scene

_LOOK_EVERY = 0.5  # seconds; often enough to feel live, as a run saves every few seconds
_WATCHING_SHARE = 1 / 15  # of the time, at most, since growing a genome slows the search


def load_organism(path: Path, experiment: Path | None = None, **options: Any) -> Organism:
    """From a run folder or a params file. `embryo.load` documents the options."""
    file = path / BEST if os.path.isdir(path) else path
    params = read_params(file)
    options = {key: value for key, value in options.items() if value is not None}
    model = model_of(params)
    if experiment and not params.config:
        described = load_experiment(folder=experiment, overrides={"seed": Entry(0)})
        model = described.model
        options["config"] = described.settings[model.groups[0]]
    for key in options:
        if key not in model.load_options:
            given = "a file without a trailer" if key == "config" else f"another {key}"
            raise InputError(f"model: {model.name} cannot be loaded with {given}", file)
    return model.load(params, file, options)


def inputs_of(source: Path, experiment: Path | None = None) -> Inputs | None:
    """The inputs of `experiment`, or else of the run that `source` belongs to.

    `source` is a run folder or a params file. Returns None if the inputs cannot be read.
    """
    folder = source if source.is_dir() else source.parent
    settings = folder / SETTINGS
    with contextlib.suppress(InputError):
        return load_experiment(folder=experiment or settings).task.inputs
    return None


def scene_of(organism: Organism, inputs: Inputs | None = None) -> Scene:
    return models.find_model(organism.model_name).scene(organism, inputs)


def compare_with(scene: Scene, path: Path) -> None:
    """Put a picture in place of the scene's present target."""
    picture = read_picture(path)
    height, width = picture.shape[:2]
    organism = scene.organism
    if (width, height) != (organism.width, organism.height):
        sizes = f"{width}x{height}, the embryo {organism.width}x{organism.height}"
        raise InputError(f"the picture is {sizes}", path)
    scene.pictures[scene.target] = picture


class Follower:
    """Watches the folder of a running search, for a window that calls it on every frame.

    A call returns a grown scene if the search has saved a new genome, and otherwise None. Calls
    that come too soon after the previous check return None without reading the folder.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._inputs = inputs_of(folder)
        self._look_at = 0.0
        self._seen = b""

    def __call__(self) -> Scene | None:
        start = time.monotonic()
        if start < self._look_at:
            return None
        scene = None
        # Before it has a best.params, a run may have the genome of an earlier phase.
        files = best_files(self._folder)
        with contextlib.suppress(InputError, OSError):
            if files and (content := files[0].read_bytes()) != self._seen:
                organism = load_organism(files[0])
                self._seen = content
                organism.develop()
                scene = scene_of(organism, self._inputs)
        took = time.monotonic() - start
        self._look_at = start + max(_LOOK_EVERY, took / _WATCHING_SHARE)
        return scene
