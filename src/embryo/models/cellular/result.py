"""What a run of the cellular model found."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import msgspec
import numpy as np
from PIL import Image

from embryo.fitness import PIXEL_LIMIT, combine, describe_error, describe_misses
from embryo.formats.files import write_csv
from embryo.formats.params import Params, write_params
from embryo.interface.result import Result
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.range_verdict import RangeVerdict
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.settings import Plan
from embryo.pixels import as_picture
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.viewer.drawing import Panel, sheet
from embryo.viewer.plots import draw_front

_UNAIDED = {
    "evolved": "Every weight was evolved, without gradients.",
    "learnt": "Every weight was learnt, with gradients.",
}
_REPAIRS = {
    True: "repairs damage",
    False: "does not repair damage",
    None: "stopped before its self-repair was tested",
}


@dataclass(frozen=True)
class TargetResult:
    """How one target came out, in float64 at full size.

    With `sizes`, it is solved or reproduced only if that holds at every size.

    Attributes:
        name: The target's name.
        error: The colour error, from 0 for the target to 1 for the worst possible picture.
        noisy_error: That of a replay under the run's `noise` and `update_rate`. All other figures
            are of quiet steps.
        steps: How many steps the embryo took until its monitor was content, or gave up.
        psnr: The peak signal-to-noise ratio, in dB.
        worst_pixel: The largest difference in any channel of any pixel. On a variable grid, it is
            measured from the best that the pixel's cell could show.
        settled: Whether the monitor was content, and the embryo comes to a fixed point.
        solved: Whether it settled, and its error is within the limit and stays so.
        reproduced: Whether it is solved, and no pixel is off by more than 0.25.
        repairs: Whether it is solved, and regrows after each trial of wiping and of noise. None if
            the run was stopped before that had been tested.

    Example:
        ```python
        target = embryo.optimize("flag.png").targets[0]
        print(target.name, target.psnr, target.repairs)
        ```
    """

    name: str
    error: float
    noisy_error: float
    steps: int
    psnr: float
    worst_pixel: float
    settled: bool
    solved: bool
    reproduced: bool
    repairs: bool | None


def target_results(verdict: Verdict, names: list[str]) -> list[TargetResult]:
    """Each target's result. This runs the verdict's last checks, as far as there is time."""
    settled = verdict.monitor_content
    repairs: list[bool | None] = [None if solved else False for solved in verdict.solved]
    with contextlib.suppress(Finished):
        settled = verdict.settled
        repairs = verdict.repairs.tolist()
    return [
        TargetResult(
            name=name,
            error=float(verdict.errors[j]),
            noisy_error=float(verdict.noisy_errors[j]),
            steps=int(verdict.steps[j]),
            psnr=float(verdict.psnr[j]),
            worst_pixel=float(verdict.pixel_errors[j].max()),
            settled=bool(settled[j]),
            solved=bool(verdict.solved[j]),
            reproduced=bool(verdict.reproduced[j]),
            repairs=repairs[j],
        )
        for j, name in enumerate(names)
    ]


@dataclass(frozen=True, repr=False, kw_only=True)
class CellularResult(Result):
    """What `optimize` returns for the cellular model. `Result` has the rest.

    Attributes:
        targets: How each target came out.
        verdict: The replay of the best genome's colours, with its `pictures` as
            (target, channel, pixel).
        quadtree_error: The structure error of the best quadtree, to compare a variable grid's with.
            None on the static grid, or if there was no time to work it out.
        sized: Whether the search chose the network's size.
        remedies: What might help if the run fell short, each in a few words.
        kept_earlier_grid: Whether an extended run found a new grid, but kept the earlier grid
            because the new one was coloured less well.
        front: After a Pareto search, the genomes that no other beats on every score. Each has its
            `genome`, `scores` and `errors`.

    Example:
        ```python
        result = embryo.optimize("flag.png")
        print(result.reproduced, result.targets[0].error)
        picture = result.embryo().picture()
        ```
    """

    verdict: Verdict
    targets: list[TargetResult]
    quadtree_error: float | None
    sized: bool
    remedies: list[str]
    kept_earlier_grid: bool
    front: list[Outcome]

    stop_reasons: ClassVar = Result.stop_reasons | {
        "grid_limit": "the colours were as close as the cells allow"
    }

    @property
    def plan(self) -> Plan:
        """The `search` and the `stages` that were used."""
        return self.record.settings[Plan]

    @property
    def solved(self) -> bool:
        """Whether every target is solved."""
        return all(target.solved for target in self.targets)

    @property
    def reproduced(self) -> bool:
        """Whether every target is reproduced."""
        return all(target.reproduced for target in self.targets)

    @property
    def constructed(self) -> bool:
        """Whether the genome stems from the scaffold, so that some weights were set by design."""
        return self.provenance == "constructed"

    @property
    def structure(self) -> StructureVerdict | None:
        """A variable grid's `genome`, `tiling`, `errors` and `steps`. None on the static grid."""
        structure = self.verdict.problem.structure
        return structure if isinstance(structure, StructureVerdict) else None

    def embryo(self, target: int = 0) -> Embryo:
        """Grow the best genome.

        Args:
            target: Which target's signal it grows under, from 0.

        Returns:
            A new embryo, fully developed.
        """
        structure = self.structure
        grid = Embryo.of(structure.problem.automaton, structure.genome) if structure else None
        embryo = Embryo.of(self.verdict.problem.automaton.on(None), self.genome, grid)
        embryo.target = target
        embryo.develop()
        return embryo

    def details(self) -> dict[str, object]:
        """The model's part of result.json.

        Returns:
            The largest `error` of any target and size, the most `steps`, the number of `weights`,
            `constructed`, the `targets`, any `sizes`, and for a variable grid its `structure`.
        """
        details: dict[str, object] = {
            "error": float(self.verdict.errors.max()),
            "steps": int(self.verdict.steps.max()),
            "weights": len(self.genome),
            "constructed": self.constructed,
            "targets": [vars(target) for target in self.targets],
        }
        if isinstance(self.verdict, RangeVerdict):
            verdicts = self.verdict.by_side.values()
            details["error"] = max(float(each.errors.max()) for each in verdicts)
            details["sizes"] = [
                {
                    "side": side,
                    "error": float(each.errors.max()),
                    "psnr": float(each.psnr.min()),
                    "solved": bool(each.solved.all()),
                    "reproduced": bool(each.reproduced.all()),
                }
                for side, each in self.verdict.by_side.items()
            ]
        if grid := self.structure:
            details["structure"] = {
                "error": float(combine(grid.errors, grid.problem.combine)),
                "quadtree_error": self.quadtree_error,
                "errors": grid.errors.tolist(),
                "fitness": grid.fitness,
                "cells": len(grid.tiling.tiles),
                "steps": grid.steps,
                "settled": grid.settled,
                "provenance": grid.provenance,
                "constructed": grid.provenance == "constructed",
            }
        return details

    def findings(self) -> list[str]:
        """The model's findings, as text for people.

        Returns:
            Lines on each target, the grid and the network, and advice if the run fell short.
        """
        problem = self.verdict.problem
        width = problem.automaton.config.width
        elsewhere = "at every size" if problem.sizes else "after a long wait"
        lines = []
        for j, target in enumerate(self.targets):
            lines.append(_describe_target(target, problem.limits[j], elsewhere))
            if target.solved and target.worst_pixel > PIXEL_LIMIT:
                misses = describe_misses(self.verdict.pixel_errors[j], width)
                lines.append(f"{target.name} is solved, but {misses}")
            if problem.automaton.config.noisy:
                lines.append(f"{target.name} under noise: error {target.noisy_error:.2g}")
        if isinstance(self.verdict, RangeVerdict):
            lines += self._size_findings(self.verdict)
        if not self.generations and not self.genome.any():
            lines.append("No genome had been verified by then, so all weights are zero.")
        if grid := self.structure:
            lines += self._grid_findings(grid)
        lines.append(f"network: {describe_network(problem.automaton)}")
        if self.constructed:
            lines += scaffold_note("were", self.plan.stages)
        elif self.genome.any():
            lines.append(_UNAIDED[self.provenance])
        if self.front:
            lines.append(f"The Pareto front has {len(self.front)} genomes: see front.png.")
        if not self.reproduced and self.stop != "interrupted":
            lines.append(f"What might help: {'; '.join(self.remedies)}.")
        return lines

    def _grid_findings(self, grid: StructureVerdict) -> list[str]:
        errors = " ".join(f"{error:.4g}" for error in grid.errors)
        if self.quadtree_error:
            errors += f" (the best quadtree has {self.quadtree_error:.4g})"
        ending = "settled" if grid.settled else "not settled"
        lines = [f"structure: {len(grid.tiling.tiles)} cells, error {errors}, {ending}"]
        if self.verdict.problem.unsolvable.any():
            lines.append("These cells mix too many colours for any genome to solve the picture.")
        if self.kept_earlier_grid:
            lines.append("The new grid was coloured less well, so the earlier one is kept.")
        if grid.provenance == "constructed":
            lines.append("The structure genome was constructed, not evolved.")
        else:
            lines.append("The structure genome was evolved, without gradients.")
        return lines

    def _size_findings(self, verdict: RangeVerdict) -> list[str]:
        by_side = verdict.by_side
        worst = min(by_side, key=lambda side: by_side[side].psnr.min())
        lowest = f"lowest {by_side[worst].psnr.min():.1f} dB, at {worst}"
        lines = [f"sizes {min(by_side)} to {max(by_side)}: {lowest}"]
        unsolved = [side for side, each in by_side.items() if not each.solved.all()]
        inexact = [side for side, each in by_side.items() if not each.reproduced.all()]
        if unsolved:
            return [*lines, f"not solved at {_as_ranges(unsolved)}"]
        if inexact:
            return [*lines, f"solved at every size, but not reproduced at {_as_ranges(inexact)}"]
        return [*lines, "reproduced at every size"]

    def draw(self) -> Image.Image:
        """Draw what the run folder has as best.png.

        Returns:
            A sheet with each target beside the picture that was grown for it.
        """
        verdict = self.verdict
        automaton = verdict.problem.automaton
        width = automaton.config.width
        panels = []
        for j, target in enumerate(verdict.problem.targets):
            grown = as_picture(verdict.pictures[j], width)
            title = f"grown, error {verdict.errors[j]:.2g}"
            panels.append(Panel(f"target {j}", as_picture(target, width)))
            panels.append(Panel(title, grown, tiling=automaton.tiling))
        pairs_per_row = int(np.sqrt(len(self.targets) / 2 + 0.5))  # for a sheet that is near square
        return sheet(panels, 2 * pairs_per_row)

    def save_extras(self, folder: Path) -> None:
        """Write the Pareto front, if there is one: its genomes, front.csv and front.png.

        Args:
            folder: The run folder.
        """
        if not self.front:
            return
        (folder / "front").mkdir(exist_ok=True)
        for earlier in folder.glob("front/*.params"):
            earlier.unlink()
        targets = range(len(self.targets))
        if isinstance(self.best, JointVerdict):
            goals = ["structure", "colour"]
            labels = goals
        else:
            goals = [str(j) for j in targets]
            labels = [f"target {j}" for j in targets]
        fitness_columns = [f"fitness_{goal}" for goal in goals]
        error_columns = [f"error_{j}" for j in targets]
        rows = [["params", *fitness_columns, *error_columns]]
        for number, each in enumerate(self.front):
            name = f"front/{number}.params"
            config = msgspec.to_builtins(each.config)
            params = Params(each.genome, config, folder.resolve().name, each.provenance)
            write_params(folder / name, params)
            rows.append([name, *each.scores.tolist(), *each.errors.tolist()])
        write_csv(folder / "front.csv", rows)
        scores = np.array([each.scores for each in self.front])
        draw_front(scores, self.best.scores, labels, folder / "front.png")


