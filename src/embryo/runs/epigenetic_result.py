"""What a run of Epigenetic Tracking or POET found, measured on a body regrown from its genes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from embryo import fitness
from embryo.epigenetic.body import Body
from embryo.epigenetic.network import Dataset, Network
from embryo.formats.files import write_arrays
from embryo.pixels import as_colours
from embryo.runs.inputs import Target
from embryo.runs.result import Result
from embryo.view.body_scene import BodyScene
from embryo.view.drawing import Panel, sheet


@dataclass(frozen=True, repr=False, kw_only=True)
class BodyResult(Result):
    body: Body

    @property
    def genes(self) -> int:
        return len(self.body.genes)

    def details(self) -> dict[str, Any]:
        return {
            "error": self.fitness,
            "steps": self.body.stages,
            "genes": self.genes,
            "targets": [],
        }


@dataclass(frozen=True, repr=False, kw_only=True)
class PaintingResult(BodyResult):
    """result.psnr, result.genes, result.body.picture()"""

    target: Target
    limit: float  # the largest error that counts as solved

    @cached_property
    def _pair(self) -> tuple[np.ndarray, np.ndarray]:
        return as_colours(self.target.picture), as_colours(self.body.picture())

    @cached_property
    def error(self) -> float:
        return float(fitness.colour_error(*self._pair))

    @cached_property
    def psnr(self) -> float:
        return float(fitness.psnr(*self._pair))

    @cached_property
    def solved(self) -> bool:
        return self.error <= self.limit

    @property
    def worst_pixel(self) -> float:
        return float(self._pixel_errors.max())

    @property
    def reproduced(self) -> bool:
        return self.solved and self.worst_pixel <= fitness.PIXEL_LIMIT

    @cached_property
    def _pixel_errors(self) -> np.ndarray:
        return fitness.pixel_errors(*self._pair)

    def details(self) -> dict[str, Any]:
        figures = {"error": self.error, "steps": self.body.stages, "psnr": self.psnr}
        target = {
            "name": self.target.name,
            **figures,
            "worst_pixel": self.worst_pixel,
            "solved": self.solved,
            "reproduced": self.reproduced,
        }
        return super().details() | figures | {"targets": [target]}

    def findings(self) -> list[str]:
        name = self.target.name
        error = f"error {self.error:.2g} ({self.psnr:.1f} dB; solved is {self.limit:.2g} or less)"
        lines = [f"{name}: {error}, {self.genes:,} genes"]
        if self.solved and not self.reproduced:
            misses = fitness.describe_misses(self._pixel_errors, self.body.width)
            lines.append(f"{name} is solved, but {misses}")
        if self.stop == "genes" and not self.reproduced:
            lines.append("Try --resume with a larger --set genes=N.")
        return lines

    def draw(self) -> Image.Image:
        grown = Panel(f"grown, {self.psnr:.1f} dB", self.body.picture())
        return sheet([Panel("target", self.target.picture), grown], 2)


@dataclass(frozen=True, repr=False, kw_only=True)
class ClassifierResult(BodyResult):
    """result.test_error, result.network.scores(images)

    `trained` is the network after back-propagation, if that was asked for.
    """

    dataset: Dataset
    trained: Network | None

    @cached_property
    def network(self) -> Network:
        return self.body.network()

    @cached_property
    def train_error(self) -> float:
        return self.network.error(self.dataset.train)

    @cached_property
    def test_error(self) -> float:
        return self.network.error(self.dataset.test)

    @cached_property
    def backprop(self) -> dict[str, float]:
        errors = (self.trained.error(images) for images in self.dataset) if self.trained else ()
        return dict(zip(("train_error", "test_error"), errors, strict=False))

    def details(self) -> dict[str, Any]:
        errors = {
            "error": self.test_error,
            "train_error": self.train_error,
            "test_error": self.test_error,
        }
        return super().details() | errors | ({"backprop": self.backprop} if self.trained else {})

    def findings(self) -> list[str]:
        rows = {f"evolved, {self.genes:,} genes": (self.train_error, self.test_error)}
        if self.trained:
            rows["after back-propagation"] = (
                self.backprop["train_error"],
                self.backprop["test_error"],
            )
        return [
            f"{name}: {a:.2%} training error, {b:.2%} test error" for name, (a, b) in rows.items()
        ]

    def draw(self) -> Image.Image:
        return BodyScene(self.body, images=self.dataset.test).overview()

    def save_extras(self, folder: Path) -> None:
        if self.trained:
            write_arrays(folder / "backprop.npz", self.trained._asdict())


@dataclass(frozen=True, repr=False, kw_only=True)
class VectorResult(BodyResult):
    """result.vector is the best that was found, and result.fitness the function's value there."""

    @cached_property
    def vector(self) -> np.ndarray:
        return self.body.parameters().reshape(self.body.anatomy.shape)

    def findings(self) -> list[str]:
        return [f"value {self.fitness:.6g}, {self.genes:,} genes"]

    def draw(self) -> Image.Image:
        return BodyScene(self.body).overview()
