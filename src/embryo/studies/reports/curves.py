"""Convergence curves: the median of a group's best fitness, in a band between the quartiles."""

import textwrap
from typing import Any

import numpy as np

from embryo.studies.reports.groups import Group
from embryo.viewer.plots import FLOOR

MOST_PLOTS = 16  # more would make a report slow to draw, and too long to read
_GROUPS_PER_PLOT = 10  # Matplotlib's colours repeat after so many
_SAMPLES = 120  # along a curve: enough to look smooth, and few enough for a small page
_ROUNDING = 1e-6  # evaluations are whole numbers, which `geomspace` may just miss
_LOG_SCALE_RATIO = 30  # an axis is logarithmic if it spans more; less would get few labels
_LABEL_WIDTH = 30  # characters that fit in the legend
_TITLE_WIDTH = 70  # characters that fit above a plot


def in_plots(families: list[list[Group]]) -> list[list[Group]]:
    """The groups of each plot. A family has its own plots, and groups without curves have none."""
    plots = []
    for family in families:
        drawn = [group for group in family if any(len(run.curve) for run in group.finished)]
        for first in range(0, len(drawn), _GROUPS_PER_PLOT):
            plots.append(drawn[first : first + _GROUPS_PER_PLOT])
    return plots


def bands(group: Group) -> tuple[np.ndarray, np.ndarray]:
    """Counts of evaluations (samples,), and the quartiles of the best fitness there (3, samples).

    The counts start where every run has a value. A run that has ended keeps its last fitness.
    """
    # A curve's rows are (evaluations, best fitness).
    runs = [(run.curve, run.summary) for run in group.finished if len(run.curve) and run.summary]
    first = max(curve[0, 0] for curve, _ in runs)
    last = max(summary.evaluations for _, summary in runs)
    counts = np.geomspace(max(first, 1), max(last, first, 1), _SAMPLES)
    fitness = []
    for curve, summary in runs:
        latest_rows = np.searchsorted(curve[:, 0], counts + _ROUNDING) - 1
        ended = counts >= summary.evaluations - _ROUNDING
        fitness.append(np.where(ended, summary.fitness, curve[latest_rows, 1]))
    return counts, np.percentile(fitness, [25, 50, 75], 0)


def plot(axes: Any, groups: list[Group]) -> None:
    """Draw the curves of groups of one family on Matplotlib axes."""
    found = [bands(group) for group in groups]
    never_negative = all((quartiles >= 0).all() for _, quartiles in found)
    floor = FLOOR if never_negative else -np.inf  # a logarithmic axis has no 0
    for group, (counts, quartiles) in zip(groups, found, strict=True):
        low, median, high = quartiles.clip(floor)
        name = f"{group.number}. {group.differences or group.targets}"
        label = textwrap.fill(name, _LABEL_WIDTH, max_lines=3)
        (line,) = axes.plot(counts, median, label=label, marker="o", markevery=[-1], markersize=4)
        axes.fill_between(counts, low, high, color=line.get_color(), alpha=0.2, lw=0)
    axes.set(xlabel="evaluations", ylabel="best fitness")
    x_scale = _scale(*axes.dataLim.intervalx)
    y_scale = _scale(*axes.dataLim.intervaly)
    axes.set_xscale(x_scale)
    axes.set_yscale(y_scale)
    axes.minorticks_off()
    # Names are the user's, so a $ in one must not start a formula.
    title = textwrap.shorten(groups[0].targets, _TITLE_WIDTH)
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _scale(low: float, high: float) -> str:
    return "log" if 0 < _LOG_SCALE_RATIO * low < high else "linear"