def describe_network(automaton: Automaton) -> str:
    config = automaton.config
    hidden = f", hidden={json.dumps(config.hidden)}" if config.controller == "mlp" else ""
    sizes = f"states={config.states}, chemicals={config.chemicals}{hidden}"
    return f"{config.controller}, {sizes}, {automaton.controller.size:,} weights"


def scaffold_note(tense: str, stages: str | None) -> list[str]:
    """Lines that say which weights were not searched for. `tense` is "are" or "were"."""
    if stages != "scaffold":
        return ["The genome stems from an initial one, some of whose weights were constructed."]
    return [
        f"The weights of the chemical outputs and of one hidden neuron per chemical {tense}",
        "constructed: they lay down ramps that tell a cell where it is.",
        "With --set stages=growing, the search finds every weight.",
    ]


def _as_ranges(numbers: list[int]) -> str:
    """Rising numbers as text, such as "3, 5 to 8"."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _describe_target(target: TargetResult, limit: float, elsewhere: str) -> str:
    """`elsewhere` says where else a picture that is within its limit can fail."""
    error = describe_error(target.error, target.psnr, limit)
    if not target.settled:
        return f"{target.name}: {error}, does not settle"
    line = f"{target.name}: {error}, settles in {target.steps} steps"
    if target.solved:
        return f"{line}, {_REPAIRS[target.repairs]}"
    if target.error <= limit < target.noisy_error:
        return f"{line}, but not solved under noise"
    return f"{line}, but not solved {elsewhere}" if target.error <= limit else f"{line}, not solved"
