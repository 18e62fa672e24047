"""A report's tables: that of the groups, for the terminal and the page, and the CSV of the runs."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from embryo.studies.reports.discovery import Found
from embryo.studies.reports.findings import Findings
from embryo.studies.reports.groups import MEASURES, Group

COLUMNS = "group", "runs", "solved", "reproduced", "provenance", *MEASURES, "rank test"
LEGEND = (
    "Medians, over quartiles; solved, over its 95% Wilson interval. The rank test compares errors "
    "with those of the best group on the same targets (Mann-Whitney, Holm-corrected). Genomes are "
    "evolved without gradients, learnt with them, or partly constructed by design."
)
_PER_RUN = "solved", "error", "fitness", "steps", "evaluations", "seconds", "stop"


Cell = tuple[str, str]  # a figure, and a remark to put under it


def cells(group: Group) -> Iterator[Cell]:
    """The group's table cell for each of the `COLUMNS`."""
    yield f"{group.number}. {group.targets}", group.differences
    yield _runs(group)
    yield _solved(group)
    yield _reproduced(group)
    yield _provenance(group)
    for measure in MEASURES:
        yield _median(group, measure)
    yield _rank_test(group)


def rows(runs: list[Found], groups: list[Group]) -> Iterator[list[Any]]:
    """The CSV: a header, and then a row for each run, finished or not."""
    group_numbers = {run.path: group.number for group in groups for run in group.runs}
    keys = list(dict.fromkeys(key for run in runs for key in run.settings))
    figures = [*_PER_RUN, "structure_error", "cells", *Findings._fields]
    settings = [f"{key}_setting" if key in figures else key for key in keys]
    yield ["run", "group", "targets", "status", *figures, *settings]
    for run in runs:
        structure = getattr(run.summary, "structure", None) or {}
        yield [
            str(run.path),
            group_numbers.get(run.path),
            " ".join(each.name for each in run.inputs),
            run.trouble or "finished",
            *(getattr(run.summary, key, None) for key in _PER_RUN),
            structure.get("error"),
            structure.get("cells"),
            *run.findings,
            *(run.settings.get(key) for key in keys),
        ]


def _runs(group: Group) -> Cell:
    finished = len(group.finished)
    missing = len(group.runs) - finished
    remark = f"+{missing} not counted" if missing else ""
    return str(finished), remark


def _solved(group: Group) -> Cell:
    if group.successes is None:
        return "-", ""
    low, high = group.interval
    return f"{group.successes}/{len(group.finished)}", f"{low:.0%}-{high:.0%}"


def _reproduced(group: Group) -> Cell:
    reproduced, known = group.count("reproduced")
    if not known:
        figure = "-" if group.successes is None else "unknown"
        return figure, ""
    unknown = len(group.finished) - known
    remark = f"+{unknown} unknown" if unknown else ""
    return f"{reproduced}/{known}", remark


def _provenance(group: Group) -> Cell:
    counts = Counter(run.findings.provenance for run in group.finished)
    figure = ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "-"
    constructed, known = group.count("structure_constructed")
    structures = {"evolved": known - constructed, "constructed": constructed}
    remark = ", ".join(f"structure: {count} {name}" for name, count in structures.items() if count)
    return figure, remark


def _median(group: Group, measure: str) -> Cell:
    low, median, high = map(_short, group.quartiles(measure))
    remark = f"{low} to {high}" if low != high else ""
    return median, remark


def _rank_test(group: Group) -> Cell:
    if group.p is not None:
        return f"p = {group.p:.2g}", f"against {group.rival}"
    figure = "best" if group.rival else "-"
    return figure, ""


def _short(number: float) -> str:
    """Three significant digits, or a whole number from 100 up. NaN is a dash."""
    if math.isnan(number):
        return "-"
    if abs(number) >= 100:
        return f"{number:,.0f}"
    return f"{number:.3g}"
