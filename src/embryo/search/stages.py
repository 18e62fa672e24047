"""The routes to a genome: which objectives a search meets, in which order, and its restarts."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from embryo.cellular.objectives import Development, Objective, Published, Readout
from embryo.cellular.problem import Problem
from embryo.search.cmaes import Strategy, default_population
from embryo.search.tracker import Attempt, Finished, Patience, Tracker
from embryo.settings import Cmaes


class Stages:
    """`scaffold`, `growing` and `direct` each search until they raise `Finished`."""

    def __init__(
        self, problem: Problem, settings: Cmaes, tracker: Tracker, rng: np.random.Generator
    ) -> None:
        self._problem, self._settings, self._tracker, self._rng = problem, settings, tracker, rng
        self._side = max(problem.species.model.width, problem.species.model.height)

    def scaffold(self) -> None:
        """Fit read-outs to the constructed ramps; now and then refine the best whole genome."""
        readout, tracker, refined = Readout(self._problem), self._tracker, None
        for restart in self._restarts(patience=8):
            steps: ArrayLike = 0.5 if restart else self._settings.step_sizes or 0.5
            population = max(self._settings.population or 50, 50 if restart else 0)
            attempt = tracker.begin("read-out", readout, self._start(readout))
            tracker.conclude(self._evolve(attempt, steps, population, patience=100))
            if restart % 6 == 5 and tracker.best and tracker.best is not refined:
                whole = Development(self._problem, self._side)
                attempt = tracker.begin("refining", whole, tracker.best.genome)
                steps = 1e-3 * abs(attempt.point) + 1e-5
                tracker.conclude(self._evolve(attempt, steps, None, patience=40))
                refined = tracker.best

    def growing(self) -> None:
        """Evolve the whole genome on a small grid, then carry it to ever larger ones."""
        sides = _ladder(self._side)
        rungs = [Development(self._problem, side) for side in sides]
        records = np.full(len(rungs), np.inf)
        for _ in self._restarts(patience=40):
            point = self._start(rungs[0])
            for i, rung in enumerate(rungs):
                attempt = self._tracker.begin(f"growing at {sides[i]}", rung, point)
                steps = 0.03 if i else self._settings.step_sizes or 0.1
                goal = 0.4 * self._problem.limits.min() if rung is not rungs[-1] else 0
                self._evolve(attempt, steps, None, patience=60, goal=goal)
                point, records[i] = attempt.point, min(records[i], attempt.score)
                if attempt.score > max(1.3 * records[i], 2 * self._problem.limits.max()):
                    break  # an earlier start did clearly better here
            else:
                self._tracker.conclude(attempt)

    def direct(self) -> None:
        """The published protocol: the whole genome at full size, with no restarts."""
        objective, tracker = Published(self._problem), self._tracker
        attempt = tracker.begin("direct", objective, self._start(objective))
        strategy = self._strategy(attempt, self._settings.step_sizes or 0.1, None)
        slowed, stalled = Patience(60), Patience(1000, gain=0.01)
        while not strategy.advance(tracker):
            if slowed.exhausted_by(attempt.score):
                tracker.conclude(attempt)
            if stalled.exhausted_by(attempt.score) and not tracker.has_budget:
                raise Finished("stalled")
        raise Finished("converged")

    def _restarts(self, patience: int) -> Iterator[int]:
        """Count attempts. Without a budget, end after `patience` of them bring little."""
        stalled, tracker = Patience(patience), self._tracker
        for restart in itertools.count():
            yield restart
            if (
                tracker.best
                and stalled.exhausted_by(tracker.best.fitness)
                and not tracker.has_budget
            ):
                raise Finished("stalled")

    def _start(self, objective: Objective) -> np.ndarray:
        settings, size = self._settings, objective.size
        if settings.initial_x:
            return np.resize(settings.initial_x, size)
        if settings.typical_x:
            steps = np.resize(settings.step_sizes or 0.1, size)
            return self._rng.normal(np.resize(settings.typical_x, size), steps)
        return np.zeros(size)

    def _strategy(self, attempt: Attempt, steps: ArrayLike, population: int | None) -> Strategy:
        size, settings = attempt.objective.size, self._settings
        population = population or settings.population or default_population(size)
        return Strategy(attempt, steps, population, settings, self._rng)

    def _evolve(
        self,
        attempt: Attempt,
        steps: ArrayLike,
        population: int | None,
        patience: int,
        goal: float = 0.0,
    ) -> Attempt:
        """Run CMA-ES until it converges, stalls or reaches the goal."""
        strategy, stalled = self._strategy(attempt, steps, population), Patience(patience)
        while not strategy.advance(self._tracker):
            if attempt.score <= goal or stalled.exhausted_by(attempt.score):
                break
        return attempt


def _ladder(side: int) -> list[int]:
    """8, 12, 16, 24, 32, 48, ... and `side`: small steps keep more of what was learnt."""
    rungs = [base << doubling for doubling in range(7) for base in (8, 12)]
    return [rung for rung in rungs if rung < 0.9 * side] + [side]
