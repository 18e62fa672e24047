"""What a run found."""

import io
import platform
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from PIL import Image

from embryo import fitness
from embryo.interface.inputs import Target
from embryo.pixels import as_colours
from embryo.provenance import Provenance
from embryo.search.objective import Outcome
from embryo.settings import Settings
from embryo.viewer.drawing import Panel, sheet


class RunRecord(NamedTuple):
    """How a run went. `Result` documents the fields."""

    settings: Settings
    budget: dict[str, Any]
    stop: str
    generations: int
    evaluations: int
    seconds: float
    resumed_from_best: bool
    folder: Path | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(ABC):
    """What `optimize` returns. Each model adds to it. A notebook shows it as a picture.

    Attributes:
        best: The best genome, as it was verified.
        record: How the run went. The properties below read it.

    Example:
        ```python
        result = embryo.optimize("flag.png", evaluations=200)
        print(result.reproduced, result.fitness, result.stop)
        ```
    """

    best: Outcome
    record: RunRecord

    stop_reasons: ClassVar[dict[str, str]] = {
        "reproduced": "the goal was reached",
        "stalled": "progress had ended",
        "converged": "the search had converged",
        "stop_fitness": "stop_fitness was reached",
        "evaluations": "the budget of evaluations was spent",
        "generations": "the budget of generations was spent",
        "time_limit": "the time was up",
        "interrupted": "it was interrupted",
    }
    """Each value of `stop`, in words."""

    @property
    def genome(self) -> np.ndarray:
        """The best genome: (weights,), or (genes, numbers) for the epigenetic models."""
        return self.best.genome

    @property
    def fitness(self) -> float:
        """The best genome's fitness. Lower is better."""
        return self.best.fitness

    @property
    def solved(self) -> bool | None:
        """Whether every picture's error is within its limit. None if there is no picture."""
        return None

    @property
    def reproduced(self) -> bool | None:
        """Solved, and no pixel is off by more than 0.25. None if there is no picture."""
        return None

    @property
    def provenance(self) -> Provenance:
        """How the genome came about: `evolved`, `learnt` with gradients, or `constructed`."""
        return self.best.provenance

    @property
    def stop(self) -> str:
        """Why the run ended: a key of `stop_reasons`."""
        return self.record.stop

    @property
    def generations(self) -> int:
        """How many generations the search took, over all phases."""
        return self.record.generations

    @property
    def evaluations(self) -> int:
        """How many evaluations it took, over all phases. For descent, each is one gradient."""
        return self.record.evaluations

    @property
    def seconds(self) -> float:
        """How long the search took, without start-up and compiling."""
        return self.record.seconds

    @property
    def resumed_from_best(self) -> bool:
        """Whether the run was once resumed from its best genome, and not exactly."""
        return self.record.resumed_from_best

    @property
    def folder(self) -> Path | None:
        """The run folder, if it has one."""
        return self.record.folder

    @abstractmethod
    def details(self) -> dict[str, object]:
        """Give the figures that are the model's own.

        Returns:
            Its part of result.json: at least `error`, `steps` and `targets`.
        """

    @abstractmethod
    def findings(self) -> list[str]:
        """Put the model's own figures into words.

        Returns:
            The lines of `report` that follow its first.
        """

    @abstractmethod
    def draw(self) -> Image.Image:
        """Draw what was found.

        Returns:
            The picture that the run folder has as best.png.
        """

    def save_extras(self, folder: Path) -> None:  # noqa: B027
        """Write any files that are the model's own.

        Args:
            folder: The run folder.
        """

    def summary(self) -> dict[str, object]:
        """Gather all figures as plain data.

        Returns:
            The content of result.json.
        """
        settings = self.record.settings
        versions = {name: metadata.version(name) for name in ("embryo", "numpy", "numba", "cma")}
        return {
            "seed": settings.get("seed"),
            "search": settings.get("search"),
            "stages": settings.get("stages"),
            "fitness": self.fitness,
            "solved": self.solved,
            "reproduced": self.reproduced,
            "provenance": self.provenance,
            **self.details(),
            "generations": self.generations,
            "evaluations": self.evaluations,
            "seconds": round(self.seconds, 3),
            "stop": self.stop,
            "budget": self.record.budget,
            "resumed_from_best": self.resumed_from_best,
            "versions": {"python": platform.python_version()} | versions,
        }

    def report(self) -> list[str]:
        """Say how the run ended, and what it found.

        Returns:
            The lines that `embryo-optim` ends with.
        """
        verdict = {True: "Reproduced. ", False: "NOT reproduced. ", None: ""}[self.reproduced]
        effort = f"{self.seconds:.1f} s and {self.evaluations:,} evaluations"
        reason = self.stop_reasons[self.stop]
        return [f"{verdict}Stopped after {effort}: {reason}.", *self.findings()]

    def __repr__(self) -> str:
        return f"Result(solved={self.solved}, fitness={self.fitness:.3g}, stop={self.stop!r})"

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.draw().save(file, "PNG")
        return file.getvalue()


@dataclass(frozen=True, repr=False, kw_only=True)
class PictureResult(Result):
    """The result of a model that grows one picture and then stops.

    Attributes:
        target: What it should have grown, with its `name` and its `picture`.
        picture: What it grew: (height, width) or (height, width, 3), from 0 to 1.
        steps: How many steps that took.

    Example:
        ```python
        result = embryo.optimize("flag.png", model="epigenetic", genes=5)
        print(result.picture.shape, result.psnr, result.worst_pixel)
        ```
    """

    target: Target
    picture: np.ndarray
    steps: int

    @cached_property
    def error(self) -> float:
        """The colour error, from 0 for the target to 1 for the worst possible picture."""
        return float(fitness.colour_error(*self._colours))

    @cached_property
    def psnr(self) -> float:
        """The peak signal-to-noise ratio, in dB."""
        return float(fitness.psnr(*self._colours))

    @property
    def worst_pixel(self) -> float:
        """The largest difference from the target, in any channel of any pixel."""
        return float(self._pixel_errors.max())

    @property
    def solved(self) -> bool:
        """Whether the error is at most 0.01, and at most a tenth of the best flat picture's."""
        return self.error <= self._limit

    @property
    def reproduced(self) -> bool:
        """Whether it is solved, and no pixel is off by more than 0.25."""
        return self.solved and self.worst_pixel <= fitness.PIXEL_LIMIT

    def details(self) -> dict[str, object]:
        figures = {"error": self.error, "steps": self.steps, "psnr": self.psnr}
        target = {
            "name": self.target.name,
            **figures,
            "worst_pixel": self.worst_pixel,
            "solved": self.solved,
            "reproduced": self.reproduced,
        }
        return {**figures, "targets": [target]}

    def findings(self) -> list[str]:
        name = self.target.name
        lines = [f"{name}: {fitness.describe_error(self.error, self.psnr, self._limit)}"]
        if self.solved and not self.reproduced:
            misses = fitness.describe_misses(self._pixel_errors, self.picture.shape[1])
            lines.append(f"{name} is solved, but {misses}")
        return lines

    def draw(self) -> Image.Image:
        grown = Panel(f"grown, {self.psnr:.1f} dB", self.picture)
        return sheet([Panel("target", self.target.picture), grown], 2)

    @cached_property
    def _colours(self) -> tuple[np.ndarray, np.ndarray]:
        return as_colours(self.target.picture), as_colours(self.picture)

    @cached_property
    def _limit(self) -> float:
        return float(fitness.solved_limit(self._colours[0]))

    @cached_property
    def _pixel_errors(self) -> np.ndarray:
        return fitness.pixel_errors(*self._colours)
