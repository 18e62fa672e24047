"""A run of the cellular model."""

import contextlib
import hashlib
from dataclasses import replace as replace_fields
from typing import cast

import numpy as np
from msgspec.structs import replace

from embryo.cellular.controller import Controller
from embryo.cellular.monitor import Monitor
from embryo.cellular.problem import Problem
from embryo.cellular.scaffold import holds_scaffold, misfit
from embryo.cellular.shaper import Shaper
from embryo.cellular.species import Species
from embryo.cellular.structure import JointVerdict, StructureVerdict
from embryo.cellular.verdict import Verdict
from embryo.errors import InputError
from embryo.fitness import Fitness
from embryo.formats.cells import cells_text
from embryo.formats.params import Params, params_text
from embryo.objective import Outcome
from embryo.pixels import as_colours
from embryo.runs.cellular_result import (
    CellularResult,
    describe_network,
    scaffold_note,
    target_results,
)
from embryo.runs.experiment import Experiment
from embryo.runs.genomes import Genomes
from embryo.runs.identities import identify, is_probed, name_of
from embryo.runs.inputs import Pictures
from embryo.runs.record import BEST, STRUCTURE, Record
from embryo.runs.run import Run
from embryo.search.clock import Finished
from embryo.search.cmaes import check_size
from embryo.search.evolution import READOUT_POPULATION, Evolution
from embryo.search.gradient import Gradient
from embryo.search.hybrid import Hybrid
from embryo.search.pareto import PARETO_POPULATION, Pareto
from embryo.search.stages import Stages
from embryo.search.structure import STRUCTURE_POPULATION, Simultaneous, StructureSearch
from embryo.search.tracker import Counts, Progress
from embryo.settings import Plan, Settings
from embryo.settings.cellular import NETWORK_SIZE, Cmaes, Model
from embryo.workers import Workers

_SEARCHES: dict[str, type[Stages]] = {
    "cmaes": Evolution,
    "gradient": Gradient,
    "hybrid": Hybrid,
    "pareto": Pareto,
}
_STRUCTURE_SHARE = 0.85  # of a time limit; colouring is quick


