"""What happens to a genome's embryos in float64: growth, a long wait, and damage."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from embryo.cellular.core import core_of
from embryo.cellular.incubator import Growth
from embryo.cellular.kernels.development import Rule
from embryo.cellular.problem import Problem

_HOLD = Rule(max_steps=4096, window=1, tolerance=np.inf, stillness=1e-12)
_STILL = Rule(max_steps=1, window=1, tolerance=np.inf, stillness=1e-5)
_STRIPS = (0, 1 / 3), (2 / 3, 1 / 3), (0, 2 / 3), (1 / 3, 2 / 3)
_WIPES = [  # x, y, width and height, as shares: the middle, the corners and the sides
    (0.25, 0.25, 0.5, 0.5),
    *((x, y, 0.5, 0.5) for x in (0, 0.5) for y in (0, 0.5)),
    *((x, 0, width, 1) for x, width in _STRIPS),
    *((0, y, 1, height) for y, height in _STRIPS),
]


class Trials:
    """Each outcome is worked out when first asked for. Values are (1, target, variable, cell)."""

    # A search tries many genomes, so a fragile one would soon pass a few trials by luck.
    _wipes, _doses = len(_WIPES), 12

    def __init__(
        self, problem: Problem, genome: np.ndarray, start: np.ndarray | None = None
    ) -> None:
        self.problem, self.genome, self._start = problem, genome, start

    @cached_property
    def grown(self) -> Growth:
        return self._grow(self._start)

    @cached_property
    def held(self) -> Growth:
        """Much later; `settled` here means that no value moves any more."""
        return self._grow(self._grow(self.grown.values, _HOLD).values, _STILL)

    def recoveries(self) -> Iterator[np.ndarray]:
        """The values regrown after each kind of damage."""
        return (self._grow(values).values for values in self._damaged())

    def regrow(self, starts: np.ndarray) -> Growth:
        """Develop from each of (trial, target, variable, cell)."""
        return self.problem.grow(np.tile(self.genome, (len(starts), 1)), np.float64, starts)

    @property
    def cost(self) -> float:
        """Of one trial: weights times cells times steps."""
        return float(len(self.genome) * self.problem.species.cells * self.grown.steps.sum())

    def _damaged(self) -> Iterator[np.ndarray]:
        """The grown values with one part after another wiped, then with some doses of noise."""
        species, values, rng = self.problem.species, self.grown.values, np.random.default_rng(0)
        size = np.tile([species.model.width, species.model.height], 2)
        for part in _WIPES[: self._wipes]:
            yield values * ~species.region(*np.ceil(size * part).astype(int))
        for _ in range(self._doses):
            yield values + rng.normal(size=values.shape)

    def _grow(self, start: np.ndarray | None, rule: Rule | None = None) -> Growth:
        return self.problem.grow(self.genome[None], np.float64, start, rule)


class _CoreTrials(Trials):
    """The trials of a core, which many genomes share: each is run once."""

    _wipes, _doses = 1, 3  # ramps wash out any damage

    def recoveries(self) -> Iterator[np.ndarray]:
        return iter(self._recoveries)

    @cached_property
    def head_start(self) -> Growth:
        """Where the embryos stand a little before the first of them settles."""
        steps = int(self.grown.steps.min()) - 2 * self.problem.species.model.window
        return self._grow(self._start, Rule.exactly(max(steps, 0)))

    @cached_property
    def _recoveries(self) -> np.ndarray:
        return self.regrow(np.concatenate(list(self._damaged()))).values[:, None]


class _QuickTrials(Trials):
    """The same outcomes, with the core alone taking the steps that nobody looks at.

    No neuron reads the states, so one whole step restores them from the chemicals.
    """

    def __init__(self, problem: Problem, genome: np.ndarray, core: _CoreTrials) -> None:
        super().__init__(problem, genome)
        self._core = core

    @cached_property
    def grown(self) -> Growth:
        chemicals, steps, _ = self._core.head_start
        rule = self.problem.rule(np.float64)
        assert rule
        rule = rule._replace(max_steps=rule.max_steps - int(steps.max()))
        rest = self._grow(self._with_states(chemicals) if steps.any() else None, rule)
        return rest._replace(steps=steps + rest.steps)

    @cached_property
    def held(self) -> Growth:
        return self._grow(self._restored(self._core.held.values), _STILL)

    def recoveries(self) -> Iterator[np.ndarray]:
        return map(self._restored, self._core.recoveries())

    def regrow(self, starts: np.ndarray) -> Growth:
        growth = self._core.regrow(starts[:, :, self.problem.species.model.states :])
        return growth._replace(values=self._restored(growth.values))

    @property
    def cost(self) -> float:
        return self._core.cost

    def _restored(self, chemicals: np.ndarray) -> np.ndarray:
        genomes, starts = np.tile(self.genome, (len(chemicals), 1)), self._with_states(chemicals)
        return self.problem.grow(genomes, np.float64, starts, Rule.exactly(1)).values

    def _with_states(self, chemicals: np.ndarray) -> np.ndarray:
        return np.pad(chemicals, [(0, 0), (0, 0), (self.problem.species.model.states, 0), (0, 0)])


def trials_of(problem: Problem, genome: np.ndarray, earlier: Trials | None = None) -> Trials:
    """The quickest trials that are exact. They reuse what they can of `earlier` ones."""
    model = problem.species.model
    core = core_of(problem.species, genome)
    if not core or model.monitor != "energy":
        return Trials(problem, genome)
    if isinstance(earlier, _QuickTrials) and np.array_equal(earlier._core.genome, core.genome):
        return _QuickTrials(problem, genome, earlier._core)
    chemicals = problem.species.start[model.states :]
    shared = _CoreTrials(replace(problem, species=core.species), core.genome, chemicals)
    return _QuickTrials(problem, genome, shared)
