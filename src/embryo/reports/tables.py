"""A report's tables, as text."""

from collections.abc import Iterator
from typing import Any

from embryo.reports.groups import MEASURES, Group
from embryo.reports.runs import Found

COLUMNS = "group", "runs", "solved", *MEASURES, "rank test"
LEGEND = (
    "Medians, over quartiles; solved, over its 95% Wilson interval. The rank test compares errors "
    "with those of the best group on the same targets (Mann-Whitney, Holm-corrected)."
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
    for measure in MEASURES:
        low, median, high = map(_short, group.quartiles(measure))
        yield median, f"{low} to {high}" if low != high else ""
    if group.p is None:
        yield "best" if group.rival else "-", ""
    else:
        yield f"p = {group.p:.2g}", f"against {group.rival}"


def rows(runs: list[Found], groups: list[Group]) -> Iterator[list[Any]]:
    """A row for each run, whatever became of it."""
    homes = {run.path: group for group in groups for run in group.runs}
    keys = list(dict.fromkeys(key for run in runs for key in run.settings))
    own = [f"{key}_setting" if key in _PER_RUN else key for key in keys]
    yield ["run", "group", "targets", "status", *_PER_RUN, "structure_error", "cells", *own]
    for run in runs:
        group, grid = homes.get(run.path), getattr(run.summary, "structure", None) or {}
        yield [
            str(run.path), group and group.number, " ".join(each.name for each in run.inputs),
            run.trouble or "finished", *(getattr(run.summary, key, None) for key in _PER_RUN),
            grid.get("error"), grid.get("cells"), *map(run.settings.get, keys),
        ]  # fmt: skip


def _short(number: float) -> str:
    return "-" if number != number else f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