class CellularRun(Run):
    def __init__(
        self,
        experiment: Experiment,
        threads: int | None = None,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
        fitness: Fitness | None = None,
    ) -> None:
        settings, targets = experiment.settings, cast(Pictures, experiment.inputs).targets
        species = Species.of(_sized(settings), controller, monitor)
        model, search = species.model, _search(settings, species, fitness)
        # A run is as good as its worst picture, but evolution needs the smoother mean.
        combine = settings.plan.combine or ("mean" if search in ("cmaes", "pareto") else "worst")
        plan = replace(
            settings.plan, search=search, stages=_stages(experiment, species), combine=combine
        )
        _check_memory(species, plan, settings.cmaes)
        given = settings.given.union(NETWORK_SIZE if controller else ())
        settings = replace(settings, model=model, plan=plan, given=given)
        super().__init__(experiment, settings, threads)
        shape, self._names = (model.channels, species.cells), [target.name for target in targets]
        colours = np.array([np.broadcast_to(as_colours(t.picture), shape) for t in targets])
        sampler = self.tracker.rng if plan.colour_error == "sampled" else None
        self.problem = Problem(
            species, colours, combine, fitness, self.workers, plan.repair, sampler
        )
        if experiment.initial:
            self._check_initial(experiment.initial)

    @property
    def _sizes_network(self) -> bool:
        """Whether the search will try networks of several sizes."""
        descends = self.settings.plan.search in ("gradient", "hybrid")
        return descends and self.settings.size_is_open and self.settings.plan.stages != "direct"

    def header(self) -> list[str]:
        species, plan = self.problem.species, self.settings.plan
        model, kind = species.model, "grey" if species.model.channels == 1 else "RGB"
        size = f"{model.width}x{model.height}, {kind}, {model.grid} grid"
        network = (
            "the smallest that does the job" if self._sizes_network else describe_network(species)
        )
        return [
            f"targets: {', '.join(self._names)} ({size})",
            f"search: {plan.search}, stages: {plan.stages}, seed: {plan.seed}",
            f"network: {network}",
            *(scaffold_note("are") if plan.stages == "scaffold" else []),
        ]

    def _search(self) -> CellularResult:
        problem = self.problem
        plan = self.settings.plan
        start = self._start()
        yardstick = None
        if problem.species.model.grid == "variable":
            with contextlib.suppress(Finished):
                yardstick = problem.quadtree_error
        search = _SEARCHES[str(plan.search)]
        earlier = Counts()
        spent = self.checkpoint.spent[0]
        premise = ""
        if plan.phases == "simultaneous":
            search = Simultaneous
        elif problem.species.model.grid == "variable":
            structure = self._find_structure(start)
            start = start if isinstance(start, Verdict) else None
            problem = problem.on(structure.tiling, structure)
            earlier = Counts(self.tracker.generation, self.tracker.evaluations)
            spent = self.checkpoint.spent[1] if start else Counts()
            premise = hashlib.sha256(structure.tiling.tiles.tobytes()).hexdigest()
        # A resumed search that is interrupted early knows less than its folder does.
        behind = self.tracker.catching_up
        self.tracker.begin_phase(start, spent, premise=premise)
        self.tracker.catching_up |= behind
        stages = search(problem, self.settings, self.tracker)
        found, stop = self._follow(stages)
        best = self._kept(found)
        self._amend_history(best)
        if best is not found and stop in ("reproduced", "grid_limit"):
            stop = best.success or "stalled"
        verdict = best.colour if isinstance(best, JointVerdict) else best
        assert isinstance(verdict, Verdict)
        with self.clock.verifying():
            targets = target_results(verdict, self._names)
        return CellularResult(
            front=stages.front(best) if isinstance(stages, Pareto) else [],
            **self._books(stop, earlier),
            best=best,
            verdict=verdict,
            targets=targets,
            quadtree_error=yardstick,
            sized=self._sizes_network,
            kept_earlier_grid=verdict.problem.structure is not problem.structure
            and bool(problem.structure)
            and not np.array_equal(verdict.problem.attainable, problem.attainable),
        )

    def _start(self) -> Outcome | None:
        genomes = self.checkpoint.genomes
        if genomes is self._saved_genomes:
            return self._earlier
        try:
            return self._judge(genomes) if genomes else None
        except Finished:
            raise KeyboardInterrupt from None

    def _find_structure(self, start: Outcome | None) -> StructureVerdict:
        """A colour genome that the run goes on from keeps its grid."""
        tracker = self.tracker
        if isinstance(start, Verdict):
            tracker.begin_phase(None, self.checkpoint.spent[0])
            structure = start.problem.structure
        else:
            tracker.begin_phase(start, self.checkpoint.spent[0], _STRUCTURE_SHARE)
            structure = self._follow(StructureSearch(self.problem, self.settings, tracker))[0]
            if isinstance(self._earlier, StructureVerdict):
                structure = self._kept(structure)
            self._amend_history(structure)
            if self.folder and not tracker.catching_up:
                self._save(self._kept(structure))
        assert isinstance(structure, StructureVerdict)
        if self.on_phase:
            self.on_phase(structure)
        return structure

    def _follow(self, stages: Stages) -> tuple[Outcome, str]:
        """The best genome of one phase, and the reason for its end."""
        best, stop = self._phase(stages.search)
        if not best:  # no genome was verified in time; one of zeros settles at once
            blank = replace_fields(stages.problem, workers=Workers(), memo={})
            objective = type(stages)(blank, self.settings, self.tracker).published()
            best = objective.verify(blank.species.controller.genome)
        return best, stop

    def _judge(self, genomes: Genomes) -> Outcome:
        problem = self.problem
        best: Outcome
        if self.settings.plan.phases == "simultaneous":
            shaper = Shaper(problem.species, workers=self.workers)
            best = JointVerdict(problem, genomes[BEST].genome, shaper)
            best.provenance = best.structure.provenance = genomes[BEST].provenance or "evolved"
            return best
        if problem.species.model.grid == "variable":
            if STRUCTURE not in genomes:
                raise InputError(f"a variable grid needs the {STRUCTURE} beside its {BEST}")
            saved = genomes[STRUCTURE]
            sized = self._fitting(problem, saved._replace(genome=saved.genome[1:]))
            shaper = Shaper(sized.species, workers=self.workers)
            best = StructureVerdict(sized, saved.genome[1:], shaper)
            best.provenance = saved.provenance or "evolved"
            problem = problem.on(best.tiling, best)
        if colour := genomes.get(BEST):
            best = Verdict(self._fitting(problem, colour), colour.genome)
            scaffold = holds_scaffold(best.problem.species, colour.genome)
            best.provenance = colour.provenance or ("constructed" if scaffold else "learnt")
        return best

    def _fitting(self, problem: Problem, saved: Params) -> Problem:
        """The problem with the network that a saved genome has, which a search may have chosen."""
        model = saved.model
        if (
            isinstance(model, Model)
            and model.controller == problem.species.model.controller == "mlp"
        ):
            problem = problem.with_network(model.states, model.chemicals, model.hidden)
        problem.species.controller.with_genome(saved.genome)  # checks its length
        return problem

    def _check_initial(self, initial: Genomes) -> None:
        name, saved = next(iter(initial.items()))
        species = self.problem.species
        if not isinstance(saved.model, Model | None):
            raise InputError("initial_genome is not a genome of the cellular model")
        needed = {BEST} if self.settings.plan.phases == "simultaneous" else set()
        if species.model.grid == "variable" and not needed:
            needed = {STRUCTURE}
        for missing in (needed or {BEST}) - initial.keys():
            raise InputError(f"with grid={species.model.grid}, initial_genome needs a {missing}")
        weights = len(saved.genome) - (name == STRUCTURE)  # which is led by its steps
        keys = "controller", *NETWORK_SIZE
        same = not saved.model or all(
            getattr(saved.model, k) == getattr(species.model, k) for k in keys
        )
        if weights != species.controller.size or not same:
            network = describe_network(species)
            raise InputError(
                f"initial_genome has {weights:,} weights, and does not fit this network: {network}"
            )

    def _files(self, best: Outcome, run: str) -> dict[str, str]:
        grid: Outcome | None = best
        if isinstance(best, JointVerdict):
            grid = best.structure
        elif isinstance(best, Verdict):
            grid = best.problem.structure
        files = {}
        if isinstance(grid, StructureVerdict):
            numbers = np.array([grid.steps, *grid.genome.tolist()], object)
            provenance = best.provenance if isinstance(best, JointVerdict) else grid.provenance
            params = Params(numbers, grid.model, run, provenance, grid.fitness)
            files = {
                STRUCTURE: params_text(params),
                "cells.params": cells_text(grid.tiling.tiles, run),
            }
        return files if best is grid else files | super()._files(best, run)

    def _generation_file(self, progress: Progress, run: str) -> tuple[str, Params]:
        if not isinstance(progress.best, StructureVerdict):
            return super()._generation_file(progress, run)
        numbers = np.array([progress.best.steps, *progress.genome.tolist()], object)
        return STRUCTURE, Params(numbers, progress.model, run)

    def _replaces(self, best: Outcome, earlier: Outcome) -> bool:
        """An earlier grid stays until the new one has colours that are no worse."""
        if type(best) is not type(earlier):
            return isinstance(earlier, StructureVerdict)
        return super()._replaces(best, earlier)

    def _code(self) -> dict[str, str]:
        problem = self.problem
        species = problem.species
        plugins = {"controller": species.controller, "monitor": species.monitor}
        code = {
            key: name_of(plugins[key]) for key in plugins if getattr(species.model, key) == "custom"
        }
        if problem.custom_error:
            pictures = np.random.default_rng(0).random((1, *problem.targets.shape))
            code["fitness"] = identify(
                problem.custom_error, lambda: float(problem.errors(pictures).sum())
            )
        return code

    def _scores_can_tell_code(self) -> bool:
        assert self.folder
        noisy = self.problem.custom_error and not is_probed(self.identities["fitness"])
        unknown = Record(self.folder.path).identities is None
        return not noisy and (unknown or bool(self.identities.keys() - {"initial_genome"}))


