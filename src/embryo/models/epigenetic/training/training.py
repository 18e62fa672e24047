"""A search for genes, for each of the three goals: a picture, a classifier or a function."""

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
from embryo.models.epigenetic.inputs import Samples, Vector
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.landscapes.classifier import ClassifierLandscape
from embryo.models.epigenetic.landscapes.function import FunctionLandscape
from embryo.models.epigenetic.landscapes.painting import PaintingLandscape
from embryo.models.epigenetic.layout import check_size, count_parameters
from embryo.models.epigenetic.result import ClassifierResult, PaintingResult, VectorResult
from embryo.models.epigenetic.settings import MAX_ACTIVITIES, BodyConfig, GeneSearchSettings
from embryo.models.epigenetic.training import backprop
from embryo.models.epigenetic.training.gene_by_gene import GeneByGene
from embryo.models.epigenetic.training.sections import Sections
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.search.optimiser import Attempt
from embryo.search.tracker import Tracker
from embryo.workers import Workers

_LONGEST_CLOSING = 3.0  # seconds that are kept back from a time limit, to measure the result


class _GeneTraining(Training):
    """A subclass supplies the landscape, and makes the result."""

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        self._config = task.settings[BodyConfig]
        self._search_settings = task.settings[GeneSearchSettings]
        check_size(self._config)
        if task.initial:
            self._check_initial(task.initial)

    @abstractmethod
    def _landscape(self) -> Landscape: ...

    @abstractmethod
    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result: ...

    def header(self) -> list[str]:
        name = self.task.inputs.describe()[0]["name"]
        size = "x".join(map(str, self._config.shape[1::-1]))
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
        # Setting it up and measuring the result each take a few passes over the inputs.
        clock.closing = min(clock.seconds - began, _LONGEST_CLOSING)
        best = phases.run(
            lambda tracker: self._search(landscape, tracker),
            fallback=lambda: landscape.verify(landscape.genes.rows),
        )
        return self._result(best, landscape.grown(best.genome), phases)

    def verify(self, genomes: Genomes) -> Outcome:
        return self._landscape().judge(genomes[BEST].genome)

    def _search(self, landscape: Landscape, tracker: Tracker) -> None:
        if tracker.start:
            with tracker.clock.paused():
                landscape.adopt(tracker.start.genome)
            landscape.score = tracker.start.fitness
        settings = self._search_settings
        kind = GeneByGene if settings.search == "genes" else Sections
        attempt = Attempt(settings.search, landscape, landscape.genes.rows)
        tracker.run(attempt, kind(landscape, settings, tracker))
        raise Finished("stalled")

    def _check_initial(self, initial: Genomes) -> None:
        saved = initial[BEST]
        made_for = config_of(saved, BodyConfig) if saved.config else self._config
        for key in BodyConfig.__struct_fields__:
            was = getattr(made_for, key)
            now = getattr(self._config, key)
            if was != now and key not in ("input_mean", "model_seed"):
                raise InputError(f"initial_genome was made for {key} = {was}, not {now}")
        Body(self._config, saved.genome)  # checks the genes


class PaintingTraining(_GeneTraining):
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
    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, Samples)
        self._dataset = task.inputs.dataset
        self._classes = len(task.inputs.classes)
        neurons = self._classes * (self._config.hidden + self._config.outputs)
        images = len(self._dataset.train.labels)
        if neurons * images > MAX_ACTIVITIES:
            cause = f"{neurons:,} neurons times {images:,} images are over the limit"
            raise InputError(f"{cause} of {MAX_ACTIVITIES:,}; lower hidden or per_class")

    def header(self) -> list[str]:
        config = self._config
        train, test = (len(images.labels) for images in self._dataset)
        weights = count_parameters(config) * self._classes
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
            arguments = self._dataset.train, epochs, phases.tracker.rng
            trained = backprop.train(body.network(), *arguments, lambda: not clock.interrupted)
        if clock.interrupted:
            record = record._replace(stop="interrupted")
            trained = None
        return ClassifierResult(
            best=best, record=record, body=body, dataset=self._dataset, trained=trained
        )


class FunctionTraining(_GeneTraining):
    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, Vector)
        self._function = task.inputs.function

    def identities(self) -> dict[str, str]:
        shape = self._config.shape
        self._function(np.zeros(shape))  # its first call is at the start, as without a folder
        point = self._config.scale * np.random.default_rng(0).uniform(-0.5, 0.5, shape)
        return {"function": identify(self._function, lambda: float(self._function(point.copy())))}

    def _landscape(self) -> Landscape:
        return FunctionLandscape(self._config, self._function, self.workers)

    def _result(self, best: Outcome, body: Body, phases: Phases) -> Result:
        return VectorResult(best=best, record=phases.record(), body=body)
