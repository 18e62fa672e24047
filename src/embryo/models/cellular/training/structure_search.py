"""The search for a variable grid's structure."""

import numpy as np
from numpy.typing import ArrayLike

from embryo.models.cellular.evaluation.grid_verdicts import StructureVerdict
from embryo.models.cellular.objectives.grids import JointFitness, StructureFitness, Variation
from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.pareto import ParetoSchedule
from embryo.models.cellular.training.schedule import WARM_STEP, attempt_from
from embryo.search.clock import Finished
from embryo.search.map_elites import Archive, Described, Emitter
from embryo.search.objective import Outcome
from embryo.search.optimiser import Attempt, Patience

STRUCTURE_POPULATION = 100
_OPENINGS = 6  # short runs on whole genomes, for each lineage
_VARIATIONS = 50  # to a turn
_FAIR_TURNS = 6


class StructureSchedule(EvolutionSchedule):
    """Merging is all or nothing and has no gradient, so the structure is always evolved."""

    _direct_step = 0.5  # with smaller weights, no cell ever merges

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, StructureVerdict)
        attempt = attempt_from(start, "continuing", StructureFitness(start.problem))
        self.evolve(attempt, self.cmaes.step_sizes or WARM_STEP, patience=60)

    def growing(self) -> None:
        """CMA-ES on whole genomes, and then MAP-Elites: CMA-ES on a few weights of an elite.

        There are two *lineages*, each with its archive. In the isotropic one, a cell has equal
        weights on all four sides. Such genomes are far fewer, so they do well on a picture that is
        alike from all sides. The lineage with the better score gets most of the turns.
        """
        tracker = self.tracker
        self._fitness = StructureFitness(self.problem)
        self._archives = [Archive(self._fitness.size), Archive(self._fitness.size)]
        first = Attempt("structure", self._fitness, self.start(self._fitness.size))
        population = self.cmaes.population or STRUCTURE_POPULATION
        self._emit(first, False, self.cmaes.step_sizes or 0.4, population, Patience(2))
        bests = [
            min(self._open(isotropic) for _ in range(_OPENINGS)) for isotropic in (False, True)
        ]
        for turn in self.restarts(patience=20, gain=0.02):
            fair = turn < _FAIR_TURNS
            isotropic = turn % 2 == 1 if fair else (bests[1] < bests[0]) != (turn % 8 == 7)
            scores = [self._vary(isotropic) for _ in range(_VARIATIONS)]
            bests[isotropic] = min(bests[isotropic], *scores)
            tracker.conclude()
            if not tracker.has_budget and self._matches_quadtree:
                raise Finished("converged")

    @property
    def _matches_quadtree(self) -> bool:
        best = self.tracker.best
        return bool(best and best.fitness < 1 and best.errors.mean() <= self.problem.quadtree_error)

    def _open(self, isotropic: bool) -> float:
        whole = Variation(self._fitness, np.zeros(self._fitness.size), self._labels(isotropic))
        attempt = Attempt("structure", whole, np.zeros(whole.size))
        steps = 0.2 if isotropic else 0.4
        return self._emit(attempt, isotropic, steps, STRUCTURE_POPULATION, Patience(2))

    def _vary(self, isotropic: bool) -> float:
        rng = self.rng
        labels = self._labels(isotropic)
        moves = rng.permutation(labels.max() + 1)[labels]
        moves[moves >= int(8 * 4 ** rng.random())] = -1
        few = Variation(self._fitness, self._archives[isotropic].pick(rng), moves)
        steps = (0.07 if isotropic else 0.1) * 6 ** rng.random()
        attempt = Attempt("structure", few, np.zeros(few.size))
        return self._emit(attempt, isotropic, steps, 16, Patience(3, gain=0.001))

    def _labels(self, isotropic: bool) -> np.ndarray:
        """A label for each weight, shared by those that move together in a lineage."""
        network = self.problem.automaton.network
        return (
            network.isotropic_labels() if network and isotropic else np.arange(self._fitness.size)
        )

    def _emit(
        self,
        attempt: Attempt[Described],
        isotropic: bool,
        steps: ArrayLike,
        population: int,
        patience: Patience,
    ) -> float:
        """Run CMA-ES, which fills the lineage's archive, and return its best score."""
        archives = self._archives
        emitter = Emitter(
            attempt, steps, population, self.cmaes, self.rng, archives, int(isotropic)
        )
        self.tracker.run(attempt, emitter, patience)
        return attempt.score

    def scaffold(self) -> None:
        """Only the colour phase has one."""
        self.growing()

    def published(self) -> StructureFitness:
        return StructureFitness(self.problem, published=True)


class SimultaneousSchedule(ParetoSchedule):
    """One genome for structure and colour, ranked by Pareto dominance."""

    def growing(self) -> None:
        joint = JointFitness(self.problem)
        for _ in self.restarts(patience=2):
            self.evolve("structure and colour", joint, self.scatter(joint, 1.0), patience=100)

    def published(self) -> JointFitness:
        return JointFitness(self.problem, published=True)
