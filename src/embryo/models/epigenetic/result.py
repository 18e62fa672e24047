"""What a run of Epigenetic Tracking or POET found, measured on a body regrown from its genes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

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

    def summary(self) -> dict[str, object]:
        """The content of result.json, with `genes` added and `stages` set to "freezing"."""
        return super().summary() | {"stages": "freezing", "genes": self.genes}

    def details(self) -> dict[str, object]:
        """The model's part of result.json. `steps` counts the stages of development."""
        return {"error": self.fitness, "steps": self.body.stages, "targets": []}


@dataclass(frozen=True, repr=False, kw_only=True)
class PaintingResult(PictureResult, BodyResult):
    """What `optimize` returns for `model="epigenetic"`: a painting, and the genes that grow it.

    Attributes:
        body: The grown body.
        picture: What it shows: (height, width) or (height, width, 3), from 0 to 1.
        target: What it should show.
        steps: The stages of its development.

    Example:
        ```python
        result = embryo.optimize("flag.png", model="epigenetic", genes=5)
        print(result.psnr, result.genes, result.picture.shape)
        ```
    """

    def findings(self) -> list[str]:
        """The error and the number of genes, as lines for people."""
        first, *rest = super().findings()
        lines = [f"{first}, {self.genes:,} genes", *rest]
        if self.stop == "genes" and not self.reproduced:
            lines.append("Try --resume with a larger --set genes=N.")
        return lines


@dataclass(frozen=True, repr=False, kw_only=True)
class ClassifierResult(BodyResult):
    """What `optimize` returns for `model="poet"`: a classifier, and the genes that grow it.

    Attributes:
        body: The grown body, whose sites hold the weights.
        dataset: The `train` and `test` images of the chosen classes. Each has `pixels`
            (image, ...) from 0 to 255, and `labels` (image,).
        trained: A copy of `network` after back-propagation. None without the setting `backprop`.

    Example:
        ```python
        result = embryo.optimize(model="poet", data="demo", classes=[0, 1], hidden=4, genes=5)
        scores = result.network.scores(result.dataset.test.pixels)  # (image, class)
        answers = result.network.classes[scores.argmax(1)]
        print(result.test_error, answers[:10])
        ```
    """

    dataset: Dataset
    trained: Network | None

    @cached_property
    def network(self) -> Network:
        """The evolved classifier: its weights `w1` and `w2`, and `scores(pixels)`."""
        return self.body.network()

    @cached_property
    def train_error(self) -> float:
        """The share of the training images that `network` gets wrong. A tie counts as wrong."""
        return self.network.error(self.dataset.train)

    @cached_property
    def test_error(self) -> float:
        """The share of the test images that `network` gets wrong. The search never saw them."""
        return self.network.error(self.dataset.test)

    @cached_property
    def backprop(self) -> dict[str, float]:
        """The `train_error` and `test_error` of `trained`. Empty if there is none."""
        if self.trained is None:
            return {}
        return {
            "train_error": self.trained.error(self.dataset.train),
            "test_error": self.trained.error(self.dataset.test),
        }

    def details(self) -> dict[str, object]:
        """The model's part of result.json. Its `error` is the test error."""
        details = super().details()
        details["error"] = self.test_error
        details["train_error"] = self.train_error
        details["test_error"] = self.test_error
        if self.trained:
            details["backprop"] = self.backprop
        return details

    def findings(self) -> list[str]:
        """The errors, as lines for people."""
        lines = [_error_line(f"evolved, {self.genes:,} genes", self.train_error, self.test_error)]
        if self.trained:
            lines.append(_error_line("after back-propagation", **self.backprop))
        return lines

    def draw(self) -> Image.Image:
        """The body, its receptive fields, its confusion matrix and its worst mistakes."""
        return BodyScene(self.body, images=self.dataset.test).sheet()

    def save_extras(self, folder: Path) -> None:
        """Write the weights of `trained`, if there is one, as backprop.npz.

        Args:
            folder: The run folder.
        """
        if self.trained:
            write_arrays(folder / "backprop.npz", self.trained._asdict())


def _error_line(name: str, train_error: float, test_error: float) -> str:
    return f"{name}: {train_error:.2%} training error, {test_error:.2%} test error"


@dataclass(frozen=True, repr=False, kw_only=True)
class VectorResult(BodyResult):
    """What `minimize` returns: the best `vector`, with the function's value there as `fitness`.

    Attributes:
        body: The grown body, whose sites hold the array's numbers.

    Example:
        ```python
        result = embryo.minimize(lambda x: abs(x - 0.5).mean(), (8, 8), genes=5)
        print(result.fitness, result.vector.shape)
        ```
    """

    @cached_property
    def vector(self) -> np.ndarray:
        """The best array that was found, in the shape that `minimize` was given."""
        return self.body.parameters().reshape(self.body.config.shape)

    def findings(self) -> list[str]:
        """The function's value and the number of genes, as a line for people."""
        return [f"value {self.fitness:.6g}, {self.genes:,} genes"]

    def draw(self) -> Image.Image:
        """The body, with negative values in blue and positive ones in red."""
        return BodyScene(self.body).sheet()
