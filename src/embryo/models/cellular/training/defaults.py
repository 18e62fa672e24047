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

LARGEST_GROWN_SIDE = 48
"""Above this, the default is the scaffold: the time to learn every weight grows with its cube."""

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
    search = _search(settings[Plan], automaton, is_differentiable(task, automaton))
    # A run is as good as its worst picture, but evolution needs the smoother mean.
    usual_combine = "mean" if search in ("cmaes", "pareto") else "worst"
    combine = settings[Plan].combine or usual_combine
    choices = {"search": search, "stages": _stages(task, automaton, search), "combine": combine}
    settings = settings.with_values(**msgspec.structs.asdict(automaton.config), **choices)
    _check_memory(automaton, settings[Plan], settings[CmaesSettings])
    if size_is_open and "controller" not in plugins:
        settings = replace(settings, left_open=frozenset(NETWORK_SIZE))
    return settings, automaton


def is_differentiable(task: Task, automaton: Automaton) -> bool:
    """Whether gradients can serve the task."""
    plan = task.settings[Plan]
    is_usual_error = "fitness" not in task.plugins and plan.colour_error == "exact"
    return bool(automaton.network and is_usual_error and plan.phases == "sequential")


def scaffold_obstacle(plan: Plan, automaton: Automaton) -> str | None:
    """Why `stages: scaffold` cannot serve, if it cannot."""
    if plan.phases == "simultaneous":
        return "one genome has to grow the grid too"
    if plan.sizes:
        return "its ramps are made for one size, and sizes asks for many"
    return why_no_scaffold(automaton)


def _sized(settings: Settings, size_is_open: bool) -> CellularConfig:
    """The config, with the sizes that the user left open chosen to suit the targets."""
    config = settings[CellularConfig]
    sizes: dict[str, int] = {"states": config.channels}
    if size_is_open and (config.channels == 3 or config.targets > 2):
        sizes = dict(_ROOMIER_NETWORK)
    if config.controller == "esn":
        sizes = {"states": _RESERVOIR_STATES}
    side = max(settings[Plan].sizes or (config.width, config.height))
    sizes["max_steps"] = max(config.max_steps, _STEPS_PER_SIDE * side)
    chosen = {key: size for key, size in sizes.items() if key not in settings.given}
    return msgspec.structs.replace(config, **chosen)


def _search(plan: Plan, automaton: Automaton, differentiable: bool) -> str:
    """The value of `search`: the user's, or else the default.

    A search that cannot serve the task is refused, except that `hybrid` falls back to `cmaes`.
    """
    asked = plan.search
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


def _stages(task: Task, automaton: Automaton, search: str) -> str:
    """The value of `stages`: the user's, or else `growing` wherever that is affordable.

    A warm start keeps the scaffold if its genome holds one, and only then.
    """
    plan = task.settings[Plan]
    obstacle = scaffold_obstacle(plan, automaton)
    if plan.stages == "scaffold" and obstacle:
        raise InputError(f"stages=scaffold does not fit this model: {obstacle}")
    if plan.stages:
        return plan.stages
    if obstacle or task.settings[CmaesSettings].initial_x:
        return "growing"
    if initial := next(iter(task.initial.values()), None):
        return "scaffold" if holds_scaffold(automaton, initial.genome) else "growing"
    is_large = max(automaton.config.width, automaton.config.height) > LARGEST_GROWN_SIDE
    is_evolution = search == "cmaes" or task.has_cmaes_conf
    return "scaffold" if is_large and not is_evolution else "growing"


def _check_memory(automaton: Automaton, plan: Plan, cmaes: CmaesSettings) -> None:
    """Refuse a search whose populations or covariance would not fit in memory."""
    weights = automaton.controller.size
    if plan.search == "pareto":
        check_size(weights, cmaes.population or pareto.HYPERPARAMETERS.population, CmaesSettings())
    elif plan.search == "cmaes":
        least = evolution.HYPERPARAMETERS.readout_population if plan.stages != "direct" else 0
        check_size(weights, max(cmaes.population or 0, least), cmaes)
    if automaton.config.grid == "variable" and plan.phases == "sequential":
        least = structure_search.HYPERPARAMETERS.opening_population
        check_size(weights, max(cmaes.population or 0, least), cmaes)
