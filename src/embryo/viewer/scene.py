"""What the window and the exports know of a model."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from embryo.errors import InputError
from embryo.fitness import colour_error
from embryo.organism import Organism
from embryo.viewer.drawing import Panel, Tiles
from embryo.viewer.robustness import Robustness


class Scene:
    """An organism to watch, beside its target. A model's subclass shows more, or allows damage.

    Attributes:
        pictures: the targets that are known, by their number.
        targets: how many targets the genome can be told to grow.
        outlines: whether cells, or stem cells and events, are marked.
        can_be_damaged: whether `damage` works.
    """

    targets = 1
    outlines = False
    can_be_damaged = False

    def __init__(self, organism: Organism, pictures: Sequence[np.ndarray] = ()) -> None:
        self.organism = organism
        self.pictures = dict(enumerate(pictures))

    @property
    def steps(self) -> int:
        return self.organism.steps

    @property
    def finished(self) -> bool:
        return self.organism.finished

    @property
    def stride(self) -> int:
        """The steps that are worth a frame."""
        return 1

    @property
    def target(self) -> int:
        """The number of the target that it is growing."""
        return 0

    def step(self) -> None:
        self.organism.step()

    def restart(self) -> None:
        self.organism.reset()

    def picture(self) -> np.ndarray:
        return self.organism.picture()

    def main(self) -> Panel:
        """The large panel of the window, and the frame of an animation."""
        return Panel("phenotype", self.picture())

    def others(self, picture: np.ndarray) -> list[Panel]:
        """The panels beside the main one, which shows this picture."""
        target = self.pictures.get(self.target)
        return [] if target is None else compared(picture, target, f"target {self.target}")

    def gauges(self, picture: np.ndarray) -> dict[str, float]:
        """The numbers that the window draws curves of: one or two."""
        target = self.pictures.get(self.target)
        return (
            {"mean": float(picture.mean())}
            if target is None
            else {"error": error_of(picture, target)}
        )

    def status(self) -> str:
        return f"step {self.steps}, {'grown' if self.finished else 'growing'}"

    def probe(self, x: int, y: int) -> str:
        """The cell at a pixel, in words."""
        return f"pixel ({x}, {y})    colour {np.round(self.picture()[y, x], 3)}"

    def overview(self) -> Image.Image | None:
        """What a .png shows, if that is more than the main panel."""
        return None

    def tiles(self) -> Tiles | None:
        """The cells that an .svg or a .pdf draws, if it has any."""
        return None

    def step_arrays(self) -> dict[str, np.ndarray]:
        """What an .npz records of each step. If nothing, it gets `final_arrays`."""
        return {"steps": np.array(self.steps), "pictures": self.picture()}

    def final_arrays(self) -> dict[str, Any]:
        return {}

    def damage(
        self, sigma: float, rng: np.random.Generator, area: tuple[int, int, int, int] | None = None
    ) -> None:
        """Add noise to the cells in an area, or to all. With a `sigma` of 0, wipe them."""
        raise self.lacks("noise")

    def choose(self, target: int | None) -> None:
        """Switch to a target, or to the next."""
        raise self.lacks("--target")

    def robustness(self, trials: int | None, seed: int) -> Robustness:
        raise self.lacks("--robustness")

    def lacks(self, feature: str) -> InputError:
        return InputError(f"{feature} is not for model: {self.organism.model_name}")


def error_of(picture: np.ndarray, target: np.ndarray) -> float:
    """The colour error, also of a grey picture against an RGB one."""
    pair = np.broadcast_arrays(np.atleast_3d(target), np.atleast_3d(picture))
    return float(colour_error(*(each.reshape(1, -1) for each in pair)))


def compared(picture: np.ndarray, target: np.ndarray, title: str) -> list[Panel]:
    """The target, and where the picture is lighter (red) or darker (blue) than it."""
    channels = np.moveaxis(np.atleast_3d(picture) - np.atleast_3d(target), 2, 0)
    worst = functools.reduce(lambda a, b: np.where(abs(a) > abs(b), a, b), channels)
    return [Panel(title, target), Panel.signed("difference", worst)]
