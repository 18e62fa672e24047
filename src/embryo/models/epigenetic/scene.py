"""A body of Epigenetic Tracking, to watch."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.classifier_charts import confusion, receptive_fields, worst_mistakes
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
from embryo.viewer.scene import Scene, compared, error_of

_FRAMES_PER_GROWTH = 30  # frames in which the clock grows e-fold
_SAMPLE = 250  # test images, while the body is still growing
_GAUGED = 256  # rows of a painting whose error is followed while it grows
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 33))


class BodyScene(Scene):
    """A painting beside its target, or a classifier on its test `images`."""

    outlines = True

    def __init__(
        self, body: Body, pictures: Sequence[np.ndarray] = (), images: Images | None = None
    ) -> None:
        super().__init__(body, pictures)
        self.body = body
        self._images = images
        self._painted = body.config.model == "epigenetic"
        self._recent = deque[np.ndarray](maxlen=100)
        self._tested: tuple[int, Images, np.ndarray, np.ndarray] | None = None

    @property
    def _target(self) -> np.ndarray | None:
        return self.pictures.get(0)

    @property
    def stride(self) -> int:
        """Late stages change little."""
        return 1 + self.steps // _FRAMES_PER_GROWTH if self.body.stages > 200 else 1

    def step(self) -> None:
        if not self.finished:
            self.body.step()
            self._recent.append(self.body.events)

    def restart(self) -> None:
        self.body.reset()
        self._recent.clear()

    def step_arrays(self) -> dict[str, np.ndarray]:
        return {}

    def final_arrays(self) -> dict[str, Any]:
        return self.body.arrays()

    def main(self) -> Panel:
        panel = Panel("body", self.picture(), 0.0 if self._painted else 1.0)
        if self.finished or not self.outlines:
            return panel
        events = np.vstack([self.body.events[:0], *list(self._recent)[-self.stride :]])
        return panel._replace(
            title="body, stem cells and events", dots=self._stems(), loops=_loops(events)
        )

    def others(self, picture: np.ndarray) -> list[Panel]:
        if self._target is not None:
            skip = self._skip(2 * _GAUGED)
            return compared(picture[::skip, ::skip], self._target[::skip, ::skip], "target")
        if not self.body.config.classes:
            return []
        classes, panels = self.body.config.classes, [receptive_fields(self.body)]
        if self._images:
            panels += [confusion(classes, *self._test()), worst_mistakes(classes, *self._test())]
        return panels

    def overview(self) -> Image.Image | None:
        return self.sheet() if self.body.config.classes else None

    def sheet(self) -> Image.Image:
        """All its panels, in one picture."""
        return sheet(
            [self.main(), *self.others(self.picture())], 2 if self.body.config.classes else 1
        )

    def gauges(self, picture: np.ndarray) -> dict[str, float]:
        gauges = {"stem cells": float((self.body.stems.codes != NONE).sum())}
        if self._target is not None:
            skip = 1 if self.finished else self._skip(_GAUGED)
            return {
                "error": error_of(picture[::skip, ::skip], self._target[::skip, ::skip])
            } | gauges
        return (
            {"test error": float((self._test()[1] <= 0).mean())} | gauges
            if self._images
            else gauges
        )

    def status(self) -> str:
        return (
            f"stage {self.steps} of {self.body.stages}, {'grown' if self.finished else 'growing'}"
        )

    def probe(self, x: int, y: int) -> str:
        tissue, site, code = self.body.tissue, y * self.body.width + x, self.body.stems.codes[y, x]
        values = " ".join(f"{value:.3f}" for value in tissue.values[site])
        words = [f"site ({x}, {y})", f"value {values}" if tissue.alive[site] else "empty"]
        words += [f"stem cell {code}"] * int(code != NONE)
        words += [f"parameter {tissue.parameters[site]}"] * int(tissue.parameters[site] != NONE)
        return "    ".join(words)

    def _skip(self, rows: int) -> int:
        return max(self.body.height // rows, 1)

    def _stems(self) -> np.ndarray:
        sites = np.flatnonzero(self.body.stems.codes != NONE)
        return np.column_stack([sites % self.body.width, sites // self.body.width])

    def _test(self) -> tuple[Images, np.ndarray, np.ndarray]:
        """The images that are tested at this stage, with their margins and rivals."""
        assert self._images
        if not self._tested or self._tested[0] != self.steps:
            order = np.random.default_rng(0).permutation(len(self._images.labels))
            chosen = order if self.finished else order[:_SAMPLE]
            images = Images(*(array[chosen] for array in self._images))
            self._tested = self.steps, images, *self.body.network().margins(images)
        return self._tested[1:]


def _loops(events: np.ndarray) -> np.ndarray:
    """The events' rims, with both of a swap's."""
    far = events[events[:, KIND] == SWAP]
    far[:, [X, Y]] += far[:, [TO_X, TO_Y]]
    e = np.vstack([events, far]).T[..., None]
    rims = (e[LONG] * _CIRCLE.real + 1j * e[SHORT] * _CIRCLE.imag) * np.exp(1j * e[ANGLE])
    return np.stack([e[X] + rims.real, e[Y] + rims.imag], -1)
