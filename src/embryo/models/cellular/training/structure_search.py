"""The searches for a genome that grows a variable grid.

Merging is all or nothing and has no gradient, so the structure is always evolved.

The usual search is MAP-Elites. An *archive* keeps the best genome, or *elite*, for each kind of
grid. A *variation* is a short run of CMA-ES on a few weights of one elite.

There are two *lineages*, each with its archive. In the *isotropic* one, a cell has equal weights on
all four sides. Such genomes are far fewer, so they do well on a picture that is alike from all
sides. The lineages take *turns* of many variations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from embryo.models.cellular.evaluation.grid_verdicts import StructureVerdict
from embryo.models.cellular.objectives.grids import (
    UNCHANGED,
    JointFitness,
    StructureFitness,
    Variation,
)
from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.pareto import ParetoSchedule
from embryo.models.cellular.training.schedule import WARM_STEP, inherit_provenance
from embryo.search.clock import Finished
from embryo.search.map_elites import Archive, Emitter, NicheObjective
from embryo.search.objective import Outcome
from embryo.search.optimiser import Attempt, Patience


@dataclass(frozen=True)
class StructureHyperparameters:
    """A *step* is the first step size of CMA-ES. In the isotropic lineage it is smaller, as one
    number there can move four weights.

    A *patience* is how many generations may gain little before an attempt ends.
    """

    direct_step: float = 0.5  # with smaller weights, no cell ever merges
    warm_patience: int = 60  # from a given genome, which is worth waiting for

    # Openings are runs on all weights. They are broad and short, to fill the archives.
    openings: int = 6  # for each lineage
    opening_population: int = 100
    opening_step: float = 0.4
    isotropic_opening_step: float = 0.2
    opening_patience: int = 2

    # A variation draws its number of weights and its step log-uniformly, as no one scale suits all.
    fewest_weights: int = 8
    weights_range: int = 4  # the most, over the fewest
    least_step: float = 0.1
    isotropic_least_step: float = 0.07
    step_range: int = 6  # the largest, over the least
    variation_population: int = 16  # small and impatient, so that many elites get tried
    variation_patience: int = 3
    variation_gain: float = 0.001  # low, as one more merge changes the error very little

    variations_per_turn: int = 50
    alternating_turns: int = 6  # the first ones, before it shows which lineage suits the picture
    trailing_every: int = 8  # after those, the worse lineage gets one turn in this many
    idle_turns: int = 20  # before a search without a budget ends
    turn_gain: float = 0.02  # low, as grids improve by small steps

    # phases: simultaneous
    joint_restarts: int = 2  # idle ones; few, as each genome needs a development on its own grid
    joint_spread: float = 1.0  # of the first population: wide, so that some of its cells merge
    joint_patience: int = 100


HYPERPARAMETERS = StructureHyperparameters()


class StructureSchedule(EvolutionSchedule):
    """The structure phase: MAP-Elites, or under `direct` one plain run of CMA-ES."""

    direct_step = HYPERPARAMETERS.direct_step

    def scaffold(self) -> None:
        """The same as `growing`, as only the colour phase has a scaffold."""
        self.growing()

    def growing(self) -> None:
        hyper = HYPERPARAMETERS
        tracker = self.tracker
        self._fitness = StructureFitness(self.problem)
        size = self._fitness.size
        self._archives = [Archive(size), Archive(size)]  # the isotropic lineage's is the second

        # The first opening is the one that follows the user's settings.
        first = Attempt("structure", self._fitness, self.start_point(size))
        steps = self.cmaes.step_sizes or hyper.opening_step
        population = self.cmaes.population or hyper.opening_population
        self._emit(first, steps, population, Patience(hyper.opening_patience), isotropic=False)

        best_scores = {}
        for isotropic in False, True:
            best_scores[isotropic] = min(self._open(isotropic) for _ in range(hyper.openings))
        for turn in self.restarts(hyper.idle_turns, hyper.turn_gain):
            isotropic = _is_isotropic_turn(turn, best_scores[True] < best_scores[False])
            scores = [self._vary(isotropic) for _ in range(hyper.variations_per_turn)]
            best_scores[isotropic] = min(best_scores[isotropic], *scores)
            tracker.finish_attempt()
            if not tracker.has_budget and self._matches_quadtree:
                raise Finished("converged")

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, StructureVerdict)
        objective = StructureFitness(start.problem)
        inherit_provenance(objective, start)
        attempt = Attempt("continuing", objective, start.genome)
        self.evolve(attempt, self.cmaes.step_sizes or WARM_STEP, HYPERPARAMETERS.warm_patience)

    def published_objective(self) -> StructureFitness:
        return StructureFitness(self.problem, published=True)

    @property
    def _matches_quadtree(self) -> bool:
        """Whether the best grid has settled, and is as good as the best quadtree."""
        best = self.tracker.best
        # A grid that has not settled has a fitness of at least 1.
        return bool(best and best.fitness < 1 and best.errors.mean() <= self.problem.quadtree_error)

    def _open(self, isotropic: bool) -> float:
        """Search all of a lineage's weights from zero, and return the best score."""
        hyper = HYPERPARAMETERS
        objective = Variation(self._fitness, np.zeros(self._fitness.size), self._labels(isotropic))
        attempt = Attempt("structure", objective, np.zeros(objective.size))
        step = hyper.isotropic_opening_step if isotropic else hyper.opening_step
        patience = Patience(hyper.opening_patience)
        self._emit(attempt, step, hyper.opening_population, patience, isotropic)
        return attempt.score

    def _vary(self, isotropic: bool) -> float:
        """Search a few random weights of one of a lineage's elites, and return the best score."""
        hyper = HYPERPARAMETERS
        rng = self.rng
        labels = self._labels(isotropic)
        moves = rng.permutation(labels.max() + 1)[labels]
        count = int(hyper.fewest_weights * hyper.weights_range ** rng.random())
        moves[moves >= count] = UNCHANGED
        objective = Variation(self._fitness, self._archives[isotropic].pick(rng), moves)
        least_step = hyper.isotropic_least_step if isotropic else hyper.least_step
        step = least_step * hyper.step_range ** rng.random()
        attempt = Attempt("structure", objective, np.zeros(objective.size))
        patience = Patience(hyper.variation_patience, hyper.variation_gain)
        self._emit(attempt, step, hyper.variation_population, patience, isotropic)
        return attempt.score

    def _labels(self, isotropic: bool) -> np.ndarray:
        """A label for each weight, shared by those that move together in a lineage."""
        network = self.problem.automaton.network
        if network and isotropic:
            return network.isotropic_labels()
        return np.arange(self._fitness.size)

    def _emit(
        self,
        attempt: Attempt[NicheObjective],
        steps: ArrayLike,
        population: int,
        patience: Patience,
        isotropic: bool,
    ) -> None:
        """Run CMA-ES, and offer each genome that it tries to the lineage's archive."""
        lineage = int(isotropic)
        emitter = Emitter(attempt, steps, population, self.cmaes, self.rng, self._archives, lineage)
        self.tracker.run(attempt, emitter, patience)


def _is_isotropic_turn(turn: int, isotropic_leads: bool) -> bool:
    if turn < HYPERPARAMETERS.alternating_turns:
        return turn % 2 == 1
    if (turn + 1) % HYPERPARAMETERS.trailing_every == 0:
        return not isotropic_leads
    return isotropic_leads


class SimultaneousSchedule(ParetoSchedule):
    """`phases: simultaneous`: one genome for structure and colour, ranked by Pareto dominance."""

    def growing(self) -> None:
        hyper = HYPERPARAMETERS
        objective = JointFitness(self.problem)
        for _ in self.restarts(hyper.joint_restarts):
            points = self.first_population(objective, hyper.joint_spread)
            self.evolve("structure and colour", objective, points, hyper.joint_patience)

    def published_objective(self) -> JointFitness:
        return JointFitness(self.problem, published=True)