def _sized(settings: Settings) -> Model:
    """The model, with the sizes that the user left open chosen to suit the targets."""
    model = cast(Model, settings.model)
    sizes: dict[str, int] = {"states": model.channels}
    if settings.size_is_open and (model.channels == 3 or model.targets > 2):
        sizes = {"states": 4, "hidden": 14}
    if model.controller == "esn":
        sizes = {"states": 16}
    sizes["max_steps"] = max(model.max_steps, 4 * max(model.width, model.height))
    return replace(model, **{key: n for key, n in sizes.items() if key not in settings.given})


def _search(settings: Settings, species: Species, fitness: Fitness | None) -> str:
    plan, asked = settings.plan, settings.plan.search
    differentiable = species.network and not fitness and plan.colour_error == "exact"
    if plan.phases == "simultaneous":
        if species.model.grid != "variable" or asked not in (None, "pareto"):
            raise InputError("phases=simultaneous needs grid=variable and search=pareto")
        return "pareto"
    if asked == "gradient" and not differentiable:
        raise InputError(
            "search=gradient cannot see through a custom controller or fitness, or a sampled error"
        )
    if asked == "pareto" and species.model.targets < 2:
        raise InputError("search=pareto needs two or more targets, or phases=simultaneous")
    if asked in (None, "hybrid") and not differentiable:
        return "cmaes"
    return asked or ("cmaes" if plan.stages == "direct" else "hybrid")


def _stages(experiment: Experiment, species: Species) -> str:
    settings = experiment.settings
    initial = next(iter(experiment.initial.values()), None)
    unaided = initial and not holds_scaffold(species, initial.genome)
    cause, asked = misfit(species), settings.plan.stages
    if settings.plan.phases == "simultaneous":
        cause = "one genome has to grow the grid too"
    if asked == "scaffold" and cause:
        raise InputError(f"stages=scaffold does not fit this model: {cause}")
    return asked or ("growing" if cause or unaided or settings.cmaes.initial_x else "scaffold")


def _check_memory(species: Species, plan: Plan, cmaes: Cmaes) -> None:
    """Of the populations that the search will have."""
    weights = species.controller.size
    if plan.search == "pareto":
        check_size(weights, cmaes.population or PARETO_POPULATION, Cmaes())
    elif plan.search == "cmaes":
        least = READOUT_POPULATION if plan.stages == "scaffold" else 0
        check_size(weights, max(cmaes.population or 0, least), cmaes)
    if species.model.grid == "variable" and plan.phases == "sequential":
        check_size(weights, max(cmaes.population or 0, STRUCTURE_POPULATION), cmaes)
