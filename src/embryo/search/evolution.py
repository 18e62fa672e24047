"""`--search cmaes`: CMA-ES alone, through each kind of stages."""

from numpy.typing import ArrayLike

from embryo.cellular.objectives.base import Sampled
from embryo.cellular.objectives.development import Development, Published
from embryo.cellular.objectives.readout import Readout
from embryo.cellular.verdict import Verdict
from embryo.search.cmaes import Strategy, default_population
from embryo.search.stages import Stages
from embryo.search.tracker import Attempt, Finished, Patience


class Evolution(Stages):
    _refined: Verdict | None = None

    def scaffold(self) -> None:
        readout, tracker, cmaes = Readout(self.problem), self.tracker, self.settings.cmaes
        for restart in self.restarts(patience=12):
            steps: ArrayLike = 0.5 if restart else cmaes.step_sizes or 0.5
            population = max(cmaes.population or 50, 50 if restart else 0)
            attempt = tracker.begin("read-out", readout, self.start(readout.size))
            tracker.conclude(self._evolve(attempt, steps, min(100 + 25 * restart, 400), population))
            if restart % 6 == 5:
                self.refine()

    def refine(self) -> None:
        """Let every weight of the best genome move a little, unless that has been tried."""
        tracker, best = self.tracker, self.tracker.best
        if not best or best is self._refined:
            return
        whole = Development(best.problem, best.problem.side)
        whole.constructed = tracker.constructed
        if best.problem.repair and not tracker.constructed:
            whole.demand_repair(self.rng)
        attempt = tracker.begin("refining", whole, best.genome)
        tracker.conclude(self._evolve(attempt, 1e-3 * abs(best.genome) + 1e-5, patience=40))
        self._refined = tracker.best

    def growing(self) -> None:
        tracker = self.tracker
        rungs = {side: Development(self.problem, side) for side in self.ladder(8, 1.41)}
        for _ in self.restarts(patience=40):
            point = self.start(self.problem.species.controller.size)
            steps: ArrayLike = self.settings.cmaes.step_sizes or 0.1
            for side, rung in rungs.items():
                attempt = tracker.begin(f"growing at {side}", rung, point)
                goal = 0.4 * self.problem.limits.min() if side < self.problem.side else 0
                self._evolve(attempt, steps, patience=60, goal=goal)
                if self.records.outclassed(side, attempt.score):
                    break
                point, steps = attempt.point, 0.03
            else:
                tracker.conclude(attempt)
                if tracker.fragile:
                    rung.demand_repair(self.rng)

    def direct(self) -> None:
        objective, tracker = Published(self.problem), self.tracker
        attempt = tracker.begin("direct", objective, self.start(objective.size))
        strategy = self._strategy(attempt, self.settings.cmaes.step_sizes or 0.1)
        slowed, stalled = Patience(60), Patience(1000, gain=0.01)
        while not strategy.advance(tracker):
            if slowed.exhausted_by(attempt.score):
                tracker.conclude(attempt)
            if tracker.fragile and objective.noise is None:
                objective.demand_repair(self.rng)
                attempt.rescore("direct, with noise")
                slowed, stalled = Patience(60), Patience(1000, gain=0.01)
            if stalled.exhausted_by(attempt.score) and not tracker.has_budget:
                raise Finished("stalled")
        raise Finished("converged")

    def _strategy(
        self, attempt: Attempt[Sampled], steps: ArrayLike, population: int | None = None
    ) -> Strategy:
        size, cmaes = attempt.objective.size, self.settings.cmaes
        population = population or cmaes.population or default_population(size)
        return Strategy(attempt, steps, population, cmaes, self.rng)

    def _evolve(
        self,
        attempt: Attempt[Sampled],
        steps: ArrayLike,
        patience: int,
        population: int | None = None,
        goal: float = 0.0,
    ) -> Attempt[Sampled]:
        """Run CMA-ES until it converges, stalls or reaches the goal."""
        strategy, stalled = self._strategy(attempt, steps, population), Patience(patience)
        while not strategy.advance(self.tracker):
            if attempt.score <= goal or stalled.exhausted_by(attempt.score):
                break
        return attempt
