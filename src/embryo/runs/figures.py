"""The pictures in a run folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.cellular.verdict import Verdict
from embryo.formats.pictures import enlarged, to_image
from embryo.pixels import as_picture

_PANEL, _GAP, _CAPTION = 256, 12, 24  # pixels
_FLOOR = 1e-12  # a log axis has no 0
_PALE = "#a9b4c2"


def draw_comparison(verdict: Verdict) -> Image.Image:
    """Each target beside what was grown, with its error."""
    model, targets = verdict.problem.species.model, verdict.problem.targets
    scale = max(_PANEL // max(model.width, model.height), 1)
    width, height = max(model.width * scale, 170) + _GAP, model.height * scale + _CAPTION + _GAP
    columns = int(np.sqrt(len(targets) / 2 + 0.5))
    size = _GAP + 2 * width * columns, _GAP + height * -(-len(targets) // columns)
    sheet = Image.new("RGB", size, "#d8dee6")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for j, (target, grown) in enumerate(zip(targets, verdict.pictures, strict=True)):
        row, column = divmod(j, columns)
        captions = f"target {j}", f"grown, error {verdict.errors[j]:.2g}"
        for side, (colours, caption) in enumerate(zip((target, grown), captions, strict=True)):
            x, y = _GAP + (2 * column + side) * width, _GAP + row * height
            pen.text((x, y), caption, "black", font)
            sheet.paste(
                enlarged(to_image(as_picture(colours, model.width)), scale), (x, y + _CAPTION)
            )
    return sheet


def draw_curve(rows: list[tuple[int, float, float]], path: Path) -> None:
    """Plot rows of (evaluations, the generation's score, the best fitness)."""
    evaluations, scores, fitness = np.array(rows).T.clip(_FLOOR)
    with _plot(path, xlabel="evaluations", ylabel="fitness (lower is better)") as axes:
        axes.plot(evaluations, scores, color=_PALE, lw=0.8, label="the stage's own score")
        axes.step(evaluations, fitness, where="post", label="best genome, verified")


def draw_front(front: np.ndarray, best: np.ndarray, path: Path) -> None:
    """Plot fitnesses (genome, target): as points for two targets, as lines for more."""
    front, best = front.clip(_FLOOR), best.clip(_FLOOR)
    if len(best) == 2:
        names = {"xlabel": "fitness on target 0", "ylabel": "fitness on target 1"}
        with _plot(path, xscale="log", **names) as axes:
            axes.plot(*front.T, "o", color=_PALE, label="the front")
            axes.plot(*best, "o", label="best.params")
    else:
        with _plot(path, xlabel="target", ylabel="fitness", xticks=range(len(best))) as axes:
            axes.plot(front.T, color=_PALE, lw=0.8)[0].set_label("the front")
            axes.plot(best, "o-", label="best.params")


@contextlib.contextmanager
def _plot(path: Path, **properties: Any) -> Iterator[Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4))
    figure.subplots_adjust(0.15, 0.13, 0.97, 0.9)
    yield figure.add_subplot(yscale="log", **properties)
    figure.legend(loc="upper right", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
