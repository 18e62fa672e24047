"""A report's tables, as text."""

from collections.abc import Iterator
from typing import Any

from embryo.studies.reports.figures import Findings
from embryo.studies.reports.finding import Found
from embryo.studies.reports.groups import MEASURES, Group

COLUMNS = "group", "runs", "solved", "reproduced", "constructed", *MEASURES, "rank test"
LEGEND = (
    "Medians, over quartiles; solved, over its 95% Wilson interval. The rank test compares errors "
    "with those of the best group on the same targets (Mann-Whitney, Holm-corrected). Constructed "
    "genomes have weights that were set by design, not evolved."
)
_PER_RUN = "solved", "error", "fitness", "steps", "evaluations", "seconds", "stop"


def cells(group: Group) -> Iterator[tuple[str, str]]:
    """Under each of the columns: a figure, and a remark on it."""
    count, missing = len(group.finished), len(group.runs) - len(group.finished)
    yield f"{group.number}. {group.targets}", group.differences
    yield str(count), f"+{missing} not counted" if missing else ""
    if group.successes is None:
        yield "-", ""
    else:
        yield f"{group.successes}/{count}", "{:.0%}-{:.0%}".format(*group.interval)
    yield _reproduced(group)
    yield _constructed(group)
    for measure in MEASURES:
        low, median, high = map(_short, group.quartiles(measure))
        yield median, f"{low} to {high}" if low != high else ""
    if group.p is None:
        yield "best" if group.rival else "-", ""
    else:
        yield f"p = {group.p:.2g}", f"against {group.rival}"


def _reproduced(group: Group) -> tuple[str, str]:
    true, known = group.count("reproduced")
    if not known:
        return "-" if group.successes is None else "unknown", ""
    unknown = len(group.finished) - known
    return f"{true}/{known}", f"+{unknown} unknown" if unknown else ""


def _constructed(group: Group) -> tuple[str, str]:
    true, known = group.count("constructed")
    true_grids, grids = group.count("structure_constructed")
    return f"{true}/{known}" if known else "-", f"structure {true_grids}/{grids}" if grids else ""


def rows(runs: list[Found], groups: list[Group]) -> Iterator[list[Any]]:
    """A row for each run, whatever became of it."""
    homes = {run.path: group for group in groups for run in group.runs}
    keys = list(dict.fromkeys(key for run in runs for key in run.settings))
    figures = [*_PER_RUN, "structure_error", "cells", *Findings._fields]
    own = [f"{key}_setting" if key in figures else key for key in keys]
    yield ["run", "group", "targets", "status", *figures, *own]
    for run in runs:
        group, grid = homes.get(run.path), getattr(run.summary, "structure", None) or {}
        yield [
            str(run.path), group and group.number, " ".join(each.name for each in run.inputs),
            run.trouble or "finished", *(getattr(run.summary, key, None) for key in _PER_RUN),
            grid.get("error"), grid.get("cells"), *run.findings, *map(run.settings.get, keys),
        ]  # fmt: skip


def _short(number: float) -> str:
    return "-" if number != number else f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
