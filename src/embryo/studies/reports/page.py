"""The report as one HTML page, which needs no other file."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from embryo.studies.reports import curves, tables
from embryo.studies.reports.finding import Found
from embryo.studies.reports.groups import Group

_THUMBNAIL = 420, 420


def page(runs: list[Found], families: list[list[Group]]) -> str:
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    plots, groups = curves.in_plots(families), [group for family in families for group in family]
    return jinja2.Template(template, autoescape=True).render(
        runs=runs, groups=groups, tables=tables, gallery=_gallery,
        plots=[(each[0].targets, _plot(each)) for each in plots[: curves.MOST_PLOTS]],
        unplotted=max(len(plots) - curves.MOST_PLOTS, 0),
    )  # fmt: skip


def _plot(groups: list[Group]) -> str:
    figure, file = Figure(figsize=(7, 3.6)), io.BytesIO()
    figure.subplots_adjust(0.11, 0.14, 0.69, 0.92)
    curves.plot(figure.add_subplot(), groups)
    figure.savefig(file, format="svg")
    return _address("svg+xml", file)


def _gallery(group: Group) -> Iterator[tuple[str, Found, str | None]]:
    """The best, the median and the worst run."""
    runs = sorted(group.finished, key=lambda run: run.summary.error if run.summary else 0)
    ranks = {len(runs) // 2: "median", len(runs) - 1: "worst", 0: "best"} if runs else {}
    for rank, name in sorted(ranks.items()):
        yield name, runs[rank], _thumbnail(runs[rank].path / "best.png")


def _thumbnail(path: Path) -> str | None:
    file = io.BytesIO()
    try:
        with Image.open(path) as image:
            image.thumbnail(_THUMBNAIL, Image.Resampling.BOX)
            image.convert("RGB").save(file, "JPEG", quality=85)
    except (OSError, SyntaxError, ValueError):
        return None
    return _address("jpeg", file)


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
