"""Objectives for evolution that score whole genomes, by developing them in float32."""

from typing import NamedTuple

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.simulator import Growth
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.base import CellularObjective, unsettled_scores
from embryo.search.objective import BlackBox

_WIPED_AREA = 0.25  # as much as the wipe of the middle or of a corner that a verdict tries

# The cap on a guiding development: time for information to cross the grid several times, and for
# the monitor's window. An embryo that never settles then costs little more than one that does.
_STEPS_PER_SIDE = 8
_SPARE_STEPS = 16

# A verification costs a replay in float64, so it waits until the score has fallen to this share.
_VERIFY_PUBLISHED_BELOW = 0.95  # soon, as this score is the fitness itself
_VERIFY_GUIDING_BELOW = 0.8


class Damage(NamedTuple):
    """Damage that turns an embryo's values into `values * kept + noise`."""

    kept: np.ndarray  # (cell,)
    noise: np.ndarray  # (target, variable, cell)


class PublishedFitness(CellularObjective, BlackBox):
    """The whole genome at full size, with the published fitness.

    Attributes:
        damage: the embryo regrows after each of these, and those scores are averaged in.
    """

    verify_below = _VERIFY_PUBLISHED_BELOW

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.damage: list[Damage] = []
        self._scored = problem  # the problem at the size at which points are scored
        self._rule = problem.rule(np.float32)

    def demand_repair(self, rng: np.random.Generator) -> None:
        """From now on, also score the regrowth from one dose of noise, and from one wipe."""
        automaton = self._scored.automaton
        noise = rng.normal(size=(len(self._scored.targets), *automaton.start.shape))
        spared = ~automaton.random_region(_WIPED_AREA, rng)
        self.damage = [Damage(np.ones(automaton.cells), noise), Damage(spared, 0 * noise)]

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.vstack([self._score_batch(batch, rng) for batch in self.batches(points)])

    def _score_batch(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        problem = self._scored
        grown = problem.grow(points, np.float32, None, self._rule)
        growths = [grown]
        for kept, noise in self.damage:
            damaged = grown.values * kept + noise
            growths.append(problem.grow(points, np.float32, damaged, self._rule))
        scores = []
        for growth in growths:
            errors = problem.guiding_errors(problem.pictures(points, growth), rng)
            scores.append(self._scores(errors, growth))
        return np.mean(scores, 0)

    def _scores(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        """The scores of developments with these errors, both as (genome, target)."""
        return self.problem.scores(errors, growth)


class GuidingFitness(PublishedFitness):
    """The whole genome on a grid whose longer side is `side`, scored to guide a search.

    An unsettled embryo is still ranked by its error. With the energy monitor and a built-in
    controller, steps are also capped by the grid's size.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        super().__init__(problem)
        self.verify_below = _VERIFY_GUIDING_BELOW if side == problem.side else 0.0
        self._scored = problem.shrunk(side)
        self._rule = self._scored.rule(np.float32)
        self._max_steps = problem.automaton.monitor.max_steps
        if self._rule and problem.automaton.config.monitor == "energy":
            self._max_steps = min(self._max_steps, _STEPS_PER_SIDE * side + _SPARE_STEPS)
            self._rule = self._rule._replace(max_steps=self._max_steps)

    def _scores(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        if_settled = fitness.with_step_penalty(errors, growth.steps, self._max_steps)
        return np.where(growth.settled, if_settled, unsettled_scores(errors))
