"""What a run found."""

import io
import platform
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from embryo.objective import Outcome
from embryo.settings import Plan

_STOPS = {
    "reproduced": "the goal was reached",
    "grid_limit": "the colours were as close as the cells allow",
    "stalled": "progress had ended",
    "converged": "the search had converged",
    "stop_fitness": "stop_fitness was reached",
    "evaluations": "the budget of evaluations was spent",
    "generations": "the budget of generations was spent",
    "genes": "the genome was full",
    "time_limit": "the time was up",
    "interrupted": "it was interrupted",
}


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(ABC):
    """The outcome of `optimize`. Each model adds to it. A notebook shows it as a picture."""

    best: Outcome
    plan: Plan
    budget: dict[str, Any]
    generations: int
    evaluations: int
    seconds: float
    stop: str
    resumed_from_best: bool  # whether a resumed search could not restore its exact state
    folder: Path | None

    @property
    def genome(self) -> np.ndarray:
        return self.best.genome

    @property
    def fitness(self) -> float:
        return self.best.fitness

    @property
    def solved(self) -> bool | None:
        """None where there is no picture to reproduce."""
        return None

    @property
    def reproduced(self) -> bool | None:
        """Solved, and no pixel is off by more than 0.25. None where there is no picture."""
        return None

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The model's part of result.json: at least `error`, `steps` and `targets`."""

    @abstractmethod
    def findings(self) -> list[str]:
        """The same, in words."""

    @abstractmethod
    def draw(self) -> Image.Image:
        """best.png"""

    def save_extras(self, folder: Path) -> None:  # noqa: B027
        """Write any files that are the model's own."""

    def summary(self) -> dict[str, Any]:
        """The content of result.json."""
        versions = {name: metadata.version(name) for name in ("embryo", "numpy", "numba", "cma")}
        return {
            "seed": self.plan.seed, "search": self.plan.search,
            "stages": self.plan.stages or "freezing",
            "fitness": self.fitness, "solved": self.solved, "reproduced": self.reproduced,
            **self.details(),
            "generations": self.generations, "evaluations": self.evaluations,
            "seconds": round(self.seconds, 3), "stop": self.stop, "budget": self.budget,
            "resumed_from_best": self.resumed_from_best,
            "versions": {"python": platform.python_version()} | versions,
        }  # fmt: skip

    def report(self) -> list[str]:
        verdict = {True: "Reproduced. ", False: "NOT reproduced. ", None: ""}[self.reproduced]
        effort = f"{self.seconds:.1f} s and {self.evaluations:,} evaluations"
        return [f"{verdict}Stopped after {effort}: {_STOPS[self.stop]}.", *self.findings()]

    def __repr__(self) -> str:
        return f"Result(solved={self.solved}, fitness={self.fitness:.3g}, stop={self.stop!r})"

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.draw().save(file, "PNG")
        return file.getvalue()
