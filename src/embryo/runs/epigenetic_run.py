"""A run of Epigenetic Tracking or POET."""

from typing import Any, cast

import numpy as np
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
from embryo.runs.genomes import Genomes
from embryo.runs.identities import identify, is_probed
from embryo.runs.inputs import Pictures, Samples, Vector
from embryo.runs.record import BEST
from embryo.runs.result import Result
from embryo.runs.run import Run
from embryo.search.clock import Finished
from embryo.search.genes import GeneByGene
from embryo.search.optimiser import Attempt
from embryo.search.sections import Sections
from embryo.settings.epigenetic import MAX_ACTIVITIES, Anatomy

_LONGEST_CLOSING = 3.0  # seconds


class EpigeneticRun(Run):
    def __init__(self, experiment: Experiment, threads: int | None = None) -> None:
        settings = experiment.settings
        plan = replace(settings.plan, search=settings.plan.search or "genes")
        super().__init__(experiment, replace(settings, plan=plan), threads)
        self._anatomy, self._inputs = cast(Anatomy, settings.model), experiment.inputs
        check_size(self._anatomy)
        if experiment.initial:
            self._check_initial(experiment.initial)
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
        began = self.clock.seconds
        landscape = self._landscape()
        if self.clock.interrupted:  # there is nothing new to save yet
            raise KeyboardInterrupt
        # Setting it up and measuring the result each take a few passes over the inputs.
        self.clock.closing = min(self.clock.seconds - began, _LONGEST_CLOSING)
        best, stop = self._find_genes(landscape)
        self._amend_history(best)
        body = landscape.grown(best.genome)
        fields: dict[str, Any] = self._books(stop) | {"best": best, "body": body}
        if isinstance(inputs, Pictures) and isinstance(landscape, Painting):
            return PaintingResult(**fields, target=inputs.targets[0], limit=landscape.limit)
        if isinstance(inputs, Vector):
            return VectorResult(**fields)
        dataset, trained = cast(Samples, inputs).dataset, None
        if breeding.backprop:
            arguments = dataset.train, breeding.backprop, tracker.rng
            trained = backprop.train(body.network(), *arguments, lambda: not self.clock.interrupted)
        if self.clock.interrupted:
            fields["stop"], trained = "interrupted", None
        return ClassifierResult(**fields, dataset=dataset, trained=trained)

    def _landscape(self) -> Landscape:
        inputs, anatomy = self._inputs, self._anatomy
        if isinstance(inputs, Pictures):
            return Painting(anatomy, inputs.targets[0].picture, self.workers)
        if isinstance(inputs, Vector):
            return Minimum(anatomy, inputs.function, self.workers)
        hinge = self.settings.breeding.fitness == "hinge"
        return Classifier(anatomy, cast(Samples, inputs).dataset.train, hinge, self.workers)

    def _find_genes(self, landscape: Landscape) -> tuple[Outcome, str]:
        tracker = self.tracker
        search = str(self.settings.plan.search)
        kind = GeneByGene if search == "genes" else Sections
        genes = self._genes(self.checkpoint.genomes)
        if len(genes):
            try:
                landscape.adopt(genes)
            except Finished:
                raise KeyboardInterrupt from None
            landscape.score = landscape.score_of(landscape.body)
        start = landscape.verify(genes)
        tracker.begin_phase(start if len(genes) else None, self.checkpoint.spent[0])

        def recipe() -> None:
            tracker.check()
            optimiser = kind(landscape, self.settings.breeding, tracker)
            tracker.run(Attempt(search, landscape, landscape.genes.rows), optimiser)
            raise Finished("stalled")

        best, stop = self._phase(recipe)
        return self._kept(best or start), stop

    def _genes(self, genomes: Genomes) -> np.ndarray:
        return Body(self._anatomy, genomes[BEST].genome if genomes else ()).genes

    def _judge(self, genomes: Genomes) -> Outcome:
        return self._landscape().judge(genomes[BEST].genome)

    def _replaces(self, best: Outcome, earlier: Outcome) -> bool:
        """Genes are added only if they gain, which rounding might hide."""
        extends = np.array_equal(best.genome[: len(earlier.genome)], earlier.genome)
        return extends or super()._replaces(best, earlier)

    def _code(self) -> dict[str, str]:
        inputs = self._inputs
        if not isinstance(inputs, Vector):
            return {}
        inputs.function(np.zeros(inputs.shape))  # where it must work, and errors are clearest
        point = self._anatomy.scale * np.random.default_rng(0).uniform(-0.5, 0.5, inputs.shape)
        return {"function": identify(inputs.function, lambda: float(inputs.function(point.copy())))}

    def _scores_can_tell_code(self) -> bool:
        return is_probed(self.identities.get("function", ""))

    def _check_initial(self, initial: Genomes) -> None:
        made_for = initial[BEST].model if BEST in initial else None
        if BEST not in initial or not isinstance(made_for, Anatomy | None):
            raise InputError("initial_genome is a genome of the cellular model")
        for key in (
            set(Anatomy.__struct_fields__) - {"input_mean", "model_seed"} if made_for else ()
        ):
            was, now = getattr(made_for, key), getattr(self._anatomy, key)
            if was != now:
                raise InputError(f"initial_genome was made for {key} = {was}, not {now}")
        self._genes(initial)
