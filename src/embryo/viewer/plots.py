"""Plots of a run's history, its Pareto front and its robustness, drawn by Matplotlib."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import atomic_write
from embryo.formats.run_files import check_output
from embryo.viewer.robustness import Robustness

FLOOR = 1e-12  # the least value that is plotted on a log axis, which has no 0
_PALE = "#a9b4c2"
_DPI = 110
_MOST_POINTS = 5000  # of a history; more take longer to draw than they are worth at this size
# A y axis whose ends differ by more than this factor gets plain labels and no minor ticks. It has
# enough major ticks, and minor ticks and typeset powers of ten would take most of the drawing time.
_WIDE_RANGE = 30


def check_name(path: Path) -> Path:
    """Return `path` if it has a plot's suffix and may be written. Otherwise raise `InputError`."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("a plot's name must end in .png, .svg or .pdf", path)
    check_output(path)
    return path


@contextlib.contextmanager
def saved_figure(path: Path, **options: Any) -> Iterator[Any]:
    """A Matplotlib `Figure` with these options, which is saved to `path` when the block ends."""
    from matplotlib.figure import Figure

    figure = Figure(**options)
    yield figure
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=_DPI)


def draw_curve(curve: np.ndarray, evaluations: int, fitness: float, path: Path) -> None:
    """Plot a run's progress, ending at its final `evaluations` and `fitness`.

    `curve` is (generation, 4): the phase, the evaluations so far, the generation's score, and the
    best fitness so far.
    """
    last_phase = curve[:, 0].max(initial=0)
    last_row = last_phase, evaluations, np.nan, fitness
    stride = len(curve) // _MOST_POINTS + 1
    columns = np.vstack([curve[::stride], last_row]).T
    phases, spent = columns[:2]
    series = columns[2:]
    logarithmic = not (series < 0).any()
    scores, best = series.clip(FLOOR) if logarithmic else series
    scale = "log" if logarithmic else "linear"
    with _plot(path, scale, xlabel="evaluations", ylabel="fitness (lower is better)") as axes:
        axes.plot(spent, scores, color=_PALE, lw=0.8, label="the stage's own score")
        axes.step(spent, best, where="post", label="best genome, verified")
        if phases.any():
            axes.axvline(spent[phases.argmax()], color="k", ls=":", label="second phase")


def draw_front(front: np.ndarray, best: np.ndarray, goals: list[str], path: Path) -> None:
    """Plot the fitnesses of a Pareto front (genome, goal), and those of the best genome (goal,).

    With two goals each genome is a point, and with more it is a line across the goals.
    """
    front = front.clip(FLOOR)
    best = best.clip(FLOOR)
    if len(best) == 2:
        labels = {"xlabel": f"fitness, {goals[0]}", "ylabel": f"fitness, {goals[1]}"}
        with _plot(path, "log", xscale="log", **labels) as axes:
            axes.plot(*front.T, "o", color=_PALE, label="the front")
            axes.plot(*best, "o", label="best.params")
    else:
        with _plot(path, "log", xlabel="target", ylabel="fitness", xticks=range(len(best))) as axes:
            lines = axes.plot(front.T, color=_PALE, lw=0.8)
            lines[0].set_label("the front")
            axes.plot(best, "o-", label="best.params")


def draw_robustness(sweep: Robustness, path: Path) -> None:
    """Plot a column for each kind of damage: the share that recovered, the steps and the error."""
    kinds = {
        "noise σ, once": (sweep.noise, "log"),
        "share of the area wiped": (sweep.wipes, "linear"),
        "noise σ, in every step": (sweep.step_noise, "log"),
        "update rate": (sweep.update_rates, "linear"),
    }
    with saved_figure(path, figsize=(12, 7)) as figure:
        figure.subplots_adjust(left=0.07, bottom=0.08, right=0.98, top=0.97, wspace=0.1)
        axes = figure.subplots(3, len(kinds), sharex="col", sharey="row")
        for column, (name, (doses, scale)) in zip(axes.T, kinds.items(), strict=True):
            levels, shares, steps, errors = np.transpose(doses)
            for plot, series in zip(column, (100 * shares, steps, errors.clip(FLOOR)), strict=True):
                plot.plot(levels, series, "o-")
            column[-1].set(xlabel=name, xscale=scale)
        axes[0, 0].set(ylabel=f"recovered, % of {sweep.trials} trials", ylim=(-4, 104))
        axes[1, 0].set(ylabel="median steps to settle", ylim=(0, 1.1 * axes[1, 0].get_ylim()[1]))
        axes[2, 0].set(ylabel="error (of the intact part, if wiped)", yscale="log")


@contextlib.contextmanager
def _plot(path: Path, yscale: str, **properties: Any) -> Iterator[Any]:
    """The axes of a single plot, which gets a legend and is saved when the block ends."""
    with saved_figure(path, figsize=(7, 4)) as figure:
        figure.subplots_adjust(left=0.15, bottom=0.13, right=0.97, top=0.9)
        axes = figure.add_subplot(yscale=yscale, **properties)
        yield axes
        low, high = axes.get_ylim()
        if high > _WIDE_RANGE * low:
            axes.minorticks_off()
            axes.yaxis.set_major_formatter("{x:g}")
        figure.legend(loc="upper right", ncols=3, frameon=False)
