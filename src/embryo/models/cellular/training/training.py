"""A search of the cellular model, from its phases to its result and its files."""

import contextlib
import hashlib

import numpy as np

from embryo.formats.cells import cells_text
from embryo.formats.params import Genomes, Params, params_text
from embryo.interface.identities import identify, name_of
from embryo.interface.inputs import Pictures
from embryo.interface.phases import Phases
from embryo.interface.task import Task
from embryo.interface.training import Training
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.result import (
    CellularResult,
    describe_network,
    scaffold_note,
    target_results,
)
from embryo.models.cellular.settings import STRUCTURE_FILE, Plan
from embryo.models.cellular.training.defaults import (
    LARGEST_GROWN_SIDE,
    is_differentiable,
    resolve,
    scaffold_obstacle,
)
from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.gradient import GradientSchedule
from embryo.models.cellular.training.hybrid import HybridSchedule
from embryo.models.cellular.training.pareto import ParetoSchedule
from embryo.models.cellular.training.saved import check_initial, verify_saved
from embryo.models.cellular.training.schedule import Schedule
from embryo.models.cellular.training.structure_search import SimultaneousSchedule, StructureSchedule
from embryo.pixels import as_colours
from embryo.search.clock import Finished
from embryo.search.objective import Outcome
from embryo.search.tracker import Progress
from embryo.workers import Workers

SCHEDULES: dict[str, type[Schedule]] = {
    "cmaes": EvolutionSchedule,
    "gradient": GradientSchedule,
    "hybrid": HybridSchedule,
    "pareto": ParetoSchedule,
}
"""By the value of the setting `search`."""

_STRUCTURE_SHARE = 0.85  # of a time limit; colouring is quick


