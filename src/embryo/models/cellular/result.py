"""What a run of the cellular model found."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np
from PIL import Image

from embryo.fitness import combine, describe_error, describe_misses
from embryo.formats.files import write_csv
from embryo.formats.params import Params, write_params
from embryo.interface.result import Result
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.settings import Plan
from embryo.pixels import as_picture
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.viewer.drawing import Panel, sheet
from embryo.viewer.plots import draw_front

_ADVICE = ", or the default search with the network's size left open"
_REPAIRS = {
    True: "repairs damage",
    False: "does not repair damage",
    None: "stopped before its self-repair was tested",
}


@dataclass(frozen=True)
class TargetResult:
    """How one target came out, in float64 at full size.

    Attributes:
        worst_pixel: the largest difference in any channel, from the best that the cells could show.
        repairs: None if the run was stopped before that had been tested.
    """

    name: str
    error: float
    steps: int
    psnr: float
    worst_pixel: float
    settled: bool
    solved: bool
    reproduced: bool
    repairs: bool | None


def target_results(verdict: Verdict, names: list[str]) -> list[TargetResult]:
    """This runs the verdict's last checks, as far as there is time for them."""
    settled = verdict.monitor_content
    repairs = np.where(verdict.solved, np.array(None), False)
    with contextlib.suppress(Finished):
        settled = verdict.settled
        repairs = verdict.repairs
    columns = (
        verdict.errors,
        verdict.steps,
        verdict.psnr,
        verdict.pixel_errors.max(1),
        settled,
        verdict.solved,
        verdict.reproduced,
        repairs,
    )
    rows = zip(names, *(column.tolist() for column in columns), strict=True)
    return [TargetResult(*row) for row in rows]


