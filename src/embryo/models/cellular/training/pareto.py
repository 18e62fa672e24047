"""`--search pareto`: NSGA-II with one objective per target, through each kind of stages."""

import contextlib
from typing import Any

import numpy as np

from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.objectives.whole_genome import GuidingFitness
from embryo.models.cellular.training.schedule import WARM_STEP, Schedule, attempt_from
from embryo.search.clock import Finished
from embryo.search.nsga2 import Nsga2
from embryo.search.objective import BlackBox, Outcome
from embryo.search.optimiser import Attempt, Patience

PARETO_POPULATION = 64


class ParetoSchedule(Schedule):
    """The best genome is the one with the best combined fitness; `front` has the others."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._fronts: list[list[np.ndarray]] = []  # the genomes on each attempt's last front

    def scaffold(self) -> None:
        readout = ReadoutFitness(self.problem)
        if start := self.start_on_scaffold:
            self.improve(start)
        for _ in self.restarts(patience=3):
            self.evolve("read-out", readout, self.scatter(readout, 0.5), patience=300)

    def growing(self) -> None:
        rungs = {side: GuidingFitness(self.problem, side) for side in self.ladder(8, 1.41)}
        for _ in self.restarts(patience=3):
            points = self.scatter(rungs[self.problem.side], 0.2)
            for side, rung in rungs.items():
                points = self.evolve(f"growing at {side}", rung, points, patience=100)

    def improve(self, start: Outcome) -> None:
        whole = self.published()
        self.evolve("continuing", whole, self._scatter_around(start, whole), patience=100)

    def direct(self) -> None:
        whole = self.published()
        start = self.tracker.start
        points = self._scatter_around(start, whole) if start else self.scatter(whole, 0.2)
        self.evolve("direct", whole, points, 1 << 62 if self.tracker.has_budget else 300)
        raise Finished("stalled")

    def front(self, best: Outcome) -> list[Outcome]:
        """The genomes that no other beats on every target, verified, in order of the first."""
        from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

        verdicts = [best]
        with contextlib.suppress(Finished), self.tracker.clock.verifying():  # as time allows
            for genome in (genome for front in self._fronts for genome in front):
                verdicts.append(self._objective.verify(genome))
                verdicts[-1].provenance = self._objective.provenance
        scores, first = np.unique(
            [verdict.scores for verdict in verdicts], axis=0, return_index=True
        )
        winners = NonDominatedSorting().do(scores, only_non_dominated_front=True)
        return [verdicts[first[i]] for i in sorted(winners)]

    def scatter(
        self, objective: BlackBox, step: float, centre: np.ndarray | None = None
    ) -> np.ndarray:
        cmaes = self.cmaes
        centre = self.start(objective.size) if centre is None else centre
        steps = np.resize(cmaes.step_sizes or step, objective.size)
        return self.rng.normal(
            centre, steps, (cmaes.population or PARETO_POPULATION, objective.size)
        )

    def _scatter_around(self, start: Outcome, objective: BlackBox) -> np.ndarray:
        points = self.scatter(objective, WARM_STEP, attempt_from(start, "", objective).point)
        points[0] = start.genome
        return points

    def evolve(
        self, stage: str, objective: BlackBox, points: np.ndarray, patience: int
    ) -> np.ndarray:
        """Run NSGA-II until its best combined score stalls, and return its population."""
        attempt, nsga = Attempt(stage, objective, points[0]), Nsga2(objective, points, self.rng)
        carried_state = None
        try:
            carried_state = self.tracker.run(attempt, nsga, Patience(patience))
        finally:
            if objective.verify_below:  # at full size
                self._objective, front = objective, (carried_state or nsga.carried_state())["front"]
                self._fronts = [*self._fronts[-3:], [objective.genome(point) for point in front]]
        if objective.verify_below:
            self.tracker.conclude(attempt)
        return carried_state["points"]