class CellularTraining(Training):
    """A variable grid has a phase for structure and then one for colour.

    The static grid has a single phase, as does `phases: simultaneous`.
    """

    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task, workers)
        assert isinstance(task.inputs, Pictures)
        self.settings, automaton = resolve(task)
        plan = self.settings[Plan]
        self._plan = plan
        self._names = [target.name for target in task.inputs.targets]
        shape = automaton.config.channels, automaton.cells
        colours = [np.broadcast_to(as_colours(each.picture), shape) for each in task.inputs.targets]
        self.problem = Problem(
            automaton,
            np.array(colours),
            combine=str(plan.combine),
            custom_error=task.plugins.get("fitness"),
            workers=workers,
            repair=plan.repair,
            sampled=plan.colour_error == "sampled",
            sizes=plan.sizes,
        )
        sides = self.problem.sides  # the result is shown at the one that is nearest to the targets'
        self.problem = self.problem.scaled(int(np.clip(self.problem.side, sides[0], sides[-1])))
        self._two_phases = automaton.config.grid == "variable" and plan.phases == "sequential"
        if self._two_phases:
            self.phase_headings = ("%% color optimization",)  # as the 2010 program printed it
        if task.initial:
            check_initial(task.initial, automaton, plan)

    def header(self) -> list[str]:
        automaton = self.problem.automaton
        config = automaton.config
        plan = self._plan
        kind = "grey" if config.channels == 1 else "RGB"
        size = f"{config.width}x{config.height}, {kind}, {config.grid} grid"
        if plan.sizes:
            size += ", at every longer side from {} to {}".format(*plan.sizes)
        network = describe_network(automaton)
        if self._chooses_network:
            network = "sized to suit the pictures"
        lines = [
            f"targets: {', '.join(self._names)} ({size})",
            f"search: {plan.search}, stages: {plan.stages}, seed: {self.settings.get('seed')}",
            f"network: {network}",
        ]
        if plan.stages == "scaffold":
            lines += scaffold_note("are", plan.stages)
            is_default = self.task.settings[Plan].stages is None and not self.task.initial
            if is_default:
                lines.append(
                    f"The scaffold is the default above {LARGEST_GROWN_SIDE} pixels a side, where "
                    "learning every weight takes minutes or more."
                )
        return lines

    def train(self, phases: Phases) -> CellularResult:
        problem = self.problem
        quadtree_error = None
        if problem.automaton.config.grid == "variable":
            with contextlib.suppress(Finished):  # there may be no time for it
                quadtree_error = problem.quadtree_error
        premise = ""  # the tiling's digest: a resumed colour phase starts afresh if it has changed
        if self._two_phases:
            structure = self._find_structure(phases)
            problem = problem.on(structure.tiling, structure)
            premise = hashlib.sha256(structure.tiling.tiles.tobytes()).hexdigest()
        simultaneous = self._plan.phases == "simultaneous"
        kind = SimultaneousSchedule if simultaneous else SCHEDULES[str(self._plan.search)]
        schedule = kind(problem, self.settings, phases.tracker)
        best = phases.run(lambda _: schedule.search(), schedule.zero_outcome, premise=premise)
        verdict = best.colour if isinstance(best, JointVerdict) else best
        assert isinstance(verdict, Verdict)
        with phases.tracker.clock.verifying():
            targets = target_results(verdict, self._names)
        front = schedule.front(best) if isinstance(schedule, ParetoSchedule) else []
        same_grid = np.array_equal(verdict.problem.attainable, problem.attainable)
        return CellularResult(
            best=best,
            record=phases.record(),
            verdict=verdict,
            targets=targets,
            quadtree_error=quadtree_error,
            sized=self._chooses_network,
            remedies=self._remedies(),
            kept_earlier_grid=self._two_phases and not same_grid,
            front=front,
        )

    def verify(self, genomes: Genomes) -> Outcome:
        return verify_saved(genomes, self.problem, self._plan)

    def identities(self) -> dict[str, str]:
        problem = self.problem
        config = problem.automaton.config
        custom = [key for key in ("controller", "monitor") if getattr(config, key) == "custom"]
        code = {key: name_of(self.task.plugins[key]) for key in custom}
        if error := problem.custom_error:
            # A function is known by its name, and by its value on fixed pictures.
            pictures = np.random.default_rng(0).random((1, *problem.targets.shape))
            code["fitness"] = identify(error, lambda: float(problem.errors(pictures).sum()))
        return code

    def files(self, best: Outcome, run: str) -> dict[str, str]:
        grid: Outcome | None = best
        if isinstance(best, JointVerdict):
            grid = best.structure
        elif isinstance(best, Verdict):
            grid = best.problem.structure
        files = {}
        if isinstance(grid, StructureVerdict):
            params = self.params(_with_steps(grid.steps, grid.genome), grid.config, run)
            params = params._replace(provenance=grid.provenance, score=grid.fitness)
            files[STRUCTURE_FILE] = params_text(params)
            files["cells.params"] = cells_text(grid.tiling.tiles, run)
        if best is not grid:
            files |= super().files(best, run)
        return files

    def generation_file(self, progress: Progress, run: str) -> tuple[str, Params]:
        if not isinstance(progress.best, StructureVerdict):
            return super().generation_file(progress, run)
        numbers = _with_steps(progress.best.steps, progress.genome)
        return STRUCTURE_FILE, self.params(numbers, progress.config, run)

    @property
    def _chooses_network(self) -> bool:
        """Whether the search will try networks of several sizes."""
        descends = self._plan.search in ("gradient", "hybrid")
        return descends and bool(self.settings.left_open) and self._plan.stages != "direct"

    def _remedies(self) -> list[str]:
        """What might help, if the search falls short."""
        plan = self._plan
        automaton = self.problem.automaton
        remedies = ["more time (--time-limit SECONDS)"]
        if not self._chooses_network and automaton.config.controller == "mlp":
            remedies.append("a larger network (--set hidden=, states= and chemicals=)")
        if plan.search in ("cmaes", "pareto") and is_differentiable(self.task, automaton):
            remedies.append("gradients (--search hybrid)")
        if plan.stages != "scaffold" and not scaffold_obstacle(plan, automaton):
            remedies.append("the constructed scaffold (--set stages=scaffold)")
        return remedies

    def _find_structure(self, phases: Phases) -> StructureVerdict:
        """Run the structure phase, unless the run goes on from a colour genome and its grid."""
        if isinstance(phases.start, Verdict):
            structure = phases.start.problem.structure
            assert structure
            phases.skip(structure)
        else:
            schedule = StructureSchedule(self.problem, self.settings, phases.tracker)
            structure = phases.run(
                lambda _: schedule.search(), schedule.zero_outcome, _STRUCTURE_SHARE
            )
        assert isinstance(structure, StructureVerdict)
        return structure


def _with_steps(steps: int, genome: np.ndarray) -> np.ndarray:
    """The numbers of a structure genome's file: its steps, as an integer, and its weights."""
    return np.array([steps, *genome.tolist()], object)
