"""What a run found."""

import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from embryo.cellular.embryo import Embryo
from embryo.cellular.verdict import Verdict
from embryo.settings import Plan


@dataclass(frozen=True)
class TargetResult:
    """How one target came out, in float64 at full size."""

    name: str
    error: float
    steps: int
    psnr: float
    settled: bool
    solved: bool
    repairs: bool


@dataclass(frozen=True, repr=False)
class Result:
    """The outcome of `optimize`.

    result.solved, result.fitness, result.targets[0].error
    result.embryo().picture()
    """

    verdict: Verdict
    plan: Plan
    targets: list[TargetResult]
    generations: int
    evaluations: int
    seconds: float
    stop: str
    folder: Path | None
    constructed: bool  # whether the genome stems from the scaffold
    front: list[Verdict]  # of a Pareto search

    @property
    def genome(self) -> np.ndarray:
        return self.verdict.genome

    @property
    def fitness(self) -> float:
        return self.verdict.fitness

    @property
    def solved(self) -> bool:
        return all(target.solved for target in self.targets)

    def embryo(self, target: int = 0) -> Embryo:
        """The best genome's embryo, grown under the signal of that target."""
        embryo = Embryo.of(self.verdict.problem.species, self.genome)
        embryo.target = target
        embryo.develop()
        return embryo

    def summary(self) -> dict[str, Any]:
        """The content of result.json."""
        versions = {name: metadata.version(name) for name in ("embryo", "numpy", "numba", "cma")}
        return {
            "seed": self.plan.seed, "search": self.plan.search, "stages": self.plan.stages,
            "fitness": self.fitness, "solved": self.solved, "weights": len(self.genome),
            "constructed": self.constructed,
            "generations": self.generations, "evaluations": self.evaluations,
            "seconds": round(self.seconds, 3), "stop": self.stop,
            "targets": [vars(target) for target in self.targets],
            "versions": {"python": platform.python_version()} | versions,
        }  # fmt: skip

    def __repr__(self) -> str:
        return f"Result(solved={self.solved}, fitness={self.fitness:.3g}, stop={self.stop!r})"


def target_results(verdict: Verdict, names: list[str]) -> list[TargetResult]:
    columns = verdict.errors, verdict.steps, verdict.psnr
    checks = verdict.settled, verdict.solved, verdict.repairs
    rows = zip(names, *(array.tolist() for array in (*columns, *checks)), strict=True)
    return [TargetResult(*row) for row in rows]
