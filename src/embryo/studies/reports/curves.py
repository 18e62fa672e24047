"""Convergence curves: the median of a group's best fitness, in a band between the quartiles."""

import textwrap
from typing import Any

import numpy as np

from embryo.studies.reports.groups import Group
from embryo.viewer.plots import FLOOR

MOST_PLOTS, _PER_PLOT = 16, 10


def in_plots(families: list[list[Group]]) -> list[list[Group]]:
    """The groups that have curves, at most as many to a plot as there are colours."""
    drawn = [
        [g for g in family if any(len(run.curve) for run in g.finished)] for family in families
    ]
    return [each[i : i + _PER_PLOT] for each in drawn for i in range(0, len(each), _PER_PLOT)]


def bands(group: Group) -> tuple[np.ndarray, np.ndarray]:
    """Evaluations, and the quartiles there. A run that has ended keeps its last fitness."""
    runs = [(run.curve, run.summary) for run in group.finished if len(run.curve) and run.summary]
    first, last = max(c[0, 0] for c, _ in runs), max(s.evaluations for _, s in runs)
    counts = np.geomspace(max(first, 1), max(last, first, 1), 120)
    fitness = [
        np.where(
            counts >= summary.evaluations - 1e-6,
            summary.fitness,
            curve[np.searchsorted(curve[:, 0], counts + 1e-6) - 1, 1],
        )
        for curve, summary in runs
    ]
    return counts, np.percentile(fitness, [25, 50, 75], 0)


def plot(axes: Any, groups: list[Group]) -> None:
    found = [bands(group) for group in groups]
    logarithmic = all((quartiles >= 0).all() for _, quartiles in found)
    for group, (counts, quartiles) in zip(groups, found, strict=True):
        low, median, high = quartiles.clip(FLOOR if logarithmic else -np.inf)
        label = textwrap.fill(
            f"{group.number}. {group.differences or group.targets}", 30, max_lines=3
        )
        (line,) = axes.plot(counts, median, label=label, marker="o", markevery=[-1], markersize=4)
        axes.fill_between(counts, low, high, color=line.get_color(), alpha=0.2, lw=0)
    axes.set(xlabel="evaluations", ylabel="best fitness")
    for rescale, (low, high) in [
        (axes.set_xscale, axes.dataLim.intervalx),
        (axes.set_yscale, axes.dataLim.intervaly),
    ]:
        rescale("log" if 0 < 30 * low < high else "linear")
    axes.minorticks_off()
    axes.set_title(
        textwrap.shorten(groups[0].targets, 70), loc="left", fontsize=10, parse_math=False
    )
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
