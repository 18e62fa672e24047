"""`--search cmaes`: CMA-ES alone, through each kind of stages."""

import numpy as np
from numpy.typing import ArrayLike

from embryo.errors import InputError
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.objectives.whole_genome import GuidingFitness, PublishedFitness
from embryo.models.cellular.training.schedule import WARM_STEP, Schedule, attempt_from
from embryo.search.clock import Finished
from embryo.search.cmaes import CmaEs, check_size, default_population
from embryo.search.objective import BlackBox, Outcome
from embryo.search.optimiser import Attempt, Patience

READOUT_POPULATION = 50


class EvolutionSchedule(Schedule):
    _refined, _direct_step = np.empty(0), 0.1

    def scaffold(self) -> None:
        readout, tracker, cmaes = ReadoutFitness(self.problem), self.tracker, self.cmaes
        if start := self.start_on_scaffold:
            earlier = ReadoutFitness(start.problem)
            attempt = Attempt("read-out", earlier, earlier.scaffold.readout(start.genome))
            tracker.conclude(self.evolve(attempt, cmaes.step_sizes or WARM_STEP, patience=100))
        if cmaes.initial_x:
            tracker.offer(readout, self.start(readout.size))
        for restart in self.restarts(patience=12):
            steps: ArrayLike = 0.5 if restart else cmaes.step_sizes or 0.5
            population = cmaes.population or READOUT_POPULATION
            if restart:
                population = max(population, READOUT_POPULATION)
            if restart and self.problem.automaton.tiling:  # uneven ramps make long, narrow valleys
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
        try:
            check_size(len(best.genome), None, self.cmaes)
        except InputError:  # only descent can search so large a network
            return
        whole = GuidingFitness(best.problem, best.problem.side)
        if best.problem.repair and best.provenance != "constructed":
            whole.demand_repair(self.rng)
        attempt = attempt_from(best, "refining", whole)
        tracker.conclude(self.evolve(attempt, 1e-3 * abs(best.genome) + 1e-5, patience=40))
        self._refined = (tracker.best or best).genome

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, Verdict)
        attempt = attempt_from(
            start, "continuing", GuidingFitness(start.problem, start.problem.side)
        )
        steps = self.cmaes.step_sizes or WARM_STEP
        self.tracker.conclude(self.evolve(attempt, steps, patience=100))

    def growing(self) -> None:
        tracker = self.tracker
        rungs = {side: GuidingFitness(self.problem, side) for side in self.ladder(8, 1.41)}
        for _ in self.restarts(patience=40):
            point = self.start(self.problem.automaton.controller.size)
            steps: ArrayLike = self.cmaes.step_sizes or 0.1
            for side, rung in rungs.items():
                attempt = Attempt(f"growing at {side}", rung, point)
                goal = 0.4 * self.problem.limits.min() if side < self.problem.side else 0
                self.evolve(attempt, steps, patience=60, goal=goal)
                if self.records.outclassed(side, attempt.score):
                    break
                point, steps = attempt.point, 0.03
            else:
                tracker.conclude(attempt)
                if self.fragile:
                    rung.demand_repair(self.rng)

    def direct(self) -> None:
        objective, tracker = self.published(), self.tracker
        attempt = self.first_attempt("direct", objective)
        usual_step = WARM_STEP if tracker.start else self._direct_step
        strategy = self._strategy(attempt, self.cmaes.step_sizes or usual_step)
        stalled = Patience(16, gain=0.01)
        while not tracker.run(attempt, strategy, Patience(60))["done"]:
            tracker.conclude(attempt)
            if self.fragile and isinstance(objective, PublishedFitness) and not objective.damage:
                objective.demand_repair(self.rng)
                attempt.rescore("direct with damage")
                stalled = Patience(16, gain=0.01)
            elif stalled.exhausted_by(attempt.score) and not tracker.has_budget:
                raise Finished("stalled")
        raise Finished("converged")

    def _strategy(
        self, attempt: Attempt[BlackBox], steps: ArrayLike, population: int | None = None
    ) -> CmaEs:
        size, cmaes = attempt.objective.size, self.cmaes
        population = population or cmaes.population or default_population(size)
        return CmaEs(attempt, steps, population, cmaes, self.rng)

    def evolve(
        self,
        attempt: Attempt[BlackBox],
        steps: ArrayLike,
        patience: int,
        population: int | None = None,
        goal: float = 0.0,
    ) -> Attempt[BlackBox]:
        """Run CMA-ES until it converges, stalls or reaches the goal."""
        strategy = self._strategy(attempt, steps, population)
        self.tracker.run(attempt, strategy, Patience(patience), goal)
        return attempt
