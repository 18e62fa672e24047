"""What a run of Epigenetic Tracking or POET found, measured on a body regrown from its genes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from embryo.formats.datasets import Dataset
from embryo.formats.files import write_arrays
from embryo.interface.result import PictureResult, Result
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.network import Network
from embryo.models.epigenetic.scene import BodyScene


@dataclass(frozen=True, repr=False, kw_only=True)
class BodyResult(Result):
    """What the results of the epigenetic models share.

    Attributes:
        body: The grown body.
    """

    body: Body

    stop_reasons: ClassVar = Result.stop_reasons | {"genes": "the genome was full"}

    @property
    def genes(self) -> int:
        """How many genes the genome has."""
        return len(self.body.genes)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"stages": "freezing", "genes": self.genes}

    def details(self) -> dict[str, Any]:
        return {"error": self.fitness, "steps": self.body.stages, "targets": []}


@dataclass(frozen=True, repr=False, kw_only=True)
class PaintingResult(PictureResult, BodyResult):
    """result.psnr, result.genes, result.body.picture()"""

    def findings(self) -> list[str]:
        first, *rest = super().findings()
        lines = [f"{first}, {self.genes:,} genes", *rest]
        if self.stop == "genes" and not self.reproduced:
            lines.append("Try --resume with a larger --set genes=N.")
        return lines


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
        return BodyScene(self.body, images=self.dataset.test).sheet()

    def save_extras(self, folder: Path) -> None:
        if self.trained:
            write_arrays(folder / "backprop.npz", self.trained._asdict())


@dataclass(frozen=True, repr=False, kw_only=True)
class VectorResult(BodyResult):
    """result.vector is the best that was found, and result.fitness the function's value there."""

    @cached_property
    def vector(self) -> np.ndarray:
        return self.body.parameters().reshape(self.body.config.shape)

    def findings(self) -> list[str]:
        return [f"value {self.fitness:.6g}, {self.genes:,} genes"]

    def draw(self) -> Image.Image:
        return BodyScene(self.body).sheet()
