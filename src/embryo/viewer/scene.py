"""The interface between a model and the viewer: what to show of an organism, and its controls."""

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
    """An organism as the window and the exports see it, beside its target.

    This class works for any `Organism`. A model's subclass can show more, and allow damage.

    Attributes:
        pictures: The target pictures that are known, by their number.
        targets: How many targets the genome can be told to grow.
        outlines: Whether the main panel marks cells, or stem cells and events.
        can_be_damaged: Whether `damage` works.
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
        """How many steps to take from one frame to the next."""
        return 1

    @property
    def target(self) -> int:
        """The number of the target that it is growing."""
        return 0

    def step(self) -> None:
        self.organism.step()

    def restart(self) -> None:
        self.organism.reset()

    def reseed(self, seed: int) -> None:
        """Choose the random numbers of the steps to come, if the organism's steps are random."""

    def picture(self) -> np.ndarray:
        return self.organism.picture()

    def main_panel(self) -> Panel:
        """The large panel of the window, and the frame of an animation."""
        return Panel("phenotype", self.picture())

    def side_panels(self, picture: np.ndarray) -> list[Panel]:
        """The panels beside the main one. `picture` is the main panel's, to save computing it."""
        target = self.pictures.get(self.target)
        return [] if target is None else comparison_panels(picture, target, f"target {self.target}")

    def measurements(self, picture: np.ndarray) -> dict[str, float]:
        """One or two measurements by name, which the window plots over the steps.

        One with "error" in its name gets a log scale. `picture` is the main panel's.
        """
        target = self.pictures.get(self.target)
        if target is None:
            return {"mean": float(picture.mean())}
        return {"error": error_of(picture, target)}

    def status(self) -> str:
        """The window's heading."""
        return f"step {self.steps}, {'grown' if self.finished else 'growing'}"

    def describe_cell(self, x: int, y: int) -> str:
        """A line about the cell at a pixel, for when the mouse is over it."""
        return f"pixel ({x}, {y})    colour {np.round(self.picture()[y, x], 3)}"

    def overview(self) -> Image.Image | None:
        """What a .png shows, if that is more than the main panel."""
        return None

    def tiles(self) -> Tiles | None:
        """The cells that an .svg or a .pdf draws, if it has any."""
        return None

    def step_arrays(self) -> dict[str, np.ndarray]:
        """The arrays that an .npz records in each frame. If empty, it records `final_arrays`."""
        return {"steps": np.array(self.steps), "pictures": self.picture()}

    def final_arrays(self) -> dict[str, Any]:
        """The arrays of an .npz that records only the end of development."""
        return {}

    def damage(
        self, sigma: float, rng: np.random.Generator, area: tuple[int, int, int, int] | None = None
    ) -> None:
        """Add Gaussian noise to cells, or wipe them if `sigma` is 0.

        `area` is (x, y, width, height) in pixels, or None for all cells.
        """
        raise self.unsupported("noise")

    def choose(self, target: int | None) -> None:
        """Switch to the target with this number, or to the next one if it is None."""
        raise self.unsupported("--target")

    def robustness(self, trials: int | None, seed: int) -> Robustness:
        """Measure the recovery from damage; see `embryo.robustness`."""
        raise self.unsupported("--robustness")

    def unsupported(self, feature: str) -> InputError:
        """The error to raise for a feature that this model does not have."""
        return InputError(f"{feature} is not for model: {self.organism.model_name}")


def error_of(picture: np.ndarray, target: np.ndarray) -> float:
    """The colour error, also of a grey picture against an RGB one."""
    pair = np.broadcast_arrays(np.atleast_3d(target), np.atleast_3d(picture))
    return float(colour_error(*(each.reshape(1, -1) for each in pair)))


def comparison_panels(picture: np.ndarray, target: np.ndarray, title: str) -> list[Panel]:
    """Two panels: the target, and where the picture is lighter (red) or darker (blue) than it.

    In RGB, each pixel shows the channel that differs most.
    """
    channels = np.moveaxis(np.atleast_3d(picture) - np.atleast_3d(target), 2, 0)
    worst = functools.reduce(lambda a, b: np.where(abs(a) > abs(b), a, b), channels)
    return [Panel(title, target), Panel.signed("difference", worst)]
