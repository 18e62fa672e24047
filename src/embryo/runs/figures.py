"""The pictures in a run folder."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo.cellular.verdict import Verdict
from embryo.formats.pictures import enlarged, to_image
from embryo.pixels import as_picture

_PANEL, _GAP, _CAPTION = 256, 12, 24  # pixels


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
    from matplotlib.figure import Figure

    evaluations, scores, fitness = np.array(rows).T
    figure = Figure(figsize=(7, 4))
    figure.subplots_adjust(0.11, 0.13, 0.97, 0.96)
    axes = figure.add_subplot(
        yscale="log", xlabel="evaluations", ylabel="fitness (lower is better)"
    )
    floor = 1e-12  # a log axis has no 0
    axes.plot(
        evaluations, scores.clip(floor), color="#a9b4c2", lw=0.8, label="the stage's own score"
    )
    axes.step(evaluations, fitness.clip(floor), where="post", label="best genome, verified")
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)
