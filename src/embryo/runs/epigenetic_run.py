"""A run of Epigenetic Tracking or POET."""

from typing import Any, cast

from msgspec.structs import replace

from embryo.epigenetic import backprop
from embryo.epigenetic.body import Body
from embryo.epigenetic.landscapes.base import Landscape
from embryo.epigenetic.landscapes.classifier import Classifier
from embryo.epigenetic.landscapes.function import Minimum
from embryo.epigenetic.landscapes.painting import Painting
from embryo.epigenetic.layout import check_size, count_parameters
from embryo.errors import InputError
from embryo.objective import Outcome
from embryo.runs.epigenetic_result import ClassifierResult, PaintingResult, VectorResult
from embryo.runs.experiment import Experiment
from embryo.runs.inputs import Pictures, Samples, Vector
from embryo.runs.result import Result
from embryo.runs.run import Run
from embryo.search.genes import GeneByGene
from embryo.search.optimiser import Attempt
from embryo.search.sections import Sections
from embryo.search.tracker import Finished
from embryo.settings.epigenetic import MAX_ACTIVITIES, Anatomy


class EpigeneticRun(Run):
    def __init__(self, experiment: Experiment, threads: int | None = None) -> None:
        settings = experiment.settings
        plan = replace(settings.plan, search=settings.plan.search or "genes")
        super().__init__(experiment, replace(settings, plan=plan), threads)
        self._anatomy, self._inputs = cast(Anatomy, settings.model), experiment.inputs
        check_size(self._anatomy)
        if isinstance(inputs := self._inputs, Samples):
            neurons = len(inputs.classes) * (self._anatomy.hidden + self._anatomy.outputs)
            if neurons * (images := len(inputs.dataset.train.labels)) > MAX_ACTIVITIES:
                cause = f"{neurons:,} neurons times {images:,} images are over the limit"
                raise InputError(f"{cause} of {MAX_ACTIVITIES:,}; lower hidden or per_class")

    def header(self) -> list[str]:
        anatomy, inputs, plan = self._anatomy, self._inputs, self.settings.plan
        name, size = inputs.describe()[0]["name"], "x".join(map(str, anatomy.shape[1::-1]))
        lines = [f"model: {anatomy.model}, on {name} ({size})"]
        lines.append(f"search: {plan.search}, stages: freezing, seed: {plan.seed}")
        if isinstance(inputs, Samples):
            train, test = (len(images.labels) for images in inputs.dataset)
            weights = count_parameters(anatomy) * len(inputs.classes)
            lines.append(
                f"{len(inputs.classes)} classes, {train:,} training and {test:,} test images"
            )
            lines.append(
                f"network: {weights:,} weights, {anatomy.activation}, {anatomy.mapping} mapping"
            )
        return lines

    def _search(self) -> Result:
        tracker, inputs, breeding = self.tracker, self._inputs, self.settings.breeding
        best, stop = self._find_genes()
        body = Body(self._anatomy, best.genome)
        body.develop()
        fields: dict[str, Any] = self._books(stop) | {"best": best, "body": body}
        if isinstance(inputs, Pictures):
            return PaintingResult(**fields, target=inputs.targets[0])
        if isinstance(inputs, Vector):
            return VectorResult(**fields)
        dataset, trained = cast(Samples, inputs).dataset, None
        if breeding.backprop:
            arguments = dataset.train, breeding.backprop, tracker.rng
            trained = backprop.train(body.network(), *arguments, lambda: not tracker.interrupted)
        if tracker.interrupted:
            fields["stop"], trained = "interrupted", None
        return ClassifierResult(**fields, dataset=dataset, trained=trained)

    def _landscape(self) -> Landscape:
        inputs, anatomy = self._inputs, self._anatomy
        if isinstance(inputs, Pictures):
            return Painting(anatomy, inputs.targets[0].picture, self.workers)
        if isinstance(inputs, Vector):
            return Minimum(anatomy, inputs.function)
        hinge = self.settings.breeding.fitness == "hinge"
        return Classifier(anatomy, cast(Samples, inputs).dataset.train, hinge, self.workers)

    def _find_genes(self) -> tuple[Outcome, str]:
        tracker, search = self.tracker, str(self.settings.plan.search)
        tracker.begin_phase()
        landscape, kind = self._landscape(), GeneByGene if search == "genes" else Sections

        def recipe() -> None:
            optimiser = kind(landscape, self.settings.breeding, tracker)
            tracker.run(Attempt(search, landscape, landscape.genes.rows), optimiser)
            raise Finished("stalled")

        best, stop = self._phase(recipe)
        return best or landscape.verify(landscape.genes.rows, None), stop
