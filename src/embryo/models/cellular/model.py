"""The cellular model's entry in the table of models."""

from pathlib import Path
from typing import Any

from embryo.errors import InputError
from embryo.formats.params import BEST, Params
from embryo.interface.inputs import Inputs, PictureLimits, Pictures, Sources
from embryo.interface.model import Model, target_pictures
from embryo.interface.task import Task
from embryo.models.cellular.settings import (
    MAX_PIXELS,
    MAX_SIDE,
    MAX_TARGETS,
    REPLAY_KEYS,
    STRUCTURE_FILE,
    CellularConfig,
    Plan,
)
from embryo.organism import Organism
from embryo.pixels import fit
from embryo.search.cmaes_settings import CmaesSettings
from embryo.settings import PictureSettings, Settings
from embryo.settings.values import Entries
from embryo.viewer.scene import Scene
from embryo.workers import Workers
lazy from embryo.interface.training import Training
lazy from embryo.models.cellular.development.embryo import Embryo
lazy from embryo.models.cellular.loading import load_embryo
lazy from embryo.models.cellular.scene import EmbryoScene
lazy from embryo.models.cellular.training.training import CellularTraining


class CellularModel(Model):
    """A grid of cells that all run one small network, and settle on a picture.

    Its methods import the kernels only when called, so that bad input is refused quickly.
    """

    name = "cellular"
    groups = CellularConfig, Plan, CmaesSettings
    plugins = "controller", "monitor", "fitness"
    load_options = *REPLAY_KEYS, "structure", "controller", "monitor", "config"
    params_files = BEST, STRUCTURE_FILE
    added_settings = ("noise", 0.0), ("update_rate", 1.0)
    changed_defaults = ("stages",)

    def read(self, settings: Settings, sources: Sources) -> tuple[Settings, Inputs]:
        entries = sources.entries
        config = settings[CellularConfig]
        settings.check_fewer("parents", "population", entries)
        if config.window > config.max_steps and config.monitor == "energy":
            cause = f"window ({config.window}) is longer than max_steps ({config.max_steps})"
            raise InputError(cause, (entries.get("max_steps") or entries["window"]).where)
        limits = PictureLimits(MAX_SIDE, MAX_TARGETS, MAX_PIXELS)
        pictures = Pictures.gather(settings, sources, limits)
        settings = _with_size_of_targets(settings, pictures, entries)
        if sizes := settings[Plan].sizes:
            _check_sizes(sizes, settings[CellularConfig], entries["sizes"].where)
        return settings, pictures

    def training(self, task: Task, workers: Workers) -> Training:
        return CellularTraining(task, workers)

    def load(self, params: Params, file: Path, options: dict[str, Any]) -> Organism:
        return load_embryo(params, file, **options)

    def scene(self, organism: Organism, inputs: Inputs | None) -> Scene:
        assert isinstance(organism, Embryo)
        return EmbryoScene(organism, target_pictures(inputs, organism))

    def inherited(self, config: dict[str, Any]) -> dict[str, Any]:
        """The settings that a warm start takes over from its genome's config.

        It leaves out the size and number of the targets, plug-ins, `channels` and `max_steps` at
        their defaults, and a `model_seed` that has no effect.
        """
        dropped = {"width", "height", "targets"}
        if config.get("controller") != "esn" and "random" not in config.values():
            dropped.add("model_seed")  # it has no effect
        usual = {"channels": 1, "controller": "custom", "monitor": "custom"}
        usual["max_steps"] = CellularConfig().max_steps
        kept = {key: value for key, value in config.items() if key not in dropped}
        return {key: value for key, value in kept.items() if value != usual.get(key)}


def _with_size_of_targets(settings: Settings, pictures: Pictures, entries: Entries) -> Settings:
    """The settings with the targets' size, channels and number.

    A given `channels` of 1 is refused for RGB targets. A given width or height must match the
    targets', unless `resize` is set.
    """
    config = settings[CellularConfig]
    first = pictures.targets[0]
    height, width = first.picture.shape[:2]
    rgb = [target.name for target in pictures.targets if target.picture.ndim == 3]
    if rgb and "channels" in entries and config.channels == 1:
        raise InputError(f"channels is 1, but {rgb[0]} is RGB", entries["channels"].where)
    found = {"width": width, "height": height}
    asked = found | {key: getattr(config, key) for key in found if key in entries}
    for key in found:
        if asked[key] != found[key] and not settings[PictureSettings].resize:
            size = f"{asked['width']}x{asked['height']}"
            cause = f"width and height say {size}, but {first.name} is {width}x{height}"
            raise InputError(cause, entries[key].where)
    channels = 3 if rgb else config.channels
    return settings.with_values(**found, channels=channels, targets=len(pictures.targets))


def _check_sizes(sizes: tuple[int, int], config: CellularConfig, where: str) -> None:
    least, greatest = sizes
    if least > greatest:
        raise InputError(f"sizes must rise, as in [{greatest}, {least}]", where)
    if config.grid == "variable":
        raise InputError("sizes needs grid=static, as a variable grid has one size", where)
    shapes = (fit(config.width, config.height, side) for side in range(least, greatest + 1))
    pixels = config.targets * sum(width * height for width, height in shapes)
    if pixels > MAX_PIXELS:
        cause = f"the targets have {pixels:,} pixels in all sizes from {least} to {greatest}"
        raise InputError(f"{cause}, over the limit of {MAX_PIXELS:,}", where)