@dataclass(frozen=True, repr=False, kw_only=True)
class CellularResult(Result):
    """result.reproduced, result.targets[0].error, result.embryo().picture()"""

    verdict: Verdict  # the part of `best` that is about colour
    targets: list[TargetResult]
    quadtree_error: float | None  # the yardstick for a variable grid, if there was time for it
    sized: bool  # whether the search chose the network's size
    kept_earlier_grid: bool  # whether an extended run's new grid was coloured less well
    front: list[Outcome]  # of a Pareto search

    stop_reasons: ClassVar = Result.stop_reasons | {
        "grid_limit": "the colours were as close as the cells allow"
    }

    @property
    def plan(self) -> Plan:
        """The `search` and the `stages` that were used."""
        return self.record.settings[Plan]

    @property
    def solved(self) -> bool:
        return all(target.solved for target in self.targets)

    @property
    def reproduced(self) -> bool:
        return all(target.reproduced for target in self.targets)

    @property
    def constructed(self) -> bool:
        """Whether the genome stems from the scaffold."""
        return self.best.provenance == "constructed"

    @property
    def structure(self) -> StructureVerdict | None:
        """Of a variable grid."""
        structure = self.verdict.problem.structure
        return structure if isinstance(structure, StructureVerdict) else None

    def embryo(self, target: int = 0) -> Embryo:
        """The best genome's embryo, grown under the signal of that target."""
        shape = self.structure
        grid = Embryo.of(shape.problem.automaton, shape.genome) if shape else None
        embryo = Embryo.of(self.verdict.problem.automaton.on(None), self.genome, grid)
        embryo.target = target
        embryo.develop()
        return embryo

    def details(self) -> dict[str, Any]:
        details = {
            "error": float(self.verdict.errors.max()), "steps": int(self.verdict.steps.max()),
            "weights": len(self.genome), "constructed": self.constructed,
            "targets": [vars(target) for target in self.targets],
        }  # fmt: skip
        if grid := self.structure:
            details["structure"] = {
                "error": float(combine(grid.errors, grid.problem.combine)),
                "quadtree_error": self.quadtree_error,
                "errors": grid.errors.tolist(), "fitness": grid.fitness,
                "cells": len(grid.tiling.tiles), "steps": grid.steps, "settled": grid.settled,
                "constructed": grid.provenance == "constructed",
            }  # fmt: skip
        return details

    def findings(self) -> list[str]:
        problem = self.verdict.problem
        lines = []
        for j, target in enumerate(self.targets):
            lines.append(_outcome(target, problem.limits[j]))
            if target.solved and not target.reproduced:
                misses = describe_misses(
                    self.verdict.pixel_errors[j], problem.automaton.config.width
                )
                lines.append(f"{target.name} is solved, but {misses}")
        if not self.generations and not self.genome.any():
            lines.append("No genome had been verified by then, so all weights are zero.")
        if grid := self.structure:
            errors = " ".join(f"{error:.4g}" for error in grid.errors)
            if self.quadtree_error:
                errors += f" (the best quadtree has {self.quadtree_error:.4g})"
            ending = "settled" if grid.settled else "not settled"
            lines.append(f"structure: {len(grid.tiling.tiles)} cells, error {errors}, {ending}")
            if problem.unsolvable.any():
                lines.append(
                    "These cells mix too many colours for any genome to solve the picture."
                )
        if self.kept_earlier_grid:
            lines.append("The new grid was coloured less well, so the earlier one is kept.")
        if grid and grid.provenance == "constructed":
            lines.append("The structure genome was constructed, not evolved.")
        lines.append(f"network: {describe_network(problem.automaton)}")
        if self.constructed:
            lines += scaffold_note("were")
        elif self.plan.stages == "scaffold" and self.generations:
            lines.append("The scaffold did not win: no weight of this genome was constructed.")
        if self.front:
            lines.append(f"The Pareto front has {len(self.front)} genomes: see front.png.")
        if not self.reproduced and self.stop != "interrupted":
            lines.append(f"Try a longer --time-limit{'' if self.sized else _ADVICE}.")
        return lines

    def draw(self) -> Image.Image:
        verdict, panels = self.verdict, []
        width, tiling = verdict.problem.automaton.config.width, verdict.problem.automaton.tiling
        for j, (target, grown) in enumerate(
            zip(verdict.problem.targets, verdict.pictures, strict=True)
        ):
            title = f"grown, error {verdict.errors[j]:.2g}"
            panels.append(Panel(f"target {j}", as_picture(target, width)))
            panels.append(Panel(title, as_picture(grown, width), tiling=tiling))
        return sheet(panels, 2 * int(np.sqrt(len(self.targets) / 2 + 0.5)))

    def save_extras(self, folder: Path) -> None:
        if not self.front:
            return
        (folder / "front").mkdir(exist_ok=True)
        for earlier in folder.glob("front/*.params"):
            earlier.unlink()
        targets, joint = range(len(self.targets)), isinstance(self.best, JointVerdict)
        goals = ["structure", "colour"] if joint else list(map(str, targets))
        rows = [
            ["params", *(f"fitness_{goal}" for goal in goals), *(f"error_{j}" for j in targets)]
        ]
        for number, each in enumerate(self.front):
            name = f"front/{number}.params"
            config = msgspec.to_builtins(each.config)
            params = Params(each.genome, config, folder.resolve().name, each.provenance)
            write_params(folder / name, params)
            rows.append([name, *each.scores.tolist(), *each.errors.tolist()])
        write_csv(folder / "front.csv", rows)
        labels = goals if joint else [f"target {goal}" for goal in goals]
        scores = np.array([each.scores for each in self.front])
        draw_front(scores, self.best.scores, labels, folder / "front.png")


def describe_network(automaton: Automaton) -> str:
    config = automaton.config
    hidden = f", hidden={json.dumps(config.hidden)}" if config.controller == "mlp" else ""
    sizes = f"states={config.states}, chemicals={config.chemicals}{hidden}"
    return f"{config.controller}, {sizes}, {automaton.controller.size:,} weights"


def scaffold_note(tense: str) -> list[str]:
    return [
        f"The weights of the chemical outputs and of one hidden neuron per chemical {tense}",
        "constructed, not evolved: they lay down gradients that tell a cell where it is.",
        "--set stages=growing evolves them all.",
    ]


def _outcome(target: TargetResult, limit: float) -> str:
    error = describe_error(target.error, target.psnr, limit)
    if not target.settled:
        return f"{target.name}: {error}, does not settle"
    line = f"{target.name}: {error}, settles in {target.steps} steps"
    return f"{line}, {_REPAIRS[target.repairs]}" if target.solved else f"{line}, not solved"
