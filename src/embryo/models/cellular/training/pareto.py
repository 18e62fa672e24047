"""`search: pareto`: NSGA-II with one score per target, for each value of `stages`.

The *front* is the genomes that no other beats on every score. `schedule.py` has the other terms.
"""

import contextlib
import math
from dataclasses import dataclass

import numpy as np
lazy from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.objectives.cores import GrownCore, grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.objectives.whole_genome import GuidingFitness
from embryo.models.cellular.training.curriculum import EVOLUTION_CURRICULUM
from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.schedule import WARM_STEP, Schedule, inherit_provenance
from embryo.search.clock import Finished
from embryo.search.nsga2 import Nsga2
from embryo.search.objective import BlackBox, Outcome
from embryo.search.optimiser import Attempt, Patience
from embryo.search.tracker import Tracker
from embryo.settings import Settings


@dataclass(frozen=True)
class ParetoHyperparameters:
    """A *spread* is the first population's standard deviation.

    A *patience* is how many generations may gain little before an attempt ends.
    """

    population: int = 64  # a larger one covers the front more finely, in fewer generations
    restarts: int = 3  # idle ones, before a search without a budget ends; each is long
    readout_spread: float = 0.5  # wide, as a read-out has no development to make unstable
    genome_spread: float = 0.2  # narrower, so that the first embryos settle
    readout_patience: int = 300  # long, as its generations are cheap
    genome_patience: int = 100
    direct_patience: int = 300  # long, as there is no restart to turn to
    fronts_kept: int = 4  # from the latest attempts; each genome on them costs a verification


HYPERPARAMETERS = ParetoHyperparameters()


class ParetoSchedule(Schedule):
    """The best genome is the one with the best combined fitness; `front` has the others."""

    def __init__(self, problem: Problem, settings: Settings, tracker: Tracker) -> None:
        super().__init__(problem, settings, tracker)
        # Each attempt's objective, and the genomes on its last front.
        self._fronts: list[tuple[BlackBox, list[np.ndarray]]] = []

    def scaffold(self) -> None:
        if start := self.start_on_scaffold:
            self.improve(start)
        for _ in self.restarts(HYPERPARAMETERS.restarts):
            self._evolve_readouts(grown_scaffold(self.problem))

    def growing(self) -> None:
        """Take turns between read-outs on a new core, and whole genomes on ever larger grids.

        A core serves all targets alike and has no trade-off to show, so CMA-ES evolves it.
        """
        hyper = HYPERPARAMETERS
        sides = EVOLUTION_CURRICULUM.sides(self.problem)
        objectives = {side: GuidingFitness(self.problem, side) for side in sides}
        evolution = EvolutionSchedule(self.problem, self.settings, self.tracker)
        split = evolution.split
        for restart in self.restarts(hyper.restarts):
            if split and restart % 2 == 0:
                self._evolve_readouts(evolution.evolve_core(split, is_first=not restart))
                continue
            points = self.first_population(objectives[sides[-1]], hyper.genome_spread)
            for side, objective in objectives.items():
                points = self.evolve(f"growing at {side}", objective, points, hyper.genome_patience)

    def direct(self) -> None:
        objective = self.published_objective()
        if start := self.tracker.start:
            inherit_provenance(objective, start)
            points = self._population_around(start.genome, objective)
        else:
            points = self.first_population(objective, HYPERPARAMETERS.genome_spread)
        patience = math.inf if self.tracker.has_budget else HYPERPARAMETERS.direct_patience
        self.evolve("direct", objective, points, patience)
        raise Finished("stalled")

    def improve(self, start: Outcome) -> None:
        objective = self.published_objective()
        inherit_provenance(objective, start)
        points = self._population_around(start.genome, objective)
        self.evolve("continuing", objective, points, HYPERPARAMETERS.genome_patience)

    def front(self, best: Outcome) -> list[Outcome]:
        """The front, verified as far as time allows, in order of the first score."""
        outcomes = [best]
        with contextlib.suppress(Finished), self.tracker.clock.verifying():
            for objective, genomes in self._fronts:
                for genome in genomes:
                    outcomes.append(objective.labelled_outcome(genome))
        all_scores = [outcome.scores for outcome in outcomes]
        scores, first = np.unique(all_scores, axis=0, return_index=True)
        winners = NonDominatedSorting().do(scores, only_non_dominated_front=True)
        return [outcomes[first[i]] for i in sorted(winners)]

    def first_population(
        self, objective: BlackBox, spread: float, centre: np.ndarray | None = None
    ) -> np.ndarray:
        """Gaussian points (point, size). The user's step sizes take the place of `spread`."""
        if centre is None:
            centre = self.start_point(objective.size)
        steps = np.resize(self.cmaes.step_sizes or spread, objective.size)
        population = self.cmaes.population or HYPERPARAMETERS.population
        return self.rng.normal(centre, steps, (population, objective.size))

    def evolve(
        self, stage: str, objective: BlackBox, points: np.ndarray, patience: float
    ) -> np.ndarray:
        """Run NSGA-II until its best combined score stalls, and return its population."""
        attempt = Attempt(stage, objective, points[0])
        nsga = Nsga2(objective, points, self.rng)
        at_full_size = objective.verify_below > 0 or isinstance(objective, ReadoutFitness)
        carried_state = None
        try:
            carried_state = self.tracker.run(attempt, nsga, Patience(patience))
        finally:  # an attempt that the budget cuts short has a front too
            if at_full_size:
                self._keep_front(objective, (carried_state or nsga.carried_state())["front"])
        if at_full_size:
            self.tracker.finish_attempt(attempt)
        return carried_state["points"]

    def _evolve_readouts(self, core: GrownCore) -> None:
        hyper = HYPERPARAMETERS
        readout = ReadoutFitness(self.problem, core)
        points = self.first_population(readout, hyper.readout_spread)
        self.evolve("read-out", readout, points, hyper.readout_patience)

    def _population_around(self, genome: np.ndarray, objective: BlackBox) -> np.ndarray:
        """The genome itself, and points close to it."""
        points = self.first_population(objective, WARM_STEP, genome)
        points[0] = genome
        return points

    def _keep_front(self, objective: BlackBox, points: np.ndarray) -> None:
        self._fronts.append((objective, [objective.genome(point) for point in points]))
        self._fronts = self._fronts[-HYPERPARAMETERS.fronts_kept :]
