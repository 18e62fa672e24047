"""Makes a report: finds runs, compares them, and writes the page, the CSV and the figure."""

from pathlib import Path
from typing import NamedTuple

from embryo.errors import InputError
from embryo.formats.files import write_csv, write_text
from embryo.formats.run_files import check_output
from embryo.studies.reports import curves, tables
from embryo.studies.reports.discovery import Found, find_runs
from embryo.studies.reports.groups import Group, compare
from embryo.viewer.plots import check_name, saved_figure
lazy from embryo.studies.reports.page import page


class Report(NamedTuple):
    """What `report` returns.

    Attributes:
        runs: A `Found` for every run under the folders, even an unfinished or damaged one.
        groups: A `Group` for each set of runs that differ in their seed alone. Groups with the
            same targets follow one another.

    Example:
        ```python
        report = embryo.report("runs")
        for group in report.groups:
            print(group.number, group.differences, group.quartiles("error"))
        ```
    """

    runs: list[Found]
    groups: list[Group]


def make_report(
    folders: list[Path], html: Path | None, csv: Path | None, figure: Path | None
) -> Report:
    """Compare the runs under the folders, and write the files that are named."""
    if figure:
        check_name(figure)
    if html:
        _check_name(html, "a page", ".html", ".htm")
    if csv:
        _check_name(csv, "a table", ".csv")
    runs = find_runs(folders)
    families = compare(runs)
    groups = [group for family in families for group in family]
    if figure:
        _write_figure(figure, curves.in_plots(families))
    if csv:
        write_csv(csv, tables.rows(runs, groups))
    if html:
        write_text(html, page(runs, families))
    return Report(runs, groups)


def _write_figure(path: Path, plots: list[list[Group]]) -> None:
    """The plots, one below the other."""
    if not 0 < len(plots) <= curves.MOST_PLOTS:
        raise InputError(f"a figure holds 1 to {curves.MOST_PLOTS} plots, not {len(plots)}", path)
    with saved_figure(path, figsize=(8, 4 * len(plots)), layout="constrained") as figure:
        column = figure.subplots(len(plots), squeeze=False).flat
        for axes, groups in zip(column, plots, strict=True):
            curves.plot(axes, groups)


def _check_name(path: Path, content: str, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{content}'s name must end in {' or '.join(suffixes)}", path)
    check_output(path)
