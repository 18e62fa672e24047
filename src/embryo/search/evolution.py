"""`--search cmaes`: CMA-ES alone, through each kind of stages."""

import numpy as np
from numpy.typing import ArrayLike

from embryo.cellular.objectives.base import Sampled
from embryo.cellular.objectives.development import Development, Published
from embryo.cellular.objectives.readout import Readout
from embryo.cellular.verdict import Verdict
from embryo.search.cmaes import Strategy, default_population
from embryo.search.optimiser import Attempt, Patience
from embryo.search.stages import Stages
from embryo.search.tracker import Finished


class Evolution(Stages):
    _refined, _direct_step = np.empty(0), 0.1

    def scaffold(self) -> None:
        readout, tracker, cmaes = Readout(self.problem), self.tracker, self.settings.cmaes
        for restart in self.restarts(patience=12):
            steps: ArrayLike = 0.5 if restart else cmaes.step_sizes or 0.5
            population = max(cmaes.population or 50, 50 if restart else 0)
            if restart and self.problem.species.tiling:  # uneven ramps make long, narrow valleys
                population = 20
            patience = min(100 + 25 * restart, 400) * 50 // population
            attempt = Attempt("read-out", readout, self.start(readout.size))
            tracker.conclude(self.evolve(attempt, steps, max(patience, 20), population))
            if restart % 6 == 5:
                self.refine()

    def refine(self) -> None:
        """Let every weight of the best genome move a little, unless that has been tried."""
        tracker, best = self.tracker, self.tracker.best
        if not isinstance(best, Verdict) or np.array_equal(best.genome, self._refined):
            return
        whole = Development(best.problem, best.problem.side)
        whole.constructed = tracker.constructed
        if best.problem.repair and not tracker.constructed:
            whole.demand_repair(self.rng)
        attempt = Attempt("refining", whole, best.genome)
        tracker.conclude(self.evolve(attempt, 1e-3 * abs(best.genome) + 1e-5, patience=40))
        self._refined = (tracker.best or best).genome

    def growing(self) -> None:
        tracker = self.tracker
        rungs = {side: Development(self.problem, side) for side in self.ladder(8, 1.41)}
        for _ in self.restarts(patience=40):
            point = self.start(self.problem.species.controller.size)
            steps: ArrayLike = self.settings.cmaes.step_sizes or 0.1
            for side, rung in rungs.items():
                attempt = Attempt(f"growing at {side}", rung, point)
                goal = 0.4 * self.problem.limits.min() if side < self.problem.side else 0
                self.evolve(attempt, steps, patience=60, goal=goal)
                if self.records.outclassed(side, attempt.score):
                    break
                point, steps = attempt.point, 0.03
            else:
                tracker.conclude(attempt)
                if tracker.fragile:
                    rung.demand_repair(self.rng)

    def direct(self) -> None:
        objective, tracker = self.published(), self.tracker
        attempt = Attempt("direct", objective, self.start(objective.size))
        strategy = self._strategy(attempt, self.settings.cmaes.step_sizes or self._direct_step)
        stalled = Patience(16, gain=0.01)
        while not tracker.run(attempt, strategy, Patience(60))["done"]:
            tracker.conclude(attempt)
            if tracker.fragile and isinstance(objective, Published) and not objective.damage:
                objective.demand_repair(self.rng)
                attempt.rescore("direct with damage")
                stalled = Patience(16, gain=0.01)
            elif stalled.exhausted_by(attempt.score) and not tracker.has_budget:
                raise Finished("stalled")
        raise Finished("converged")

    def _strategy(
        self, attempt: Attempt[Sampled], steps: ArrayLike, population: int | None = None
    ) -> Strategy:
        size, cmaes = attempt.objective.size, self.settings.cmaes
        population = population or cmaes.population or default_population(size)
        return Strategy(attempt, steps, population, cmaes, self.rng)

    def evolve(
        self,
        attempt: Attempt[Sampled],
        steps: ArrayLike,
        patience: int,
        population: int | None = None,
        goal: float = 0.0,
    ) -> Attempt[Sampled]:
        """Run CMA-ES until it converges, stalls or reaches the goal."""
        strategy = self._strategy(attempt, steps, population)
        self.tracker.run(attempt, strategy, Patience(patience), goal)
        return attempt
