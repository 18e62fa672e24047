"""The search for a variable grid's structure."""

from numpy.typing import ArrayLike

from embryo.cellular.blueprint import Blueprint, draw_blueprint
from embryo.cellular.clockwork import NEURONS, STATES, can_run, has_room
from embryo.cellular.objectives.blueprint import BlueprintFit
from embryo.cellular.objectives.structure import Joint, Structure, Variation
from embryo.search.descent import descend
from embryo.search.evolution import Evolution
from embryo.search.gradient import READOUT_SIZES, readout_rate
from embryo.search.optimiser import Attempt, Patience
from embryo.search.pareto import Pareto
from embryo.search.tracker import Finished

_OPENING = 3000  # evaluations of whole genomes, before their variations
_VARIATIONS = 50  # to a round of restarts


class StructureSearch(Evolution):
    """Merging is all or nothing, so only the scaffold has a gradient to follow."""

    def growing(self) -> None:
        """CMA-ES on the whole genome, and then on a few weights of one elite after another."""
        structure, tracker, cmaes = Structure(self.problem), self.tracker, self.settings.cmaes
        steps: ArrayLike = cmaes.step_sizes or 0.4
        while tracker.evaluations < _OPENING:
            attempt = Attempt("structure", structure, self.start(structure.size))
            strategy = self._strategy(attempt, steps, cmaes.population or 100)
            tracker.run(attempt, strategy, Patience(2))
            steps = 0.4
        for _ in self.restarts(patience=16, gain=0.02):
            for _ in range(_VARIATIONS):
                self._vary(structure)
            tracker.conclude()

    def _vary(self, structure: Structure) -> None:
        rng, size = self.rng, structure.size
        weights = rng.choice(size, min(int(8 * 4 ** rng.random()), size), replace=False)
        genome, steps = structure.elites.pick(rng), 0.1 * 6 ** rng.random()
        attempt = Attempt("structure", Variation(structure, genome, weights), genome[weights])
        self.tracker.run(attempt, self._strategy(attempt, steps, 16), Patience(3, gain=0.001))

    def scaffold(self) -> None:
        if self.settings.plan.search in ("gradient", "hybrid") and can_run(self.problem.species):
            self._follow(draw_blueprint(self.problem))
        self.growing()

    def _follow(self, blueprint: Blueprint) -> None:
        """Fit ever larger read-outs, until one grows the blueprint or as good as."""
        tracker, model, heads = self.tracker, self.problem.species.model, len(blueprint.masks)
        if self.settings.size_is_open:
            networks = list(READOUT_SIZES[1:-1])
        elif has_room(self.problem.species, heads):
            assert isinstance(model.hidden, int)
            networks = [(model.states - STATES, model.chemicals, model.hidden - NEURONS - heads)]
        else:
            return
        for network in networks:
            fit = BlueprintFit(self.problem, blueprint, network, self.rng)
            point = fit.random_point()
            for iterations in 2000, 6000:
                attempt = Attempt("structure's read-out", fit, point)
                point = descend(attempt, iterations, readout_rate(fit), tracker).point
                tracker.verify(attempt)
                assert tracker.best
                if tracker.best.errors.mean() <= 1.001 * blueprint.error:
                    raise Finished("reproduced")
        if self.settings.size_is_open and tracker.best and tracker.best.fitness < 1:
            raise Finished("stalled")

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
