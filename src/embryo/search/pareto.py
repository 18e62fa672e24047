"""`--search pareto`: NSGA-II with one objective per target, through each kind of stages."""

from typing import Any

import numpy as np

from embryo.cellular import fitness
from embryo.cellular.objectives.base import Sampled
from embryo.cellular.objectives.development import Development, Published
from embryo.cellular.objectives.readout import Readout
from embryo.cellular.verdict import Verdict
from embryo.search.stages import Stages
from embryo.search.tracker import Finished, Patience

_POPULATION = 64


class Pareto(Stages):
    """The best genome is the one with the best combined fitness; `front` has the others."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._fronts: list[list[np.ndarray]] = []  # the genomes on each attempt's last front

    def scaffold(self) -> None:
        readout = Readout(self.problem)
        for _ in self.restarts(patience=3):
            self._evolve("read-out", readout, self._scatter(readout, 0.5), patience=300)

    def growing(self) -> None:
        rungs = {side: Development(self.problem, side) for side in self.ladder(8, 1.41)}
        for _ in self.restarts(patience=3):
            points = self._scatter(rungs[self.problem.side], 0.2)
            for side, rung in rungs.items():
                points = self._evolve(f"growing at {side}", rung, points, patience=100)

    def direct(self) -> None:
        whole = Published(self.problem)
        self._evolve(
            "direct", whole, self._scatter(whole, 0.2), 1 << 62 if self.tracker.has_budget else 300
        )
        raise Finished("stalled")

    def front(self, best: Verdict) -> list[Verdict]:
        """The genomes that no other beats on every target, verified, in order of the first."""
        from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

        verdicts = [
            best,
            *(Verdict(self.problem, g, best) for front in self._fronts for g in front),
        ]
        scores, first = np.unique(
            [verdict.scores for verdict in verdicts], axis=0, return_index=True
        )
        winners = NonDominatedSorting().do(scores, only_non_dominated_front=True)
        return [verdicts[first[i]] for i in sorted(winners)]

    def _scatter(self, objective: Sampled, step: float) -> np.ndarray:
        cmaes, size = self.settings.cmaes, objective.size
        steps = np.resize(cmaes.step_sizes or step, size)
        return self.rng.normal(self.start(size), steps, (cmaes.population or _POPULATION, size))

    def _evolve(
        self, stage: str, objective: Sampled, points: np.ndarray, patience: int
    ) -> np.ndarray:
        """Run NSGA-II until its best combined score stalls, and return its population."""
        from embryo.search.nsga2 import Nsga2

        tracker, nsga = self.tracker, Nsga2(points, len(self.problem.targets), self.rng)
        attempt, stalled = tracker.begin(stage, objective, points[0]), Patience(patience)
        front = points[:0]
        try:
            while not stalled.exhausted_by(attempt.score):
                asked = nsga.ask()
                scores = objective.by_target(asked[: tracker.allow(len(asked))])
                if len(scores) == len(asked):
                    nsga.tell(scores)
                    front = nsga.front
                combined = fitness.combine(scores, self.problem.combine)
                tracker.record(
                    attempt, asked[combined.argmin()], float(combined.min()), len(scores)
                )
        finally:
            if objective.verify_below:  # at full size
                self._fronts = [*self._fronts[-3:], [objective.genome(point) for point in front]]
        if objective.verify_below:
            tracker.conclude(attempt)
        return nsga.points
