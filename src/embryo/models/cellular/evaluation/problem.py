"""A species and the pictures that it should grow."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from embryo import fitness
from embryo.errors import InputError
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.simulator import Growth, Simulator
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.evaluation.quadtree import quadtree_error
from embryo.models.cellular.evaluation.structure_error import StructureError
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.pixels import as_colours, as_picture, fit, resized
from embryo.search.objective import Outcome
from embryo.workers import Workers

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Problem:
    """Grows genomes and measures them against `targets` (target, channel, pixel)."""

    automaton: Automaton
    targets: np.ndarray
    combine: str = "mean"
    custom_error: fitness.Fitness | None = None
    workers: Workers = field(default_factory=Workers)
    repair: bool = True  # whether a result should recover from damage
    sampled: bool = False  # whether evolution ranks by the sampled colour error
    structure: Outcome | None = None  # the verdict on the genome that grew its frozen grid
    memo: dict[Hashable, Any] = field(default_factory=dict)  # shared with its variants

    def remembered(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """What `work_out` gives, which is called only once for a key on the same cells."""
        automaton = self.automaton
        key = key, automaton.config.width, automaton.config.height, automaton.tiling
        if key not in self.memo:
            self.memo[key] = work_out()
        return self.memo[key]

    def of(self, automaton: Automaton) -> "Problem":
        return replace(self, automaton=automaton)

    def with_network(self, states: int, chemicals: int, hidden: int | Sequence[int]) -> "Problem":
        return self.of(self.automaton.with_controller(MLP(states, chemicals, hidden)))

    def on(self, tiling: Tiling, structure: Outcome | None = None) -> "Problem":
        """The colour phase, on a frozen grid."""
        return replace(self, automaton=self.automaton.on(tiling), structure=structure, memo={})

    @property
    def side(self) -> int:
        """The grid's longer side."""
        return max(self.automaton.config.width, self.automaton.config.height)

    def shrunk(self, side: int) -> "Problem":
        """The same problem on a grid whose longer side is `side`."""
        if side == self.side:
            return self
        config = self.automaton.config
        size = fit(config.width, config.height, side)
        pictures = (as_picture(target, config.width) for target in self.targets)
        targets = np.array([as_colours(resized(picture, *size)) for picture in pictures])
        return replace(self, automaton=self.automaton.resized(*size), targets=targets)

    def rule(self, dtype: DTypeLike) -> StoppingRule | None:
        """The monitor's rule, or None if a plug-in keeps development out of the kernel."""
        automaton = self.automaton
        return automaton.monitor.rule(automaton.cells, dtype) if automaton.network else None

    def grow(
        self,
        genomes: np.ndarray,
        dtype: DTypeLike,
        start: np.ndarray | None = None,
        rule: StoppingRule | None = None,
    ) -> Growth:
        """Develop every genome for every target, under the monitor unless a `rule` is given."""
        if self.automaton.network and (rule := rule or self.rule(dtype)):
            return self._simulators[np.dtype(dtype)].grow(genomes, rule, start)
        shape = len(genomes), len(self.targets)
        values = np.empty((*shape, *self.automaton.start.shape))
        growth = Growth(values, np.empty(shape, int), np.empty(shape, bool))
        values[:] = self.automaton.start if start is None else start
        for place in np.ndindex(shape):
            embryo = Embryo.of(self.automaton.under(rule), genomes[place[0]])
            embryo.target, embryo.values = place[1], values[place].reshape(embryo.values.shape)
            while not embryo.finished:
                self.workers.before_job()
                embryo.step()
            growth.settled[place] = embryo.settled
            growth.steps[place] = embryo.steps
            values[place] = embryo.values.reshape(self.automaton.start.shape)
        return growth

    def pictures(self, genomes: np.ndarray, growth: Growth) -> np.ndarray:
        """(genome, target, channel, pixel)"""
        automaton = self.automaton
        return automaton.to_pixels(automaton.controller.colours(genomes[:, None], growth.values))

    def errors(self, pictures: np.ndarray) -> np.ndarray:
        """(genome, target): the colour error, or the user's."""
        if not self.custom_error:
            errors = fitness.colour_error(self.targets.astype(pictures.dtype), pictures)
            return np.fmin(errors, 1.0, dtype=float)  # NaN, from a plug-in, counts as the worst
        errors, width = np.empty(pictures.shape[:2]), self.automaton.config.width
        for place in np.ndindex(errors.shape):
            target, picture = self.targets[place[1]], pictures[place]
            errors[place] = self.custom_error(as_picture(target, width), as_picture(picture, width))
            if not 0 <= errors[place] < self.worst_fitness:
                raise InputError(f"fitness must return a number from 0 to 1e9, not {errors[place]}")
        return errors

    def guiding_errors(self, pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What evolution ranks by: `errors`, or the sampled colour error if that is asked for."""
        if not self.sampled:
            return self.errors(pictures)
        config = self.automaton.config
        tiling = self.automaton.tiling or Tiling.of_pixels(config.width, config.height)
        x, y = (tiling.tiles[:, :2] + rng.integers(tiling.tiles[:, 2:])).T
        misses = (pictures - self.targets)[..., y * config.width + x]
        return np.square(misses).mean(-2) @ tiling.areas / (tiling.areas.max() * len(x))

    def scores(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        """(genome, target): the published fitness."""
        settled = fitness.with_step_penalty(errors, growth.steps, self.automaton.monitor.max_steps)
        return np.where(growth.settled, settled, self.worst_fitness)

    @property
    def worst_fitness(self) -> float:
        """The fitness of an embryo that never settles."""
        return 1e9 if self.custom_error else 1.0

    @cached_property
    def limits(self) -> np.ndarray:
        """Each target's largest colour error that counts as solved."""
        return fitness.solved_below(self.targets)

    @cached_property
    def least_errors(self) -> np.ndarray:
        """Each target's lowest colour error on these cells: 0 on the static grid."""
        return fitness.colour_error(self.targets, self.attainable)

    @property
    def unsolvable(self) -> np.ndarray:
        """Which targets no genome could solve, because the cells mix too many colours."""
        return self.least_errors > self.limits

    @cached_property
    def attainable(self) -> np.ndarray:
        """The closest that the cells can come to the targets."""
        return self.automaton.to_pixels(self.automaton.to_cells(self.targets))

    @cached_property
    def mixture(self) -> StructureError:
        return StructureError(self.targets, self.automaton.config.width)

    @property
    def quadtree_error(self) -> float:
        """The structure error of the best quadtree, to compare an evolved grid's with."""
        config = self.automaton.config
        size = config.width, config.height
        return self.remembered(
            "quadtree", lambda: quadtree_error(self.mixture, *size, self.workers.before_job)
        )

    @cached_property
    def _simulators(self) -> dict[np.dtype, Simulator]:
        return {np.dtype(t): Simulator(self.automaton, t, self.workers) for t in ("f4", "f8")}
