"""The library's ways to start a search."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from embryo.runs.experiment import Experiment, as_list, as_overrides, load_experiment
from embryo.runs.inputs import Vector
from embryo.runs.launch import new_run, resumed
from embryo.runs.run import Listener
from embryo.settings.epigenetic import Shape
from embryo.settings.values import Entry, convert

if TYPE_CHECKING:
    from embryo.cellular.controller import Controller
    from embryo.cellular.monitor import Monitor
    from embryo.fitness import Fitness

Where = str | os.PathLike[str]


def optimize(
    targets: Any = (),
    *,
    experiment: Where | None = None,
    config: Where | None = None,
    output: Where | None = None,
    resume: bool = False,
    controller: "Controller | str | None" = None,
    monitor: "Monitor | str | None" = None,
    fitness: "Fitness | str | None" = None,
    progress: Listener | None = None,
    threads: int | None = None,
    keep_generations: bool = False,
    **settings: Any,
) -> Any:
    """Find a genome that grows the targets, and return the model's kind of `Result`.

        result = optimize("flag.png", seed=1, time_limit=10, output="runs/flag")

    Args:
        targets: a picture file or array, or a list of them.
        experiment: a folder with an embryo.yaml or embryo.conf.
        config: a cmaes.conf.
        output: the run folder. Without it, nothing is written.
        resume: go on with the run in `output`, if there is one.
        controller, monitor: an instance of your own, or the name of a built-in one.
        fitness: `f(target, picture)`, an error from 0 up that replaces the colour error.
        progress: called after every generation.
        keep_generations: also save each generation's best genome.
        settings: any key of embryo.yaml.

    Ctrl-C returns the best so far, with `stop == "interrupted"`. Bad input raises `InputError`.
    """
    plugins = {"controller": controller, "monitor": monitor, "fitness": fitness}
    settings |= {key: plugins.pop(key) for key in list(plugins) if isinstance(plugins[key], str)}
    loaded = load_experiment(
        as_list(targets), _path(experiment), _path(config), as_overrides(settings)
    )
    return _search(loaded, _path(output), resume, progress, threads, keep_generations, **plugins)


def minimize(
    function: Callable[[np.ndarray], float],
    shape: int | Sequence[int],
    *,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    **settings: Any,
) -> Any:
    """Find an array of this shape for which the function is low, with POET.

        result = minimize(lambda x: abs(x - goal).mean(), goal.shape, time_limit=10)
        result.vector, result.fitness

    Its numbers start at 0 and lie within ±`scale`. Events set neighbours together, so this suits
    problems whose good answers have patches. The other arguments are as for `optimize`.
    """
    vector = Vector(function, convert("shape", Entry(shape), Shape))
    loaded = load_experiment(overrides=as_overrides(settings | {"model": "poet"}), vector=vector)
    return _search(loaded, _path(output), resume, progress, 1, False)


def study(
    targets: Any = (),
    *,
    output: Where,
    replicates: int = 1,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    experiment: Where | None = None,
    config: Where | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> dict[Path, str | None]:
    """Run several seeds of several settings. Return each run's folder, and why it failed if so.

        study("flag.png", replicates=8, sweep={"hidden": [4, 8]}, output="runs/sizes")

    Runs go to other processes, so a script needs `if __name__ == "__main__":` around this.
    """
    from embryo.runs.study import Study

    swept = {key: [Entry(value) for value in values] for key, values in (sweep or {}).items()}
    sources = as_list(targets), _path(experiment), _path(config), as_overrides(settings)
    planned = Study(*sources, swept, replicates, Path(output), resume)
    with planned.running(threads, scheduler) as endings:
        return {ending.folder: ending.failure for ending in endings}


def _search(
    experiment: Experiment,
    output: Path | None,
    resume: bool,
    progress: Listener | None,
    threads: int | None,
    keep_generations: bool,
    **plugins: Any,
) -> Any:
    if resume:
        experiment, output = resumed(experiment, output, **plugins)
    run = new_run(experiment, threads, **plugins)
    if output:
        run.open(output, keep_generations, resume)
        if run.state_lost:
            run.on_note(run.notes[-1])
    return run.search(progress)


def _path(where: Where | None) -> Path | None:
    return Path(where) if where else None
