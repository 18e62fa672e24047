"""The entries of Epigenetic Tracking and of POET in the table of models."""

from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import located_at
from embryo.formats.params import Params
from embryo.interface.inputs import Inputs, Pictures, Sources
from embryo.interface.model import Model, config_of, target_pictures
from embryo.interface.task import Task
from embryo.models.epigenetic.inputs import LabelledImages, UserFunction
from embryo.models.epigenetic.settings import BodyConfig, GeneSearchSettings, Shape
from embryo.organism import Organism
from embryo.settings import Settings
from embryo.settings.values import Entry, convert
from embryo.viewer.scene import Scene
from embryo.workers import Workers
lazy from embryo.interface.training import Training
lazy from embryo.models.epigenetic.body import Body
lazy from embryo.models.epigenetic.scene import BodyScene
lazy from embryo.models.epigenetic.training.training import (
    ClassifierTraining,
    FunctionTraining,
    PaintingTraining,
)

_CLASSIFIER_KEYS = "classes", "hidden", "outputs", "activation", "fitness", "per_class", "centre"
_POET_KEYS = *_CLASSIFIER_KEYS, "backprop", "mapping", "sites", "scale", "model_seed"


class _BodyModel(Model):
    """What both models share.

    Methods import the kernels only when they are called, so that bad input is refused quickly.
    """

    groups = BodyConfig, GeneSearchSettings
    derived_keys: tuple[str, ...] = "shape", "input_mean"
    budget_keys = ("genes",)

    def load(self, params: Params, file: Path, options: dict[str, Any]) -> Organism:
        config = config_of(params, BodyConfig, needed=("shape",))
        with located_at(file):
            return Body(config, params.genome)

    def scene(self, organism: Organism, inputs: Inputs | None) -> Scene:
        assert isinstance(organism, Body)
        images = inputs.dataset.test if isinstance(inputs, LabelledImages) else None
        return BodyScene(organism, target_pictures(inputs, organism), images)

    def inherited(self, config: dict[str, Any]) -> dict[str, Any]:
        """The whole config, but without `model_seed` unless the mapping is random."""
        if config.get("mapping") == "random":
            return config
        return {key: value for key, value in config.items() if key != "model_seed"}


class PaintingModel(_BodyModel):
    """Epigenetic Tracking paints one picture."""

    name = "epigenetic"
    derived_keys = *_BodyModel.derived_keys, *_POET_KEYS  # so that users cannot set POET's

    def read(self, settings: Settings, sources: Sources) -> tuple[Settings, Inputs]:
        settings.check_fewer("elites", "population", sources.entries)
        pictures = Pictures.gather(settings, sources)
        return settings.with_values(shape=pictures.targets[0].picture.shape), pictures

    def training(self, task: Task, workers: Workers) -> Training:
        return PaintingTraining(task, workers)


class PoetModel(_BodyModel):
    """POET grows the weights of a classifier or, given a `function`, any array of a `shape`."""

    name = "poet"
    input_keys = ("data",)
    plugins = "function", "shape"

    def read(self, settings: Settings, sources: Sources) -> tuple[Settings, Inputs]:
        settings.check_fewer("elites", "population", sources.entries)
        if function := sources.plugins.get("function"):
            shape = convert("shape", Entry(sources.plugins["shape"]), Shape)
            return settings.with_values(shape=shape, classes=None), UserFunction(function, shape)
        images = LabelledImages.gather(settings, sources)
        pixels = images.dataset.train.pixels
        mean = np.rint(pixels.mean(0)) if settings[GeneSearchSettings].centre else np.zeros(1)
        input_mean = tuple(mean.astype(int).ravel().tolist())
        settings = settings.with_values(
            shape=pixels.shape[1:], classes=images.classes, input_mean=input_mean
        )
        return settings, images

    def training(self, task: Task, workers: Workers) -> Training:
        if isinstance(task.inputs, UserFunction):
            return FunctionTraining(task, workers)
        return ClassifierTraining(task, workers)
