"""Plots of a run's history, its Pareto front and its robustness, drawn by Matplotlib."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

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
    """Plot a row for each kind of damage: the share that recovered, and then what it cost."""
    steps = "steps", "median steps to settle"
    grown_error = "error", "median error"
    intact_error = "error", "largest error of the intact part"
    rows = [
        ("noise σ, once", "log", sweep.noise, [steps]),
        ("share of the area wiped", "linear", sweep.wipes, [steps, intact_error]),
        ("noise σ, in every step", "log", sweep.step_noise, [grown_error]),
        ("update rate", "linear", sweep.update_rates, [grown_error]),
    ]
    with saved_figure(path, figsize=(11, 10)) as figure:
        margins = {"left": 0.07, "bottom": 0.06, "right": 0.98, "top": 0.96}
        grid = figure.add_gridspec(len(rows), 3, wspace=0.25, hspace=0.6, **margins)
        for row, (name, scale, doses, costs) in enumerate(rows):
            levels = [dose.level for dose in doses]
            recovered = "share", f"share that recovered, of {sweep.trials} trials"
            for column, (field, title) in enumerate([recovered, *costs]):
                values = np.array([getattr(dose, field) for dose in doses])
                axes = figure.add_subplot(grid[row, column], xlabel=name, xscale=scale)
                axes.set_title(title, fontsize="medium")
                axes.plot(levels, values.clip(FLOOR), "o-")
                if field == "error":
                    axes.set(yscale="log", ylim=(FLOOR / 10, 10))
                else:
                    axes.set_ylim(0, 1.05 * np.nanmax([1, *values]))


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
