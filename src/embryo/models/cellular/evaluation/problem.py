"""The problem: an automaton, and the pictures that it should grow."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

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

_WORST_CUSTOM_ERROR = 1e9  # a user's error has no known scale, so this is far above any likely one


@dataclass(frozen=True, eq=False)
class Problem:
    """Grows genomes, and measures their pictures against the targets.

    Attributes:
        targets: (target, channel, pixel).
        combine: how the targets' scores become one, as in the setting of that name.
        custom_error: the user's function, to take the colour error's place.
        repair: whether a result should recover from damage.
        sampled: whether evolution ranks by the sampled colour error.
        sizes: the least and the greatest longer side, if one genome is to grow all in between.
        originals: the targets as they were given, if these are scaled copies: (target, y, x, ...).
        structure: the verdict on the genome that grew its frozen grid, if it has one.
        memo: what `remembered` has worked out. Problems made from this one share it.
    """

    automaton: Automaton
    targets: np.ndarray
    combine: str = "mean"
    custom_error: fitness.Fitness | None = None
    workers: Workers = field(default_factory=Workers)
    repair: bool = True
    sampled: bool = False
    sizes: tuple[int, int] | None = None
    originals: np.ndarray | None = None
    structure: Outcome | None = None
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def remembered[Value](self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """The result of `work_out`, cached for each key, picture size and tiling."""
        automaton = self.automaton
        key = key, automaton.config.width, automaton.config.height, automaton.tiling
        if key not in self.memo:
            self.memo[key] = work_out()
        return self.memo[key]

    def with_automaton(self, automaton: Automaton) -> Problem:
        return replace(self, automaton=automaton)

    def with_network(self, states: int, chemicals: int, hidden: int | Sequence[int]) -> Problem:
        network = MLP(states, chemicals, hidden)
        return self.with_automaton(self.automaton.with_controller(network))

    def on(self, tiling: Tiling, structure: Outcome | None = None) -> Problem:
        """The problem of the colour phase: the same targets, on a frozen grid."""
        return replace(self, automaton=self.automaton.on(tiling), structure=structure, memo={})

    @property
    def side(self) -> int:
        """The grid's longer side."""
        return max(self.automaton.config.width, self.automaton.config.height)

    @property
    def sides(self) -> range:
        """The longer sides at which a genome has to grow the targets."""
        least, greatest = self.sizes or (self.side, self.side)
        return range(least, greatest + 1)

    def scaled(self, side: int) -> Problem:
        """The same problem on a grid whose longer side is `side`."""
        if side == self.side:
            return self
        originals = self.originals
        if originals is None:
            width = self.automaton.config.width
            originals = np.array([as_picture(target, width) for target in self.targets])
        size = fit(originals.shape[2], originals.shape[1], side)
        targets = np.array([as_colours(resized(picture, *size)) for picture in originals])
        automaton = self.automaton.resized(*size)
        return replace(self, automaton=automaton, targets=targets, originals=originals)

    def up_to(self, side: int, most: int | None = None) -> list[Problem]:
        """The problem scaled to `side`, and to those of its `sides` that are smaller.

        With `most`, only so many are kept. They are evenly spread, and include both ends.
        """
        sides = np.arange(min(self.sides[0], side), side + 1)
        if most and most < len(sides):
            sides = np.linspace(sides[0], side, most).round().astype(int)
        return [self.scaled(int(each)) for each in sides]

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
        seed: int | None = None,
    ) -> Growth:
        """Develop every genome for every target, under the monitor unless a `rule` is given.

        The steps are quiet. With a `seed`, they have the config's `noise` and `update_rate`.
        """
        if self.automaton.network and (rule := rule or self.rule(dtype)):
            noise = None if seed is None else self.automaton.new_noise(seed, dtype)
            return self._simulators[np.dtype(dtype)].grow(genomes, rule, start, noise)
        return self._grow_in_python(genomes, start, rule, seed)

    def _grow_in_python(
        self,
        genomes: np.ndarray,
        start: np.ndarray | None,
        rule: StoppingRule | None,
        seed: int | None,
    ) -> Growth:
        """One embryo and one step at a time, in float64, as a plug-in needs."""
        shape = len(genomes), len(self.targets)
        values = np.empty((*shape, *self.automaton.start.shape))
        growth = Growth(values, np.empty(shape, int), np.empty(shape, bool))
        values[:] = self.automaton.start if start is None else start
        automaton = self.automaton.under(rule)
        if seed is None:
            automaton = automaton.with_noise(0.0, 1.0)
        for place in np.ndindex(shape):
            genome, target = place
            embryo = Embryo.of(automaton, genomes[genome])
            embryo.seed = seed or 0
            embryo.target = target
            embryo.values = values[place].reshape(embryo.values.shape)
            while not embryo.finished:
                self.workers.before_job()
                embryo.step()
            growth.settled[place] = embryo.settled
            growth.steps[place] = embryo.steps
            values[place] = embryo.values.reshape(self.automaton.start.shape)
        return growth

    def pictures(self, genomes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """What embryos with a `Growth`'s values show: (genome, target, channel, pixel)."""
        automaton = self.automaton
        return automaton.to_pixels(automaton.controller.colours(genomes[:, None], values))

    def errors(self, pictures: np.ndarray) -> np.ndarray:
        """The pictures' colour errors, or the user's errors: (genome, target)."""
        if not self.custom_error:
            errors = fitness.colour_error(self.targets.astype(pictures.dtype), pictures)
            return np.fmin(errors, 1.0, dtype=float)  # NaN, from a plug-in, counts as the worst
        errors = np.empty(pictures.shape[:2])
        width = self.automaton.config.width
        for place in np.ndindex(errors.shape):
            target = as_picture(self.targets[place[1]], width)
            picture = as_picture(pictures[place], width)
            errors[place] = self.custom_error(target, picture)
            if not 0 <= errors[place] < self.worst_fitness:
                raise InputError(f"fitness must return a number from 0 to 1e9, not {errors[place]}")
        return errors

    def guiding_errors(self, pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What evolution ranks by: `errors`, or the sampled colour error if that is asked for.

        The sampled error compares each cell with one random pixel under it, and weighs the cells by
        their area.
        """
        if not self.sampled:
            return self.errors(pictures)
        config = self.automaton.config
        tiling = self.automaton.tiling or Tiling.of_pixels(config.width, config.height)
        # A tile is x, y, width and height, so this is its corner plus a random offset within it.
        x, y = (tiling.tiles[:, :2] + rng.integers(tiling.tiles[:, 2:])).T
        residuals = (pictures - self.targets)[..., y * config.width + x]
        return np.square(residuals).mean(-2) @ tiling.areas / (tiling.areas.max() * len(x))

    def scores(self, errors: np.ndarray, growth: Growth) -> np.ndarray:
        """The published fitness of developments with these errors: (genome, target)."""
        settled = fitness.with_step_penalty(errors, growth.steps, self.automaton.monitor.max_steps)
        return np.where(growth.settled, settled, self.worst_fitness)

    @property
    def worst_fitness(self) -> float:
        """The fitness of an embryo that never settles."""
        return _WORST_CUSTOM_ERROR if self.custom_error else 1.0

    @cached_property
    def limits(self) -> np.ndarray:
        """Each target's largest colour error that counts as solved."""
        return fitness.solved_limit(self.targets)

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
        """The closest that the cells can come to the targets: (target, channel, pixel)."""
        return self.automaton.to_pixels(self.automaton.to_cells(self.targets))

    @cached_property
    def structure_error(self) -> StructureError:
        """Measures how well a grid's cells follow these targets."""
        return StructureError(self.targets, self.automaton.config.width)

    @property
    def quadtree_error(self) -> float:
        """The structure error of the best quadtree, to compare an evolved grid's with."""
        config = self.automaton.config
        size = config.width, config.height
        return self.remembered(
            "quadtree", lambda: quadtree_error(self.structure_error, *size, self.workers.before_job)
        )

    @cached_property
    def _simulators(self) -> dict[np.dtype, Simulator]:
        dtypes = np.dtype(np.float32), np.dtype(np.float64)
        return {dtype: Simulator(self.automaton, dtype, self.workers) for dtype in dtypes}
