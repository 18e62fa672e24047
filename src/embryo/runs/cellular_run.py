"""A run of the cellular model."""

import hashlib
from typing import cast

import numpy as np
from msgspec.structs import replace

from embryo.cellular.controller import Controller
from embryo.cellular.monitor import Monitor
from embryo.cellular.problem import Problem
from embryo.cellular.scaffold import misfit
from embryo.cellular.species import Species
from embryo.cellular.structure import JointVerdict, StructureVerdict
from embryo.errors import InputError
from embryo.fitness import Fitness
from embryo.objective import Outcome
from embryo.pixels import as_colours
from embryo.runs.cellular_result import CellularResult, describe_network, scaffold_note
from embryo.runs.experiment import Experiment
from embryo.runs.inputs import Pictures
from embryo.runs.run import Run
from embryo.search.evolution import Evolution
from embryo.search.gradient import Gradient
from embryo.search.hybrid import Hybrid
from embryo.search.pareto import Pareto
from embryo.search.stages import Stages
from embryo.search.structure import Simultaneous, StructureSearch
from embryo.settings import Settings
from embryo.settings.cellular import NETWORK_SIZE, Model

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
            settings.plan, search=search, stages=_stages(settings, species), combine=combine
        )
        given = settings.given.union(NETWORK_SIZE if controller else ())
        settings = replace(settings, model=model, plan=plan, given=given)
        super().__init__(experiment, settings, threads, exacting=model.grid == "variable")
        shape, self._names = (model.channels, species.cells), [target.name for target in targets]
        colours = np.array([np.broadcast_to(as_colours(t.picture), shape) for t in targets])
        sampler = self.tracker.rng if plan.colour_error == "sampled" else None
        self.problem = Problem(
            species, colours, combine, fitness, self.workers, plan.repair, sampler
        )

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
        problem, plan, tracker = self.problem, self.settings.plan, self.tracker
        search, structure, earlier, premise = _SEARCHES[str(plan.search)], None, (0, 0), ""
        if plan.phases == "simultaneous":
            search = Simultaneous
        elif problem.species.model.grid == "variable":
            tracker.begin_phase(_STRUCTURE_SHARE)
            structure = cast(StructureVerdict, self._follow(StructureSearch, problem)[0])
            if self.folder and not tracker.journal.ahead:
                self.folder.save(structure)
            if self.on_phase:
                self.on_phase(structure)
            problem, earlier = (
                problem.on(structure.tiling),
                (tracker.generation, tracker.evaluations),
            )
            premise = hashlib.sha256(structure.tiling.tiles.tobytes()).hexdigest()
        planned = structure is not None and tracker.constructed
        tracker.begin_phase(premise=premise)
        best, stop, front = self._follow(search, problem)
        result = CellularResult(
            **self._books(stop, earlier),
            best=best,
            structure=best.structure if isinstance(best, JointVerdict) else structure,
            names=self._names,
            constructed=tracker.constructed,
            planned=planned,
            sized=self._sizes_network,
            front=front,
        )
        _ = result.targets  # works out the last checks while the threads are there
        return result

    def _follow(self, search: type[Stages], problem: Problem) -> tuple[Outcome, str, list[Outcome]]:
        """The best genome of one phase, the reason for its end, and any Pareto front."""
        stages = search(problem, self.settings, self.tracker)
        best, stop = self._phase(getattr(stages, str(self.settings.plan.stages)))
        best = best or stages.published().verify(problem.species.controller.genome, None)
        return best, stop, stages.front(best) if isinstance(stages, Pareto) else []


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


def _stages(settings: Settings, species: Species) -> str:
    cause, asked = misfit(species), settings.plan.stages
    if settings.plan.phases == "simultaneous":
        cause = "one genome has to grow the grid too"
    if asked == "scaffold" and cause:
        raise InputError(f"stages=scaffold does not fit this model: {cause}")
    return asked or ("growing" if cause or settings.cmaes.initial_x else "scaffold")
