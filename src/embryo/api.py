"""The library's functions. Each imports what it needs when it is called, to start quickly."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from embryo.errors import InputError
from embryo.organism import Organism
from embryo.runs.experiment import Experiment, as_list, as_overrides, load_experiment
from embryo.runs.loading import load_organism, scene_of
from embryo.settings.values import Entry
from embryo.viewer.robustness import Robustness
lazy from embryo.fitness import Fitness
lazy from embryo.interface.result import Result
lazy from embryo.models.cellular.development.controller import Controller
lazy from embryo.models.cellular.development.monitor import Monitor
lazy from embryo.models.cellular.result import CellularResult
lazy from embryo.models.epigenetic.result import ClassifierResult, PaintingResult, VectorResult
lazy from embryo.runs.resuming import resumed
lazy from embryo.runs.run import Listener, Run
lazy from embryo.studies.reports.report import Report, make_report
lazy from embryo.studies.study import Study
lazy from embryo.viewer.export import export as export_scene
lazy from embryo.viewer.window import Window

Where = str | os.PathLike[str]
Picture = Where | Image.Image | ArrayLike
Targets = Picture | Sequence[Picture]


@overload
def optimize(
    targets: Targets = (),
    *,
    model: Literal["cellular"] = "cellular",
    experiment: None = None,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    threads: int | None = None,
    **settings: object,
) -> CellularResult: ...


@overload
def optimize(
    targets: Targets = (),
    *,
    model: Literal["epigenetic"],
    experiment: Where | None = None,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    threads: int | None = None,
    **settings: object,
) -> PaintingResult: ...


@overload
def optimize(
    targets: Targets = (),
    *,
    model: Literal["poet"],
    experiment: Where | None = None,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    threads: int | None = None,
    **settings: object,
) -> ClassifierResult: ...


@overload
def optimize(
    targets: Targets = (),
    *,
    model: str | None = None,
    experiment: Where | None = None,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    threads: int | None = None,
    **settings: object,
) -> Result: ...


def optimize(  # type: ignore[misc]  # the overloads leave some keywords to `settings`
    targets: Targets = (),
    *,
    model: str | None = None,
    experiment: Where | None = None,
    config: Where | None = None,
    output: Where | None = None,
    resume: bool = False,
    controller: Controller | str | None = None,
    monitor: Monitor | str | None = None,
    fitness: Fitness | str | None = None,
    progress: Listener | None = None,
    threads: int | None = None,
    keep_generations: bool = False,
    **settings: object,
) -> Result:
    """Find a genome that grows the targets, as `embryo-optim` does.

    Ctrl-C returns the best so far, with `stop == "interrupted"`.

    Args:
        targets: A picture, or a list of pictures of one size. Each is a file, a Pillow image, or
            an array: (height, width) for grey, (height, width, 3) for RGB, or with alpha last.
        model: The model's name. By default the experiment's, or else `cellular`.
        experiment: A folder with an embryo.yaml or embryo.conf, or such a file.
        config: A cmaes.conf.
        output: The run folder. Without it, nothing is written, unless `resume` finds a run.
        resume: Go on with the run in `output`, if there is one. Without `output`, look for the
            run under runs/.
        controller: A `Controller` of your own, or the name of a built-in one.
        monitor: A `Monitor` of your own, or the name of a built-in one.
        fitness: `f(target, picture)`, an error from 0 up that replaces the colour error. Both are
            (height, width) or (height, width, 3). For `poet`, the name of a loss.
        progress: Called with a `Progress` after every generation.
        threads: How many to use. By default, one for each core.
        keep_generations: Also save each generation's best genome.
        **settings: Any key of embryo.yaml, such as `seed` or `time_limit`.

    Returns:
        A `CellularResult`, a `PaintingResult` or a `ClassifierResult`, as the model has it.

    Raises:
        InputError: For bad input. Nothing has been written then.

    Example:
        ```python
        result = embryo.optimize("flag.png", seed=1, time_limit=10, output="runs/first")
        print(result.reproduced, result.targets[0].psnr)
        ```
    """
    given = {"model": model, "controller": controller, "monitor": monitor, "fitness": fitness}
    settings |= {key: value for key, value in given.items() if isinstance(value, str)}
    plugins = {key: value for key, value in given.items() if not isinstance(value, str | None)}
    loaded = load_experiment(
        as_list(targets), _path(experiment), _path(config), as_overrides(settings), plugins
    )
    return _search(loaded, _path(output), resume, progress, threads, keep_generations)


def minimize(
    function: Callable[[np.ndarray], float],
    shape: int | Sequence[int],
    *,
    output: Where | None = None,
    resume: bool = False,
    progress: Listener | None = None,
    **settings: object,
) -> VectorResult:
    """Find an array for which a function is low, with POET.

    The array's numbers start at 0 and stay within ±`scale`. POET sets neighbouring numbers
    together, so it suits problems whose good answers have patches.

    Args:
        function: Takes an array of `shape`, and returns a number. NaN counts as infinite.
        shape: Of the array: one to three lengths.
        output: The run folder. Without it, nothing is written, unless `resume` finds a run.
        resume: As for `optimize`. The run must have had the same function.
        progress: Called with a `Progress` after every generation.
        **settings: Any key of the model `poet`, such as `scale` or `evaluations`.

    Returns:
        The best array as its `vector`, and the function's value there as its `fitness`.

    Raises:
        InputError: For bad settings, or if the function is not finite at an array of zeros.

    Example:
        ```python
        goal = np.eye(2).repeat(20, 0).repeat(20, 1)
        result = embryo.minimize(lambda x: abs(x - goal).mean(), goal.shape, evaluations=500)
        print(result.fitness, result.vector.shape)
        ```
    """
    overrides = as_overrides(settings | {"model": "poet"})
    loaded = load_experiment(overrides=overrides, plugins={"function": function, "shape": shape})
    result = _search(loaded, _path(output), resume, progress, 1, False)
    assert isinstance(result, VectorResult)
    return result


def study(
    targets: Targets = (),
    *,
    output: Where,
    replicates: int = 1,
    sweep: Mapping[str, Sequence[object]] | None = None,
    experiment: Where | None = None,
    config: Where | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    threads: int | None = None,
    **settings: object,
) -> dict[Path, str | None]:
    """Run several seeds of several settings, as `--replicates` and `--sweep` do.

    Runs go to other processes, so a script needs `if __name__ == "__main__":` around this.

    Args:
        targets: As for `optimize`.
        output: The study's folder, which gets a run folder for each run.
        replicates: How many seeds each combination of settings gets, counted up from `seed`.
        sweep: For each setting to vary, its values. Every combination is run.
        experiment: As for `optimize`, or a folder of such folders.
        config: A cmaes.conf.
        resume: Do only what is missing from the study in `output`.
        scheduler: The address of a Dask scheduler. Without it, the runs stay on this machine.
        threads: How many cores to use here; on Dask, how many each run uses.
        **settings: Any key of embryo.yaml, for all runs.

    Returns:
        For each run's folder: why it failed, or None if it did not.

    Raises:
        InputError: For bad input, before any run has begun.

    Example:
        ```python
        embryo.study("flag.png", replicates=2, sweep={"hidden": [4, 8]}, output="runs/sizes")
        ```
    """
    swept = {key: [Entry(value) for value in values] for key, values in (sweep or {}).items()}
    sources = as_list(targets), _path(experiment), _path(config), as_overrides(settings)
    planned = Study(*sources, swept, replicates, Path(output), resume)
    with planned.running(threads, scheduler) as endings:
        return {ending.folder: ending.failure for ending in endings}


def report(
    *folders: Where,
    html: Where | None = None,
    csv: Where | None = None,
    figure: Where | None = None,
) -> Report:
    """Compare the runs under some folders, as `embryo-report` does.

    Args:
        *folders: Where to look for runs, at any depth.
        html: An .html file to write: a page that needs no other file.
        csv: A .csv file to write, with a row for each run.
        figure: A .png, .svg or .pdf file to write, with the convergence curves.

    Returns:
        The runs, and their groups of equal settings.

    Raises:
        InputError: If there is no run, or a file cannot be written.

    Example:
        ```python
        found = embryo.report("runs", html="report.html")
        print(found.groups[0].quartiles("error"))
        ```
    """
    return make_report(list(map(Path, folders)), _path(html), _path(csv), _path(figure))


@overload
def load[Kind: Organism](path: Where, *, kind: type[Kind], **options: object) -> Kind: ...


@overload
def load(path: Where, *, kind: None = None, **options: object) -> Organism: ...


def load(  # type: ignore[misc]  # the overloads leave some keywords to `options`
    path: Where,
    *,
    kind: type[Organism] | None = None,
    width: int | None = None,
    height: int | None = None,
    noise: float | None = None,
    update_rate: float | None = None,
    experiment: Where | None = None,
    structure: Where | None = None,
    controller: Controller | None = None,
    monitor: Monitor | None = None,
) -> Organism:
    """Bring a saved genome to life.

    Args:
        path: A run folder, or a params file.
        kind: The class that you expect, such as `Embryo`. A type checker then knows the result.
        width: Grow an embryo at this width, in place of the one that it was made for.
        height: Grow an embryo at this height, in place of the one that it was made for.
        noise: The σ of the noise in each of an embryo's steps, in place of its run's.
        update_rate: The chance that a cell updates in a step, in place of its run's.
        experiment: The settings for a params file that has no trailer.
        structure: The structure genome of a variable grid. By default, the best.cells.params
            beside best.params.
        controller: The `Controller` of your own that the run had.
        monitor: The `Monitor` of your own that the run had, or another.

    Returns:
        An organism that has taken no step: an `Embryo` for the cellular model, and a `Body` for
        the epigenetic ones.

    Raises:
        InputError: If the files are damaged, or hold another `kind`.

    Example:
        ```python
        flag = embryo.load("runs/flag", kind=embryo.Embryo)
        flag.develop()
        flag.wipe(0, 0, 4, 4)
        ```
    """
    replayed = {"width": width, "height": height, "noise": noise, "update_rate": update_rate}
    options = {"structure": structure, "controller": controller, "monitor": monitor}
    organism = load_organism(Path(path), _path(experiment), **replayed, **options)
    if kind and not isinstance(organism, kind):
        raise InputError(f"this is of model: {organism.model_name}, and no {kind.__name__}", path)
    return organism


def export(
    subject: Organism,
    path: Where,
    *,
    steps: int | None = None,
    noise: float | None = None,
    noise_at: int | None = None,
    scale: int | None = None,
    seed: int = 0,
    strip: Sequence[int] = (),
    outlines: bool | None = None,
) -> None:
    """Develop an organism from where it is, and write what it shows to a file.

    Args:
        subject: An `Embryo`, a `Body` or another model's organism. It is changed.
        path: The file. Its suffix names the format: .png, .gif, .mp4, .svg, .pdf, .pgm, .ppm,
            .npy or .npz.
        steps: How many to take in all. By default, until it has finished.
        noise: The σ of Gaussian noise to add to all its values, once.
        noise_at: The step at which to add it. By default, once it has settled.
        scale: How many of the file's pixels a side stand for one pixel of the organism.
        seed: Of the noise.
        strip: Steps to put side by side in a .png.
        outlines: Whether to mark cells, or stem cells and events.

    Raises:
        InputError: For bad arguments, or if the file cannot be written. An old one is then kept.

    Example:
        ```python
        embryo.export(embryo.load("runs/flag"), "repair.gif", noise=1.0)
        ```
    """
    scene = scene_of(subject)
    scene.outlines = scene.outlines if outlines is None else outlines
    export_scene(
        scene,
        path,
        steps=steps,
        noise=noise,
        noise_at=noise_at,
        scale=scale,
        seed=seed,
        strip=strip,
    )


def show(subject: Organism, title: str = "embryo") -> None:
    """Open a window on an organism, as `embryo-view` does, and return when it is closed.

    Args:
        subject: An `Embryo`, a `Body` or another model's organism. It is changed.
        title: The window's title.

    Raises:
        InputError: If there is no display.

    Example:
        ```python
        embryo.show(embryo.load("runs/flag"))
        ```
    """
    Window(scene_of(subject), title).run()


def robustness(embryo: Organism, trials: int | None = None, seed: int = 0) -> Robustness:
    """Damage a genome's grown forms in many ways, and count how often they recover.

    An organism has recovered when it has settled again on a picture that counts as solved. Its own
    picture from before the damage serves as the target.

    Args:
        embryo: An organism that can be damaged. Only its genome and its settings matter.
        trials: Of each dose, for each target. By default up to 40 in all, and fewer if costly.
        seed: Of the damage.

    Returns:
        The share that recovered from each dose of noise and each size of wipe, and the share that
        grew under each `noise` and each `update_rate`.

    Raises:
        InputError: If its model knows no damage.

    Example:
        ```python
        sweep = embryo.robustness(embryo.load("runs/flag"), trials=2)
        print([dose.share for dose in sweep.noise])
        ```
    """
    return scene_of(embryo).robustness(trials, seed)


def _search(
    experiment: Experiment,
    output: Path | None,
    resume: bool,
    progress: Listener | None,
    threads: int | None,
    keep_generations: bool,
) -> Result:
    if resume:
        experiment, output = resumed(experiment, output)
    run = Run(experiment, threads)
    if output:
        run.open(output, keep_generations, resume)
        if run.recall and run.recall.state_lost:
            run.on_note(run.recall.note)
    return run.search(progress)


def _path(where: Where | None) -> Path | None:
    return Path(where) if where else None
