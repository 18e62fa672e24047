"""embryo-report: compares the runs under some folders, and prints the table of their groups."""

import argparse
from collections.abc import Sequence
from pathlib import Path

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from embryo.cli.command import Parser, run_command, say
lazy from embryo.studies.reports.report import make_report
lazy from embryo.studies.reports.tables import COLUMNS, LEGEND, cells

_EXAMPLES = """examples:
  embryo-report runs/sizes
  embryo-report runs/a runs/b -o report.html --csv runs.csv --figure curves.pdf
"""
_WHOLE_TABLE_WIDTH = 110  # characters; a narrower terminal would break words, and gets two tables
_FILE_WIDTH = 200  # for a file or a pipe: so wide that no cell is folded


def main(argv: Sequence[str] | None = None) -> int:
    description = "Find every run under the folders, group those with equal settings, and compare."
    parser = Parser(prog="embryo-report", description=description, epilog=_EXAMPLES)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("-o", "--output", type=Path, metavar="FILE", help="write a self-contained HTML page")
    add("--csv", type=Path, metavar="FILE", help="write a row for each run")
    add("--figure", type=Path, metavar="FILE", help="plot the convergence as .png, .svg or .pdf")
    return run_command(parser, _report, argv)


def _report(args: argparse.Namespace) -> int:
    report = make_report(args.folders, args.output, args.csv, args.figure)
    rows = []
    for group in report.groups:
        # Names are long, so they are listed above the table, which has only their numbers.
        name, *figures = cells(group)
        say(" ".join(name))
        rows.append([str(group.number), *("\n".join(cell).strip() for cell in figures)])
    _print_table(rows)
    say(LEGEND)
    for run in report.runs:
        if run.trouble:
            say(f"{run.path}: {run.trouble}")
    return 0


def _print_table(rows: list[list[str]]) -> None:
    """Print the table, in two parts if the terminal is narrow. Each has the groups' numbers."""
    console = Console()
    if not console.is_terminal:
        console.width = _FILE_WIDTH
    parts = [slice(1, None)]
    if console.width < _WHOLE_TABLE_WIDTH:
        middle = COLUMNS.index("error")
        parts = [slice(1, middle), slice(middle, None)]
    for part in parts:
        table = Table(COLUMNS[0], *COLUMNS[part], box=box.SIMPLE_HEAD, padding=0, show_edge=False)
        for column in table.columns:
            column.overflow = "fold"
        for row in rows:
            table.add_row(row[0], *map(Text, row[part]))
        say()
        console.print(table)
