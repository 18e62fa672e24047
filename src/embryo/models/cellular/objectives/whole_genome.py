"""Objectives for evolution that score whole genomes, by developing them in float32."""

from typing import NamedTuple

import numpy as np

from embryo import fitness
from embryo.models.cellular.development.simulator import Growth
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.objectives.base import (
    NOISY_STEPS_PER_SIDE,
    CellularObjective,
    new_seed,
    unsettled_scores,
)
from embryo.search.objective import BlackBox

_SCORED_SIZES = 4  # of a range: more would cost more, and fewer leave gaps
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

    With `sizes`, it is the mean over a few of those. Under the config's noise, the error after some
    noisy steps is averaged in.

    Attributes:
        damage: for each size, the damages after which the embryo regrows, to be scored again.
    """

    verify_below = _VERIFY_PUBLISHED_BELOW

    def __init__(self, problem: Problem, side: int | None = None) -> None:
        super().__init__(problem)
        self._scaled = problem.up_to(side or problem.sides[-1], _SCORED_SIZES)
        self.damage: dict[int, list[Damage]] = {}

    def demand_repair(self, rng: np.random.Generator) -> None:
        """From now on, also score the regrowth from one dose of noise, and from one wipe."""
        for problem in self._scaled:
            automaton = problem.automaton
            noise = rng.normal(size=(self.goals, *automaton.start.shape))
            spared = ~automaton.random_region(_WIPED_AREA, rng)
            dose = Damage(np.ones(automaton.cells), noise)
            self.damage[problem.side] = [dose, Damage(spared, 0 * noise)]

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        seed = new_seed(rng) if self.problem.automaton.config.noisy else None
        batches = [
            np.mean([self._score_at(problem, batch, rng, seed) for problem in self._scaled], 0)
            for batch in self.batches(points)
        ]
        return np.vstack(batches)

    def _score_at(
        self, problem: Problem, genomes: np.ndarray, rng: np.random.Generator, seed: int | None
    ) -> np.ndarray:
        """The scores (genome, target) at one size. `seed` is that of the noisy steps, if any."""
        rule = self._rule(problem)
        grown = problem.grow(genomes, np.float32, None, rule)
        growths = [grown]
        for kept, noise in self.damage.get(problem.side, []):
            growths.append(problem.grow(genomes, np.float32, grown.values * kept + noise, rule))
        if seed is not None:
            steps = StoppingRule.exactly(NOISY_STEPS_PER_SIDE * problem.side)
            noisy = problem.grow(genomes, np.float32, grown.values, steps, seed)
            growths.append(grown._replace(values=noisy.values))
        scores = [
            self._scores(self._errors(problem, genomes, growth.values, rng), growth, rule)
            for growth in growths
        ]
        return np.mean(scores, 0)

    def _rule(self, problem: Problem) -> StoppingRule | None:
        return problem.rule(np.float32)

    def _errors(
        self, problem: Problem, genomes: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The errors (genome, target) of embryos with values (genome, target, variable, cell)."""
        return problem.guiding_errors(problem.pictures(genomes, values), rng)

    def _scores(self, errors: np.ndarray, growth: Growth, rule: StoppingRule | None) -> np.ndarray:
        """The scores of developments with these errors, both as (genome, target)."""
        return self.problem.scores(errors, growth)


class GuidingFitness(PublishedFitness):
    """The whole genome on a grid whose longer side is `side`, scored to guide a search.

    An unsettled embryo is still ranked by its error. With the energy monitor and a built-in
    controller, steps are also capped by the grid's size.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        super().__init__(problem, side)
        self.verify_below = _VERIFY_GUIDING_BELOW if side == problem.sides[-1] else 0.0

    def _rule(self, problem: Problem) -> StoppingRule | None:
        rule = problem.rule(np.float32)
        if not rule or problem.automaton.config.monitor != "energy":
            return rule
        cap = _STEPS_PER_SIDE * problem.side + _SPARE_STEPS
        return rule._replace(max_steps=min(rule.max_steps, cap))

    def _scores(self, errors: np.ndarray, growth: Growth, rule: StoppingRule | None) -> np.ndarray:
        max_steps = (rule or self.problem.automaton.monitor).max_steps
        if_settled = fitness.with_step_penalty(errors, growth.steps, max_steps)
        return np.where(growth.settled, if_settled, unsettled_scores(errors))
