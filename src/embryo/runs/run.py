"""One run of a search, for the command and the library alike."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from embryo.cellular.controller import Controller
from embryo.cellular.fitness import Fitness
from embryo.cellular.monitor import Monitor
from embryo.cellular.problem import Problem
from embryo.cellular.scaffold import misfit
from embryo.cellular.species import Species
from embryo.errors import InputError
from embryo.runs.experiment import Experiment, load_experiment
from embryo.runs.folder import RunFolder, new_folder
from embryo.runs.publish import publish
from embryo.runs.result import Result, target_results
from embryo.search.evolution import Evolution
from embryo.search.gradient import Gradient
from embryo.search.hybrid import Hybrid
from embryo.search.pareto import Pareto
from embryo.search.stages import Stages
from embryo.search.tracker import Finished, Progress, Tracker
from embryo.settings import NETWORK_SIZE, Entry, Model, Settings, Threads, convert
from embryo.workers import Workers, available_cores, carry_on

Listener = Callable[[Progress], None]
_SEARCHES: dict[str, type[Stages]] = {
    "cmaes": Evolution,
    "gradient": Gradient,
    "hybrid": Hybrid,
    "pareto": Pareto,
}
Where = str | os.PathLike[str]


class Run:
    """Makes the choices that an experiment leaves open. Nothing is written until `open`."""

    def __init__(
        self,
        experiment: Experiment,
        threads: int | None = None,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
        fitness: Fitness | None = None,
    ) -> None:
        settings = experiment.settings
        species = Species.of(_sized(settings), controller, monitor)
        plan = replace(
            settings.plan,
            search=_search(settings, species, fitness),
            stages=_stages(settings, species),
        )
        # A run is as good as its worst picture, but evolution needs the smoother mean.
        combine = plan.combine or ("mean" if plan.search in ("cmaes", "pareto") else "worst")
        plan = replace(plan, combine=combine)
        self.experiment = experiment
        given = settings.given.union(NETWORK_SIZE if controller else ())
        self.settings = replace(settings, model=species.model, plan=plan, given=given)
        count = (
            available_cores() if threads is None else convert("threads", Entry(threads), Threads)
        )
        workers = Workers(count)
        self.problem = Problem(species, experiment.colours, combine, fitness, workers, plan.repair)
        self.tracker = Tracker(plan)
        self.folder: RunFolder | None = None
        self.rescued: Path | None = None  # where params files that belonged to no run were saved
        self._publish_to: Path | None = None

    @property
    def sizes_network(self) -> bool:
        """Whether the search will try networks of several sizes."""
        descends = self.settings.plan.search in ("gradient", "hybrid")
        return descends and self.settings.size_is_open and self.settings.plan.stages != "direct"

    def open(self, output: Path | None, keep_generations: bool = False) -> Path:
        """Claim `output`, or else a new folder under the experiment's `runs`."""
        parent = (self.experiment.folder or Path()) / "runs"
        try:
            path = output or new_folder(parent)
            self.folder = RunFolder(path, self.experiment, self.settings, keep_generations)
        except OSError as error:
            raise InputError(f"cannot write: {error.strerror}", output or parent) from None
        self._publish_to = None if output else self.experiment.folder
        return path

    def search(self, listener: Listener | None = None) -> Result:
        tracker, workers, folder = self.tracker, self.problem.workers, self.folder
        plan = self.settings.plan
        assert plan.seed is not None
        rng = np.random.default_rng([abs(plan.seed), plan.seed < 0])
        stages = _SEARCHES[str(plan.search)](self.problem, self.settings, tracker, rng)
        tracker.listeners = [hear for hear in (folder and folder.record, listener) if hear]
        try:
            with threadpool_limits(1):
                stop = self._search_until_finished(stages)
                best = tracker.wind_up(self.problem)
                front = stages.front(best) if isinstance(stages, Pareto) else []
                targets = target_results(best, [target.name for target in self.experiment.targets])
        finally:
            workers.close()
        result = Result(
            best,
            self.settings.plan,
            targets,
            tracker.generation,
            tracker.evaluations,
            tracker.seconds,
            stop,
            folder.path if folder else None,
            tracker.constructed,
            front,
        )
        if folder:
            folder.finish(result)
            if self._publish_to and stop != "interrupted":
                self.rescued = publish(folder.path, self._publish_to)
        return result

    def _search_until_finished(self, stages: Stages) -> str:
        plan, workers = self.settings.plan, self.problem.workers
        workers.before_job = self.tracker.check_clock
        try:
            getattr(stages, str(plan.stages))()
        except Finished as finished:
            return str(finished)
        except KeyboardInterrupt:
            return "interrupted"
        finally:
            workers.before_job = carry_on
        raise AssertionError("stages end by raising Finished")


