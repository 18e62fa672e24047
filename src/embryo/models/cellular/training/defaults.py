"""The choices that an experiment leaves open: the network, the search and its stages."""

from dataclasses import replace

import msgspec

from embryo.errors import InputError
from embryo.interface.task import Task
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.scaffold import holds_scaffold, why_no_scaffold
from embryo.models.cellular.settings import NETWORK_SIZE, CellularConfig, Plan
from embryo.models.cellular.training import evolution, pareto, structure_search
from embryo.search.cmaes import check_size
from embryo.search.cmaes_settings import CmaesSettings
from embryo.settings import Settings

_ROOMIER_NETWORK = {"states": 4, "hidden": 14}  # 111 weights cannot hold RGB, or three targets
_RESERVOIR_STATES = 16  # fixed random neurons do less each than evolved ones
_STEPS_PER_SIDE = 4  # information must be able to cross a large picture and come back


def resolve(task: Task) -> tuple[Settings, Automaton]:
    """The task's settings with every choice made, and the automaton that they describe."""
    settings = task.settings
    plugins = task.plugins
    is_mlp = settings[CellularConfig].controller == "mlp"
    size_is_open = is_mlp and settings.given.isdisjoint([*NETWORK_SIZE, "initial_x"])
    config = _sized(settings, size_is_open)
    automaton = Automaton.of(config, plugins.get("controller"), plugins.get("monitor"))
    search = _search(settings[Plan], automaton, "fitness" in plugins)
    # A run is as good as its worst picture, but evolution needs the smoother mean.
    usual_combine = "mean" if search in ("cmaes", "pareto") else "worst"
    combine = settings[Plan].combine or usual_combine
    choices = {"search": search, "stages": _stages(task, automaton), "combine": combine}
    settings = settings.with_values(**msgspec.structs.asdict(automaton.config), **choices)
    _check_memory(automaton, settings[Plan], settings[CmaesSettings])
    if size_is_open and "controller" not in plugins:
        settings = replace(settings, left_open=frozenset(NETWORK_SIZE))
    return settings, automaton


def _sized(settings: Settings, size_is_open: bool) -> CellularConfig:
    """The config, with the sizes that the user left open chosen to suit the targets."""
    config = settings[CellularConfig]
    sizes: dict[str, int] = {"states": config.channels}
    if size_is_open and (config.channels == 3 or config.targets > 2):
        sizes = dict(_ROOMIER_NETWORK)
    if config.controller == "esn":
        sizes = {"states": _RESERVOIR_STATES}
    sizes["max_steps"] = max(config.max_steps, _STEPS_PER_SIDE * max(config.width, config.height))
    chosen = {key: size for key, size in sizes.items() if key not in settings.given}
    return msgspec.structs.replace(config, **chosen)


def _search(plan: Plan, automaton: Automaton, custom_fitness: bool) -> str:
    """The value of `search`: the user's, or else the default.

    A search that cannot serve the task is refused, except that `hybrid` falls back to `cmaes`.
    """
    asked = plan.search
    differentiable = automaton.network and not custom_fitness and plan.colour_error == "exact"
    if plan.phases == "simultaneous":
        if automaton.config.grid != "variable" or asked not in (None, "pareto"):
            raise InputError("phases=simultaneous needs grid=variable and search=pareto")
        return "pareto"
    if asked == "gradient" and not differentiable:
        raise InputError(
            "search=gradient cannot see through a custom controller or fitness, or a sampled error"
        )
    if asked == "pareto" and automaton.config.targets < 2:
        raise InputError("search=pareto needs two or more targets, or phases=simultaneous")
    if asked in (None, "hybrid") and not differentiable:
        return "cmaes"
    if asked:
        return asked
    return "cmaes" if plan.stages == "direct" else "hybrid"


def _stages(task: Task, automaton: Automaton) -> str:
    """The value of `stages`: by default the scaffold, unless something rules it out."""
    plan = task.settings[Plan]
    obstacle = why_no_scaffold(automaton)
    if plan.phases == "simultaneous":
        obstacle = "one genome has to grow the grid too"
    if plan.stages == "scaffold" and obstacle:
        raise InputError(f"stages=scaffold does not fit this model: {obstacle}")
    if plan.stages:
        return plan.stages
    initial = next(iter(task.initial.values()), None)
    has_other_weights = initial and not holds_scaffold(automaton, initial.genome)
    if obstacle or has_other_weights or task.settings[CmaesSettings].initial_x:
        return "growing"
    return "scaffold"


def _check_memory(automaton: Automaton, plan: Plan, cmaes: CmaesSettings) -> None:
    """Refuse a search whose populations or covariance would not fit in memory."""
    weights = automaton.controller.size
    if plan.search == "pareto":
        check_size(weights, cmaes.population or pareto.HYPERPARAMETERS.population, CmaesSettings())
    elif plan.search == "cmaes":
        least = evolution.HYPERPARAMETERS.readout_population if plan.stages == "scaffold" else 0
        check_size(weights, max(cmaes.population or 0, least), cmaes)
    if automaton.config.grid == "variable" and plan.phases == "sequential":
        least = structure_search.HYPERPARAMETERS.opening_population
        check_size(weights, max(cmaes.population or 0, least), cmaes)
