"""The search for a variable grid's structure."""

import numpy as np

from embryo.cellular.objectives.structure import Joint, Structure, Variation
from embryo.cellular.structure import StructureVerdict
from embryo.objective import Outcome
from embryo.search.clock import Finished
from embryo.search.evolution import Evolution
from embryo.search.optimiser import Attempt, Patience
from embryo.search.pareto import Pareto
from embryo.search.stages import WARM_STEP, attempt_from

STRUCTURE_POPULATION = 100
_OPENINGS = 6  # short runs on whole genomes, for each lineage
_VARIATIONS = 50  # to a turn
_FAIR_TURNS = 6


class StructureSearch(Evolution):
    """Merging is all or nothing and has no gradient, so the structure is always evolved."""

    _direct_step = 0.5  # with smaller weights, no cell ever merges

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, StructureVerdict)
        attempt = attempt_from(start, "continuing", Structure(start.problem))
        self.evolve(attempt, self.settings.cmaes.step_sizes or WARM_STEP, patience=60)

    def growing(self) -> None:
        """CMA-ES on whole genomes, and then on a few weights of one elite after another.

        Isotropic genomes are far fewer, so they do well on a picture that is alike from all sides.
        The lineage that leads gets most of the turns.
        """
        structure, tracker, cmaes = Structure(self.problem), self.tracker, self.settings.cmaes
        first = Attempt("structure", structure, self.start(structure.size))
        strategy = self._strategy(
            first, cmaes.step_sizes or 0.4, cmaes.population or STRUCTURE_POPULATION
        )
        tracker.run(first, strategy, Patience(2))
        bests = [
            min(self._open(structure, isotropic) for _ in range(_OPENINGS))
            for isotropic in (False, True)
        ]
        for turn in self.restarts(patience=20, gain=0.02):
            fair = turn < _FAIR_TURNS
            isotropic = turn % 2 == 1 if fair else (bests[1] < bests[0]) != (turn % 8 == 7)
            scores = [self._vary(structure, isotropic) for _ in range(_VARIATIONS)]
            bests[isotropic] = min(bests[isotropic], *scores)
            tracker.conclude()
            if not tracker.has_budget and self._matches_quadtree:
                raise Finished("converged")

    @property
    def _matches_quadtree(self) -> bool:
        best = self.tracker.best
        return bool(best and best.fitness < 1 and best.errors.mean() <= self.problem.quadtree_error)

    def _open(self, structure: Structure, isotropic: bool) -> float:
        whole = Variation(structure, np.zeros(structure.size), self._enter(structure, isotropic))
        return self._adapt(whole, 0.2 if isotropic else 0.4, STRUCTURE_POPULATION, Patience(2))

    def _vary(self, structure: Structure, isotropic: bool) -> float:
        rng, labels = self.rng, self._enter(structure, isotropic)
        moves = rng.permutation(labels.max() + 1)[labels]
        moves[moves >= int(8 * 4 ** rng.random())] = -1
        few = Variation(structure, structure.elites[isotropic].pick(rng), moves)
        steps = (0.07 if isotropic else 0.1) * 6 ** rng.random()
        return self._adapt(few, steps, 16, Patience(3, gain=0.001))

    def _enter(self, structure: Structure, isotropic: bool) -> np.ndarray:
        """Take up a lineage, and label the weights that move together in it."""
        network, structure.isotropic = self.problem.species.network, isotropic
        return network.twins() if network and isotropic else np.arange(structure.size)

    def _adapt(
        self, variation: Variation, steps: float, population: int, patience: Patience
    ) -> float:
        attempt = Attempt("structure", variation, np.zeros(variation.size))
        self.tracker.run(attempt, self._strategy(attempt, steps, population), patience)
        return attempt.score

    def scaffold(self) -> None:
        """Only the colour phase has one."""
        self.growing()

    def published(self) -> Structure:
        return Structure(self.problem, published=True)


class Simultaneous(Pareto):
    """One genome for structure and colour, ranked by Pareto dominance."""

    def growing(self) -> None:
        joint = Joint(self.problem)
        for _ in self.restarts(patience=2):
            self.evolve("structure and colour", joint, self.scatter(joint, 1.0), patience=100)

    def published(self) -> Joint:
        return Joint(self.problem, published=True)