def optimize(
    targets: Any = (),
    *,
    experiment: Where | None = None,
    config: Where | None = None,
    output: Where | None = None,
    controller: Controller | str | None = None,
    monitor: Monitor | str | None = None,
    fitness: Fitness | None = None,
    progress: Listener | None = None,
    threads: int | None = None,
    keep_generations: bool = False,
    **settings: Any,
) -> Result:
    """Find a genome that grows the targets.

        result = optimize("flag.png", seed=1, time_limit=10, output="runs/flag")

    Args:
        targets: a picture file or array, or a list of them.
        experiment: a folder with an embryo.yaml or embryo.conf.
        config: a cmaes.conf.
        output: the run folder. Without it, nothing is written.
        controller, monitor: an instance of your own, or the name of a built-in one.
        fitness: `f(target, picture)`, an error from 0 up that replaces the colour error.
        progress: called after every generation.
        keep_generations: also save each generation's best genome.
        settings: any key of embryo.yaml.

    Ctrl-C returns the best so far, with `stop == "interrupted"`. Bad input raises `InputError`.
    """
    if isinstance(controller, str):
        settings["controller"], controller = controller, None
    if isinstance(monitor, str):
        settings["monitor"], monitor = monitor, None
    loaded = load_experiment(
        targets if isinstance(targets, list | tuple) else [targets],
        Path(experiment) if experiment else None,
        Path(config) if config else None,
        {key: Entry(value) for key, value in settings.items()},
    )
    run = Run(loaded, threads, controller, monitor, fitness)
    if output:
        run.open(Path(output), keep_generations)
    return run.search(progress)


def _sized(settings: Settings) -> Model:
    """The model, with the sizes that the user left open chosen to suit the targets."""
    model = settings.model
    sizes: dict[str, int] = {"states": model.channels}
    if settings.size_is_open and (model.channels == 3 or model.targets > 2):
        sizes = {"states": 4, "hidden": 14}
    if model.controller == "esn":
        sizes = {"states": 16}
    sizes["max_steps"] = max(model.max_steps, 4 * max(model.width, model.height))
    return replace(model, **{key: n for key, n in sizes.items() if key not in settings.given})


def _search(settings: Settings, species: Species, fitness: Fitness | None) -> str:
    asked, differentiable = settings.plan.search, species.network and not fitness
    if asked == "gradient" and not differentiable:
        raise InputError("search=gradient cannot see through a custom controller or fitness")
    if asked == "pareto" and species.model.targets < 2:
        raise InputError("search=pareto needs two or more targets")
    if asked in (None, "hybrid") and not differentiable:
        return "cmaes"
    return asked or ("cmaes" if settings.plan.stages == "direct" else "hybrid")


def _stages(settings: Settings, species: Species) -> str:
    cause, asked = misfit(species), settings.plan.stages
    if asked == "scaffold" and cause:
        raise InputError(f"stages=scaffold does not fit this model: {cause}")
    return asked or ("growing" if cause or settings.cmaes.initial_x else "scaffold")
