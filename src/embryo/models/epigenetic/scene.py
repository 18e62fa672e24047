"""What the window and the exports show of a body as it develops."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.classifier_charts import (
    Answers,
    confusion,
    receptive_fields,
    worst_mistakes,
)
from embryo.models.epigenetic.kernels.events import (
    ANGLE,
    KIND,
    LONG,
    NONE,
    SHORT,
    SWAP,
    TO_X,
    TO_Y,
    X,
    Y,
)
from embryo.viewer.drawing import Panel, sheet
from embryo.viewer.scene import Scene, comparison_panels, error_of

# Late stages change little, so a long development is shown ever faster.
_LONG_DEVELOPMENT = 200  # stages
_FRAMES_PER_E_FOLD = 30  # in so many frames, the number of stages grows e-fold
_OUTLINED_STAGES = 100  # a frame outlines the events of at most so many stages
# Samples that keep a frame quick. A finished body's error is always measured in full.
_SAMPLED_IMAGES = 250  # test images
_SAMPLED_ROWS = 256  # of a painting, for its error
_COMPARED_ROWS = 512  # of a painting, for the panels of the target and the difference
_UNIT_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 33))  # as x + iy


class BodyScene(Scene):
    """A painting beside its target, a classifier with charts of its test `images`, or any body."""

    outlines = True

    def __init__(
        self, body: Body, pictures: Sequence[np.ndarray] = (), images: Images | None = None
    ) -> None:
        super().__init__(body, pictures)
        self.body = body
        self._images = images
        self._recent_events = deque[np.ndarray](maxlen=_OUTLINED_STAGES)
        self._answers: Answers | None = None
        self._answers_stage = 0

    @property
    def _target(self) -> np.ndarray | None:
        return self.pictures.get(0)

    @property
    def stride(self) -> int:
        if self.body.stages <= _LONG_DEVELOPMENT:
            return 1
        return 1 + self.steps // _FRAMES_PER_E_FOLD

    def step(self) -> None:
        if not self.finished:
            self.body.step()
            self._recent_events.append(self.body.events)

    def restart(self) -> None:
        self.body.reset()
        self._recent_events.clear()

    def step_arrays(self) -> dict[str, np.ndarray]:
        return {}

    def final_arrays(self) -> dict[str, Any]:
        return self.body.arrays()

    def main_panel(self) -> Panel:
        limit = 1.0 if self.body.config.model == "poet" else 0.0  # POET's values have a sign
        panel = Panel("body", self.picture(), limit)
        if self.finished or not self.outlines:
            return panel
        no_events = self.body.events[:0]
        events = np.vstack([no_events, *list(self._recent_events)[-self.stride :]])
        return panel._replace(
            title="body, stem cells and events", dots=self._stem_places(), loops=_outlines(events)
        )

    def side_panels(self, picture: np.ndarray) -> list[Panel]:
        if self._target is not None:
            target = self._thinned(self._target, _COMPARED_ROWS)
            return comparison_panels(self._thinned(picture, _COMPARED_ROWS), target, "target")
        classes = self.body.config.classes
        if not classes:
            return []
        panels = [receptive_fields(self.body)]
        if self._images:
            answers = self._current_answers()
            panels.append(confusion(classes, answers))
            panels.append(worst_mistakes(classes, answers))
        return panels

    def overview(self) -> Image.Image | None:
        return self.sheet() if self.body.config.classes else None

    def sheet(self) -> Image.Image:
        """All its panels, in one picture."""
        columns = 2 if self.body.config.classes else 1
        return sheet([self.main_panel(), *self.side_panels(self.picture())], columns)

    def measurements(self, picture: np.ndarray) -> dict[str, float]:
        measurements = {}
        if self._target is not None:
            rows = self.body.height if self.finished else _SAMPLED_ROWS
            target = self._thinned(self._target, rows)
            measurements["error"] = error_of(self._thinned(picture, rows), target)
        elif self._images:
            measurements["test error"] = float((self._current_answers().margins <= 0).mean())
        measurements["stem cells"] = float((self.body.stems.codes != NONE).sum())
        return measurements

    def status(self) -> str:
        progress = "grown" if self.finished else "growing"
        return f"stage {self.steps} of {self.body.stages}, {progress}"

    def describe_cell(self, x: int, y: int) -> str:
        tissue = self.body.tissue
        site = y * self.body.width + x
        code = self.body.stems.codes[y, x]
        values = " ".join(f"{value:.3f}" for value in tissue.values[site])
        words = [f"site ({x}, {y})", f"value {values}" if tissue.alive[site] else "empty"]
        if code != NONE:
            words.append(f"stem cell {code}")
        if tissue.parameters[site] != NONE:
            words.append(f"parameter {tissue.parameters[site]}")
        return "    ".join(words)

    def _thinned(self, picture: np.ndarray, rows: int) -> np.ndarray:
        """Every nth row and column of a picture, so that at least so many rows are left."""
        step = max(self.body.height // rows, 1)
        return picture[::step, ::step]

    def _stem_places(self) -> np.ndarray:
        """(stem cell, 2): x and y."""
        sites = np.flatnonzero(self.body.stems.codes != NONE)
        return np.column_stack([sites % self.body.width, sites // self.body.width])

    def _current_answers(self) -> Answers:
        """How the classifier does on its test images at this stage. Cached for the panels.

        Until the body has finished, only a fixed sample of the images is used.
        """
        assert self._images
        if self._answers is None or self._answers_stage != self.steps:
            order = np.random.default_rng(0).permutation(len(self._images.labels))
            chosen = order if self.finished else order[:_SAMPLED_IMAGES]
            images = Images(self._images.pixels[chosen], self._images.labels[chosen])
            margins, rivals = self.body.network().margins(images)
            self._answers = Answers(images, margins, rivals)
            self._answers_stage = self.steps
        return self._answers


def _outlines(events: np.ndarray) -> np.ndarray:
    """The events' ellipses, with both of a swap's, as (ellipse, point, 2) of x and y."""
    partners = events[events[:, KIND] == SWAP]
    partners[:, [X, Y]] += partners[:, [TO_X, TO_Y]]
    columns = np.vstack([events, partners]).T[..., None]  # (column, ellipse, 1)
    upright = columns[LONG] * _UNIT_CIRCLE.real + 1j * columns[SHORT] * _UNIT_CIRCLE.imag
    turned = upright * np.exp(1j * columns[ANGLE])
    return np.stack([columns[X] + turned.real, columns[Y] + turned.imag], -1)
