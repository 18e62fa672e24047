"""The way into reports."""

import os
from pathlib import Path
from typing import NamedTuple

from embryo.errors import InputError
from embryo.formats.files import write_csv, write_text
from embryo.formats.run_files import check_output
from embryo.reports import curves, tables
from embryo.reports.groups import Group, compare
from embryo.reports.runs import Found, find_runs
from embryo.view.plots import check_name, figure_in

Where = str | os.PathLike[str]


class Report(NamedTuple):
    runs: list[Found]
    groups: list[Group]


def report(
    *folders: Where,
    html: Where | None = None,
    csv: Where | None = None,
    figure: Where | None = None,
) -> Report:
    """Compare the runs under the folders, and write the files that are named.

    report("runs/sizes", html="report.html").groups[0].quartiles("error")
    """
    if figure:
        check_name(Path(figure))
    if html:
        _check_name(Path(html), "a page", ".html", ".htm")
    if csv:
        _check_name(Path(csv), "a table", ".csv")
    runs = find_runs([Path(folder) for folder in folders])
    families = compare(runs)
    groups, plots = [group for family in families for group in family], curves.in_plots(families)
    if figure:
        if not 0 < len(plots) <= curves.MOST_PLOTS:
            raise InputError(
                f"a figure holds 1 to {curves.MOST_PLOTS} plots, not {len(plots)}", figure
            )
        with figure_in(Path(figure), figsize=(8, 4 * len(plots)), layout="constrained") as sheet:
            for axes, each in zip(
                sheet.subplots(len(plots), squeeze=False).flat, plots, strict=True
            ):
                curves.plot(axes, each)
    if csv:
        write_csv(Path(csv), tables.rows(runs, groups))
    if html:
        from embryo.reports.page import page

        write_text(Path(html), page(runs, families))
    return Report(runs, groups)


def _check_name(path: Path, content: str, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{content}'s name must end in {' or '.join(suffixes)}", path)
    check_output(path)
