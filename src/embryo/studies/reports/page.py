"""The report as one HTML page, which needs no other file."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from embryo.studies.reports import curves, tables
from embryo.studies.reports.discovery import Found
from embryo.studies.reports.groups import Group

# Pictures are embedded in the page, so these trade their sharpness for its size.
_THUMBNAIL = 420, 420  # pixels, at most
_JPEG_QUALITY = 85


def page(runs: list[Found], families: list[list[Group]]) -> str:
    """The template page.html, filled in."""
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    plots = curves.in_plots(families)
    shown = plots[: curves.MOST_PLOTS]
    return jinja2.Template(template, autoescape=True).render(
        runs=runs,
        groups=[group for family in families for group in family],
        tables=tables,
        gallery=_gallery,
        plots=[(groups[0].targets, _plot(groups)) for groups in shown],
        unplotted=len(plots) - len(shown),
    )


def _plot(groups: list[Group]) -> str:
    """The groups' convergence curves, as a data URL."""
    figure = Figure(figsize=(7, 3.6))
    figure.subplots_adjust(left=0.11, bottom=0.14, right=0.69, top=0.92)  # room for the legend
    curves.plot(figure.add_subplot(), groups)
    file = io.BytesIO()
    figure.savefig(file, format="svg")
    return _data_url("svg+xml", file)


def _gallery(group: Group) -> Iterator[tuple[str, Found, str | None]]:
    """The best, the median and the worst run, each with that word and its thumbnail."""
    runs = sorted(group.finished, key=lambda run: run.summary.error if run.summary else 0)
    if not runs:
        return
    # Where one run has two of these ranks, the later word wins.
    ranks = {len(runs) // 2: "median", len(runs) - 1: "worst", 0: "best"}
    for rank, name in sorted(ranks.items()):
        yield name, runs[rank], _thumbnail(runs[rank].path / "best.png")


def _thumbnail(path: Path) -> str | None:
    """A small copy of a picture as a data URL, or None if it cannot be read."""
    file = io.BytesIO()
    try:
        with Image.open(path) as image:
            image.thumbnail(_THUMBNAIL, Image.Resampling.BOX)
            image.convert("RGB").save(file, "JPEG", quality=_JPEG_QUALITY)
    except OSError, SyntaxError, ValueError:
        return None
    return _data_url("jpeg", file)


def _data_url(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
