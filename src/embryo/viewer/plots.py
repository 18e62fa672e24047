"""Plots, by Matplotlib."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import replacing
from embryo.formats.run_files import check_output
from embryo.viewer.robustness import Robustness

FLOOR = 1e-12  # a log axis has no 0
_PALE = "#a9b4c2"


def check_name(path: Path) -> Path:
    """Refuse a name that the user gave for a plot, unless a plot may be written there."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("a plot's name must end in .png, .svg or .pdf", path)
    check_output(path)
    return path


@contextlib.contextmanager
def figure_in(path: Path, **options: Any) -> Iterator[Any]:
    """A figure that is saved on leaving."""
    from matplotlib.figure import Figure

    figure = Figure(**options)
    yield figure
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def draw_curve(curve: np.ndarray, evaluations: int, fitness: float, path: Path) -> None:
    """Plot a history's rows, up to the final evaluations and fitness."""
    ending = curve[:, 0].max(initial=0), evaluations, np.nan, fitness
    phases, counts, *series = np.vstack([curve[:: len(curve) // 5000 + 1], ending]).T
    logarithmic = not (np.array(series) < 0).any()
    scores, best = np.clip(series, FLOOR if logarithmic else None, None)
    names = {"xlabel": "evaluations", "ylabel": "fitness (lower is better)"}
    with _plot(path, "log" if logarithmic else "linear", **names) as axes:
        axes.plot(counts, scores, color=_PALE, lw=0.8, label="the stage's own score")
        axes.step(counts, best, where="post", label="best genome, verified")
        if phases.any():
            axes.axvline(counts[phases.argmax()], color="k", ls=":", label="second phase")


def draw_front(front: np.ndarray, best: np.ndarray, goals: list[str], path: Path) -> None:
    """Plot fitnesses (genome, goal): as points for two goals, as lines for more."""
    front, best = front.clip(FLOOR), best.clip(FLOOR)
    if len(best) == 2:
        names = {"xlabel": f"fitness, {goals[0]}", "ylabel": f"fitness, {goals[1]}"}
        with _plot(path, "log", xscale="log", **names) as axes:
            axes.plot(*front.T, "o", color=_PALE, label="the front")
            axes.plot(*best, "o", label="best.params")
    else:
        with _plot(path, "log", xlabel="target", ylabel="fitness", xticks=range(len(best))) as axes:
            axes.plot(front.T, color=_PALE, lw=0.8)[0].set_label("the front")
            axes.plot(best, "o-", label="best.params")


def draw_robustness(sweep: Robustness, path: Path) -> None:
    with figure_in(path, figsize=(8, 5), layout="constrained") as figure:
        grid = figure.subplots(2, 2, sharex="col", sharey="row")
        for (shares, steps), doses in zip(grid.T, (sweep.noise, sweep.wipes), strict=True):
            levels = [dose.level for dose in doses]
            shares.plot(levels, [100 * dose.share for dose in doses], "o-")
            steps.plot(levels, [dose.steps for dose in doses], "o-")
        grid[0, 0].set(ylabel=f"recovered, % of {sweep.trials} trials", ylim=(-4, 104))
        grid[1, 0].set(xlabel="noise σ", xscale="log", ylabel="median steps to settle")
        grid[1, 0].set_ylim(0, 1.1 * grid[1, 0].get_ylim()[1])
        grid[1, 1].set(xlabel="share of the area wiped")


@contextlib.contextmanager
def _plot(path: Path, yscale: str, **properties: Any) -> Iterator[Any]:
    with figure_in(path, figsize=(7, 4)) as figure:
        figure.subplots_adjust(0.15, 0.13, 0.97, 0.9)
        yield (axes := figure.add_subplot(yscale=yscale, **properties))
        low, high = axes.get_ylim()
        if high > 30 * low:  # minor ticks and typeset powers would take most of the time
            axes.minorticks_off()
            axes.yaxis.set_major_formatter("{x:g}")
        figure.legend(loc="upper right", ncols=3, frameon=False)
