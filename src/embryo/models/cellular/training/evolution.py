"""`search: cmaes`: CMA-ES alone, for each value of `stages`. `schedule.py` defines the terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from embryo.models.cellular.development.split import Split, least_split
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.cores import GrownCore, grow_core, grown_scaffold
from embryo.models.cellular.objectives.probe import CoreFitness
from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.objectives.whole_genome import GuidingFitness, PublishedFitness
from embryo.models.cellular.training.curriculum import CORE_CURRICULUM, EVOLUTION_CURRICULUM
from embryo.models.cellular.training.schedule import WARM_STEP, Schedule, inherit_provenance
from embryo.search.clock import Finished
from embryo.search.cmaes import CmaEs, default_population
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox, Outcome
from embryo.search.optimiser import Attempt, Patience


@dataclass(frozen=True)
class EvolutionHyperparameters:
    """A *step* is the first step size of CMA-ES.

    A *patience* is how many generations may gain little before an attempt ends. A longer one
    crosses longer plateaus, and leaves less of a budget for restarts.
    """

    warm_patience: int = 100  # from a given genome, which is worth waiting for

    # stages: scaffold
    readout_restarts: int = 12  # idle ones, before a search without a budget ends
    readout_step: float = 0.5  # wide, as a read-out has no development to make unstable
    readout_population: int = 50  # large against local minima, as an evaluation is cheap
    variable_grid_population: int = 20  # uneven ramps make long, narrow valleys: more generations
    readout_patience: int = 100  # short at first, for the pictures that are easy
    patience_per_restart: int = 25  # added each time, for those that are not
    longest_patience: int = 400  # so that restarts keep coming
    shortest_patience: int = 20  # so that even a huge population has time to adapt

    # Refining moves all weights, which takes whole developments and is therefore done rarely.
    refine_every: int = 6  # read-outs
    refining_relative_step: float = 1e-3  # of each weight, as their sizes differ widely
    refining_least_step: float = 1e-5  # lets a weight of zero move too
    refining_patience: int = 40
    largest_refined: int = 500  # weights; for more, CMA-ES is too slow to be of help

    # stages: growing
    growing_restarts: int = 40  # idle ones; many, as a poor start is dropped on a small grid
    growing_step: float = 0.1  # keeps the first genomes' neurons out of saturation
    enlarged_step: float = 0.03  # on each later grid: smaller, to keep what was learnt
    small_grid_goal: float = 0.4  # times the solved limit; a closer fit would not carry over
    growing_patience: int = 60

    # Under `growing`, a core and its read-out are also evolved one after the other.
    core_starts: int = 2  # on the first grid, where they are cheap
    core_step: float = 0.5
    enlarged_core_step: float = 0.1
    core_population: int = 24
    core_patience: int = 20
    readout_tries: int = 4  # for each core
    readout_goal: float = 0.01  # times the solved limit: about 40 dB
    joining_step: float = 1e-6  # tiny, as the read-out amplifies any change of the core
    joining_patience: int = 10

    # stages: direct, which has one run of CMA-ES. A *round* ends when its patience runs out.
    direct_step: float = 0.1
    direct_patience: int = 60
    direct_rounds: int = 16  # idle ones, before a search without a budget ends
    direct_gain: float = 0.01  # low, as there is no restart to turn to


HYPERPARAMETERS = EvolutionHyperparameters()


class EvolutionSchedule(Schedule):
    """CMA-ES with restarts. It needs no gradient, so it also serves plug-ins."""

    direct_step = HYPERPARAMETERS.direct_step
    _last_refined = np.empty(0)  # the genome that the last `refine` ended with

    @property
    def split(self) -> Split | None:
        """Where the network has a core to evolve, unless the user starts from a whole genome."""
        automaton = self.problem.automaton
        is_whole = len(self.cmaes.initial_x or ()) == automaton.controller.size
        return None if is_whole else least_split(automaton.network)

    def scaffold(self) -> None:
        hyper = HYPERPARAMETERS
        tracker = self.tracker
        readout = ReadoutFitness(self.problem, grown_scaffold(self.problem))
        if start := self.start_on_scaffold:
            earlier = ReadoutFitness(start.problem, grown_scaffold(start.problem))
            attempt = Attempt("read-out", earlier, earlier.readouts.readout(start.genome))
            self.evolve(attempt, self.cmaes.step_sizes or WARM_STEP, hyper.warm_patience)
            tracker.finish_attempt(attempt)
        elif self.cmaes.initial_x:
            tracker.offer(readout, np.resize(self.cmaes.initial_x, readout.size))
        for restart in self.restarts(hyper.readout_restarts):
            self._evolve_readout(readout, restart)
            if (restart + 1) % hyper.refine_every == 0:
                self.refine()

    def growing(self) -> None:
        """Take turns between the two routes. A network that has no core takes only the second."""
        hyper = HYPERPARAMETERS
        problem = self.problem
        sides = EVOLUTION_CURRICULUM.sides(problem)
        objectives = {side: GuidingFitness(problem, side) for side in sides}
        split = self.split
        for restart in self.restarts(hyper.growing_restarts):
            if split and restart % 2 == 0:
                self._evolve_in_parts(split, is_first=not restart)
            else:
                self._evolve_whole(objectives)

    def direct(self) -> None:
        hyper = HYPERPARAMETERS
        tracker = self.tracker
        objective = self.published_objective()
        if tracker.start:
            inherit_provenance(objective, tracker.start)
        attempt = Attempt("direct", objective, self.direct_start())
        usual_step = WARM_STEP if tracker.start else self.direct_step
        strategy = self._strategy(attempt, self.cmaes.step_sizes or usual_step)
        stalled = Patience(hyper.direct_rounds, hyper.direct_gain)
        while not tracker.run(attempt, strategy, Patience(hyper.direct_patience))["done"]:
            tracker.finish_attempt(attempt)
            if self.fragile and isinstance(objective, PublishedFitness) and not objective.damage:
                objective.demand_repair(self.rng)
                attempt.rescore("direct with damage")
                stalled = Patience(hyper.direct_rounds, hyper.direct_gain)
            elif stalled.exhausted_by(attempt.score) and not tracker.has_budget:
                raise Finished("stalled")
        raise Finished("converged")

    def improve(self, start: Outcome) -> None:
        assert isinstance(start, Verdict)
        objective = GuidingFitness(start.problem, start.problem.sides[-1])
        inherit_provenance(objective, start)
        attempt = Attempt("continuing", objective, start.genome)
        self.evolve(attempt, self.cmaes.step_sizes or WARM_STEP, HYPERPARAMETERS.warm_patience)
        self.tracker.finish_attempt(attempt)

    def refine(self) -> None:
        """Let every weight of the best genome move a little.

        It does nothing if that genome has been refined already, or is too large for CMA-ES.
        """
        hyper = HYPERPARAMETERS
        tracker = self.tracker
        best = tracker.best
        if not isinstance(best, Verdict) or np.array_equal(best.genome, self._last_refined):
            return
        if len(best.genome) > hyper.largest_refined:
            return
        objective = GuidingFitness(best.problem, best.problem.sides[-1])
        if best.problem.repair and best.provenance != "constructed":
            objective.demand_repair(self.rng)
        inherit_provenance(objective, best)
        attempt = Attempt("refining", objective, best.genome)
        steps = hyper.refining_relative_step * abs(best.genome) + hyper.refining_least_step
        self.evolve(attempt, steps, hyper.refining_patience)
        tracker.finish_attempt(attempt)
        self._last_refined = (tracker.best or best).genome

    def evolve(
        self,
        attempt: Attempt[BlackBox],
        steps: ArrayLike,
        patience: int,
        population: int | None = None,
        goal: float = 0.0,
    ) -> None:
        """Run CMA-ES until it converges, stalls or reaches the goal. The attempt holds its best."""
        if self.problem.custom_error:  # goals are colour errors
            goal = 0.0
        strategy = self._strategy(attempt, steps, population)
        self.tracker.run(attempt, strategy, Patience(patience), goal)

    def evolve_core(self, split: Split, is_first: bool) -> GrownCore:
        """Evolve a core on ever larger grids, from the best of some starts.

        The very first start has the user's start point, step sizes and population.
        """
        hyper = HYPERPARAMETERS
        first, *later = CORE_CURRICULUM.sides(self.problem)
        objective = CoreFitness(self.problem, first, split)
        starts = []
        for start in range(hyper.core_starts):
            attempt = Attempt(f"core at {first}", objective, self.start_point(objective.size))
            user = self.cmaes if is_first and not start else CmaesSettings()
            population = user.population or hyper.core_population
            self.evolve(
                attempt, user.step_sizes or hyper.core_step, hyper.core_patience, population
            )
            starts.append(attempt)
        point = min(starts, key=lambda each: each.score).point
        for side in later:
            attempt = Attempt(f"core at {side}", CoreFitness(self.problem, side, split), point)
            self.evolve(
                attempt, hyper.enlarged_core_step, hyper.core_patience, hyper.core_population
            )
            point = attempt.point
        return grow_core(self.problem, split, objective.core_genomes(point), "evolved")

    def _evolve_whole(self, objectives: dict[int, GuidingFitness]) -> None:
        """Evolve a whole genome on ever larger grids, unless it falls behind earlier ones."""
        hyper = HYPERPARAMETERS
        problem = self.problem
        point = self.start_point(problem.automaton.controller.size)
        steps: ArrayLike = self.cmaes.step_sizes or hyper.growing_step
        for side, objective in objectives.items():
            attempt = Attempt(f"growing at {side}", objective, point)
            goal = hyper.small_grid_goal * problem.limits.min() if side < problem.sides[-1] else 0
            self.evolve(attempt, steps, hyper.growing_patience, goal=goal)
            self.best_scores.add(side, attempt.score)
            if self.best_scores.outclass(side, attempt.score):
                return
            point = attempt.point
            steps = hyper.enlarged_step
        self.tracker.finish_attempt(attempt)
        if self.fragile:
            objective.demand_repair(self.rng)

    def _evolve_in_parts(self, split: Split, is_first: bool) -> None:
        """Evolve a core, then read-outs for it, and then all weights of the best of those."""
        hyper = HYPERPARAMETERS
        problem = self.problem
        readout = ReadoutFitness(problem, self.evolve_core(split, is_first))
        readout.verify_below = 0  # only joined genomes are to become results
        goal = hyper.readout_goal * problem.limits.min() + problem.least_errors.mean()
        best_score = np.inf
        for _ in range(hyper.readout_tries):
            attempt = Attempt("read-out", readout, np.zeros(readout.size))
            population = hyper.readout_population
            if problem.automaton.tiling:
                population = hyper.variable_grid_population
            patience = hyper.readout_patience * hyper.readout_population // population
            self.evolve(attempt, hyper.readout_step, patience, population, goal)
            if attempt.score < best_score:
                best_score = attempt.score
                self._join(readout.genome(attempt.point))

    def _join(self, genome: np.ndarray) -> None:
        """Let every weight of a core and its read-out move, the cross links too."""
        hyper = HYPERPARAMETERS
        attempt = Attempt("joining", GuidingFitness(self.problem, self.problem.sides[-1]), genome)
        self.evolve(attempt, hyper.joining_step, hyper.joining_patience)
        self.tracker.finish_attempt(attempt)

    def _evolve_readout(self, readout: ReadoutFitness, restart: int) -> None:
        """Evolve a read-out afresh. The first restart uses the user's step sizes and population.

        Later restarts keep that population only on the static grid, and only if it is larger than
        `readout_population`.
        """
        hyper = HYPERPARAMETERS
        steps: ArrayLike = hyper.readout_step
        population = self.cmaes.population or hyper.readout_population
        if restart == 0:
            steps = self.cmaes.step_sizes or steps
        elif self.problem.automaton.tiling:
            population = hyper.variable_grid_population
        else:
            population = max(population, hyper.readout_population)
        patience = hyper.readout_patience + hyper.patience_per_restart * restart
        patience = min(patience, hyper.longest_patience)
        # Scale the patience, so that it lasts as many evaluations whatever the population.
        patience = max(patience * hyper.readout_population // population, hyper.shortest_patience)
        attempt = Attempt("read-out", readout, self.start_point(readout.size))
        self.evolve(attempt, steps, patience, population)
        self.tracker.finish_attempt(attempt)

    def _strategy(
        self, attempt: Attempt[BlackBox], steps: ArrayLike, population: int | None = None
    ) -> CmaEs:
        size = attempt.objective.size
        population = population or self.cmaes.population or default_population(size)
        return CmaEs(attempt, steps, population, self.cmaes, self.rng)
