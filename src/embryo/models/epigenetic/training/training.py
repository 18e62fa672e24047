"""A whole search for genes, from a task to its result.

There is a class for each goal: a picture, a classifier or a function. Each makes its landscape,
and either of the two searches then works on that.
"""

from abc import abstractmethod

import numpy as np

from embryo.errors import InputError
from embryo.formats.params import BEST, Genomes
from embryo.interface.identities import identify
from embryo.interface.inputs import Pictures
from embryo.interface.model import config_of
from embryo.interface.phases import Phases
from embryo.interface.result import Result
from embryo.interface.task import Task
from embryo.interface.training import Training
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.inputs import LabelledImages, UserFunction
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.landscapes.classifier import ClassifierLandscape
from embryo.models.epigenetic.landscapes.function import FunctionLandscape
from embryo.models.epigenetic.landscapes.painting import PaintingLandscape
from embryo.models.epigenetic.layout import check_size, count_parameters
from embryo.models.epigenetic.result import ClassifierResult, PaintingResult, VectorResult
from embryo.models.epigenetic.settings import MAX_ACTIVATIONS, BodyConfig, GeneSearchSettings
from embryo.models.epigenetic.training import backprop
from embryo.models.epigenetic.training.gene_by_gene import GeneByGene
from embryo.models.epigenetic.training.sections import Sections
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.search.optimiser import Attempt
from embryo.search.tracker import Tracker
from embryo.workers import Workers

_LONGEST_CLOSING = 3.0  # the most seconds that are kept back from a time limit, for the result


class _GeneTraining(Training):
    """What the three goals share. A subclass supplies the landscape, and makes the result."""

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        self._config = task.settings[BodyConfig]
        self._search_settings = task.settings[GeneSearchSettings]
        check_size(self._config)
        if task.initial:
            self._check_initial(task.initial)

    @abstractmethod
    def _landscape(self) -> Landscape:
        """A new landscape, with no genes frozen."""

    @abstractmethod
    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result:
        """The result for the best genome, which has grown this body."""

    def header(self) -> list[str]:
        name = self.task.inputs.describe()[0]["name"]
        size = "x".join(map(str, reversed(self._config.shape[:2])))
        search = self._search_settings.search
        return [
            f"model: {self.settings.model}, on {name} ({size})",
            f"search: {search}, stages: freezing, seed: {self.settings.get('seed')}",
        ]

    def train(self, phases: Phases) -> Result:
        clock = phases.tracker.clock
        began = clock.seconds
        landscape = self._landscape()
        if clock.interrupted:  # there is nothing new to save yet
            raise KeyboardInterrupt
        # Keep back time to measure the result. That takes about as long as building the landscape
        # did: a few passes over the inputs.
        clock.closing_seconds = min(clock.seconds - began, _LONGEST_CLOSING)
        best = phases.run(
            lambda tracker: self._search(landscape, tracker),
            fallback=lambda: landscape.verify(landscape.genes.rows),
        )
        return self._result(best, landscape.final_body(best.genome), phases)

    def verify(self, genomes: Genomes) -> Outcome:
        return self._landscape().verify_from_scratch(genomes[BEST].genome)

    def _search(self, landscape: Landscape, tracker: Tracker) -> None:
        """Search on from the initial genome, if any. This always ends by raising `Finished`."""
        if tracker.start:
            with tracker.clock.paused():
                landscape.freeze_genome(tracker.start.genome, tracker.start.fitness)
        settings = self._search_settings
        optimiser_class = GeneByGene if settings.search == "genes" else Sections
        attempt = Attempt(settings.search, landscape, landscape.genes.rows)
        tracker.run(attempt, optimiser_class(landscape, settings, tracker))
        raise Finished("stalled")

    def _check_initial(self, initial: Genomes) -> None:
        """Refuse an initial genome that is damaged, or was made for another body.

        Only `input_mean` and `model_seed` may differ.
        """
        saved = initial[BEST]
        made_for = config_of(saved, BodyConfig) if saved.config else self._config
        for key in BodyConfig.__struct_fields__:
            was = getattr(made_for, key)
            now = getattr(self._config, key)
            if was != now and key not in ("input_mean", "model_seed"):
                raise InputError(f"initial_genome was made for {key} = {was}, not {now}")
        Body(self._config, saved.genome)  # checks the genes


class PaintingTraining(_GeneTraining):
    """Searches for genes that paint a picture."""

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, Pictures)
        self._target = task.inputs.targets[0]

    def _landscape(self) -> Landscape:
        return PaintingLandscape(self._config, self._target.picture, self.workers)

    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result:
        return PaintingResult(
            best=best,
            record=phases.record(),
            body=body,
            target=self._target,
            picture=body.picture(),
            steps=body.stages,
        )


class ClassifierTraining(_GeneTraining):
    """Searches for genes that grow a classifier, and then trains a copy if `backprop` asks."""

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, LabelledImages)
        self._dataset = task.inputs.dataset
        self._classes = len(task.inputs.classes)
        neurons = self._classes * (self._config.hidden + self._config.outputs)
        images = len(self._dataset.train.labels)
        if neurons * images > MAX_ACTIVATIONS:
            cause = f"{neurons:,} neurons times {images:,} images are over the limit"
            raise InputError(f"{cause} of {MAX_ACTIVATIONS:,}; lower hidden or per_class")

    def header(self) -> list[str]:
        config = self._config
        train = len(self._dataset.train.labels)
        test = len(self._dataset.test.labels)
        weights = count_parameters(config)
        return [
            *super().header(),
            f"{self._classes} classes, {train:,} training and {test:,} test images",
            f"network: {weights:,} weights, {config.activation}, {config.mapping} mapping",
        ]

    def _landscape(self) -> Landscape:
        hinge = self._search_settings.fitness == "hinge"
        return ClassifierLandscape(self._config, self._dataset.train, hinge, self.workers)

    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result:
        record = phases.record()
        clock = phases.tracker.clock
        trained = None
        if epochs := self._search_settings.backprop:
            trained = backprop.train(
                body.network(),
                self._dataset.train,
                epochs,
                phases.tracker.rng,
                interrupted=lambda: bool(clock.interrupted),
            )
        if clock.interrupted:
            record = record._replace(stop="interrupted")
            trained = None
        return ClassifierResult(
            best=best, record=record, body=body, dataset=self._dataset, trained=trained
        )


class FunctionTraining(_GeneTraining):
    """Searches for genes that grow an array for which the user's function is low."""

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, UserFunction)
        self._function = task.inputs.function

    def identities(self) -> dict[str, str]:
        """Identify the function, also by its value at a fixed input, to notice if it changes."""
        shape = self._config.shape
        self._function(np.zeros(shape))  # its first call gets zeros, with or without a run folder
        point = self._config.scale * np.random.default_rng(0).uniform(-0.5, 0.5, shape)
        return {"function": identify(self._function, lambda: float(self._function(point.copy())))}

    def _landscape(self) -> Landscape:
        return FunctionLandscape(self._config, self._function, self.workers)

    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result:
        return VectorResult(best=best, record=phases.record(), body=body)
