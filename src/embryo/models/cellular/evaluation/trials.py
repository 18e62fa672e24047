"""What happens to a genome's embryos in float64: growth, a long wait, and damage.

A scaffold's genome has a shortcut. Its small *core* (see `development/split.py`) makes the same
chemicals, so the core takes most of the steps as a *head start*, and the whole network the rest.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from embryo.models.cellular.development.monitor import STILLNESS
from embryo.models.cellular.development.simulator import Growth
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.scaffold import holds_scaffold, scaffold_of

# A long wait shows up a picture that only drifts slowly. It ends early if only rounding is left.
_HOLD = StoppingRule(max_steps=4096, window=1, tolerance=np.inf, max_change=1e-12)
# One more step then shows whether the embryo is at a fixed point.
_STILL = StoppingRule(max_steps=1, window=1, tolerance=np.inf, max_change=STILLNESS)

_STRIPS = (0, 1 / 3), (2 / 3, 1 / 3), (0, 2 / 3), (1 / 3, 2 / 3)  # start and extent, as shares
_WIPES = [  # x, y, width and height, as shares: the middle, the corners and the sides
    (0.25, 0.25, 0.5, 0.5),
    *((x, y, 0.5, 0.5) for x in (0, 0.5) for y in (0, 0.5)),
    *((x, 0, width, 1) for x, width in _STRIPS),
    *((0, y, 1, height) for y, height in _STRIPS),
]
_DOSES = 12  # of noise with σ = 1; several, as a fragile genome can survive one by luck
# A scaffold's ramps wash out any damage alike, so it needs fewer trials.
_SCAFFOLD_WIPES = 1
_SCAFFOLD_DOSES = 3
_NOISY_OWN_STEPS = 64  # of the whole network: enough for every cell to update at a rate of 0.25

# How many times looser than the monitor a head start's rule is. The first slack saves the most
# steps. The second ends the head start sooner, and is tried if `_finish` rejects the first.
_SLACKS = 30.0, 1e5


class Trials:
    """The developments of one genome, each run when first asked for.

    Their values are (1, target, variable, cell).

    Attributes:
        repairs_by_design: whether a search may take self-repair for granted, without trials.
    """

    repairs_by_design = False

    def __init__(
        self, problem: Problem, genome: np.ndarray, start: np.ndarray | None = None
    ) -> None:
        self.problem = problem
        self.genome = genome
        self._start = (problem.automaton.start if start is None else start)[None, None]

    @cached_property
    def grown(self) -> Growth:
        """The embryos when their monitor is first content, or gives up."""
        return self.regrow(self._start)

    @cached_property
    def held(self) -> Growth:
        """The same embryos much later. `settled` here means that no value moves any more."""
        return self._grow(self._grow(self.grown.values, _HOLD).values, _STILL)

    @cached_property
    def noisy(self) -> Growth:
        """The embryos as a replay shows them, under the config's `noise` and `update_rate`."""
        if not self.problem.automaton.config.noisy:
            return self.grown
        return self._grow(self._start, seed=0)

    def after_wipes(self) -> Iterator[np.ndarray]:
        """The values regrown after the wipe of one part after another."""
        return self._recoveries(self._wiped(_WIPES))

    def after_doses(self, seed: int) -> Iterator[np.ndarray]:
        """The values regrown after each of several doses of noise."""
        return self._recoveries(self._dosed(_DOSES, seed))

    def regrow(self, starts: np.ndarray) -> Growth:
        """Develop under the monitor, from values (trial, target, variable, cell)."""
        return self._grow(starts)

    def after_steps(
        self, steps: int, starts: np.ndarray | None = None, seed: int | None = None
    ) -> np.ndarray:
        """The values so many steps after these, or after the start. A `seed` makes them noisy."""
        starts = self._start if starts is None else starts
        return self._grow(starts, StoppingRule.exactly(steps), seed).values

    @property
    def cost(self) -> float:
        """The work of one trial: weights times cells times steps."""
        return float(len(self.genome) * self.problem.automaton.cells * self.grown.steps.sum())

    def _wiped(self, parts: Sequence[tuple[float, ...]]) -> Iterator[np.ndarray]:
        automaton = self.problem.automaton
        size = np.array([automaton.config.width, automaton.config.height])
        for part in parts:
            corner, extent = np.ceil(size * np.reshape(part, (2, 2))).astype(int)
            corner = np.minimum(corner, size - 1)  # or it would miss a very thin picture
            yield self.grown.values * ~automaton.region(*corner, *extent)

    def _dosed(self, doses: int, seed: int) -> Iterator[np.ndarray]:
        rng = np.random.default_rng(seed)
        for _ in range(doses):
            yield rng.normal(self.grown.values)

    def _recoveries(self, damaged: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """Regrow damaged values, as many at a time as there are threads."""
        while batch := list(itertools.islice(damaged, self.problem.workers.count)):
            yield from self._healed(np.concatenate(batch))[:, None]

    def _healed(self, starts: np.ndarray) -> np.ndarray:
        return self._grow(starts).values

    def _grow(
        self, starts: np.ndarray, rule: StoppingRule | None = None, seed: int | None = None
    ) -> Growth:
        genomes = np.tile(self.genome, (len(starts), 1))
        return self.problem.grow(genomes, np.float64, starts, rule, seed)


class _CoreTrials(Trials):
    """The trials of a scaffold's core, which all its read-outs share: each is run once."""

    @cached_property
    def early(self) -> Growth:
        """Where the embryos stand a little before they first settle."""
        return self.head_start(self._start, _SLACKS[0])

    @cached_property
    def held(self) -> Growth:
        return self._grow(self.early.values, _HOLD)

    def head_start(self, starts: np.ndarray, slack: float) -> Growth:
        """Develop under a rule that is `slack` times looser than the monitor, so ends sooner."""
        rule = self.problem.rule(np.float64)
        assert rule
        loose = rule._replace(tolerance=slack * rule.tolerance, max_change=slack * rule.max_change)
        return self._grow(starts, loose)


class _ScaffoldTrials(Trials):
    """The outcomes of plain `Trials`, with the core taking all but the last steps.

    No neuron reads the states, so one whole step restores them from the chemicals.
    """

    def __init__(self, problem: Problem, genome: np.ndarray, core: _CoreTrials) -> None:
        super().__init__(problem, genome)
        self._core = core
        self._states = problem.automaton.config.states
        self.repairs_by_design = problem.automaton.tiling is None

    def after_wipes(self) -> Iterator[np.ndarray]:
        return iter(()) if self.repairs_by_design else super().after_wipes()

    def after_doses(self, seed: int) -> Iterator[np.ndarray]:
        """Its few wipes are tried along with the doses, so that no thread is left idle."""
        if not self.repairs_by_design:
            return super().after_doses(seed)
        wiped = self._wiped(_WIPES[:_SCAFFOLD_WIPES])
        return self._recoveries(itertools.chain(wiped, self._dosed(_SCAFFOLD_DOSES, seed)))

    @cached_property
    def grown(self) -> Growth:
        return self._finish(self._core.early) or self.regrow(self._start)

    @cached_property
    def held(self) -> Growth:
        return self._grow(self._restored(self._core.held.values), _STILL)

    def _healed(self, starts: np.ndarray) -> np.ndarray:
        if not self.repairs_by_design:
            return super()._healed(starts)
        return self._restored(self._core.regrow(starts[:, :, self._states :]).values)

    def regrow(self, starts: np.ndarray) -> Growth:
        for slack in _SLACKS:
            if growth := self._finish(self._core.head_start(starts[:, :, self._states :], slack)):
                return growth
        return self._grow(starts)

    def after_steps(
        self, steps: int, starts: np.ndarray | None = None, seed: int | None = None
    ) -> np.ndarray:
        own_steps = 1 if seed is None else _NOISY_OWN_STEPS
        if steps <= own_steps:
            return super().after_steps(steps, starts, seed)
        chemicals = None if starts is None else starts[:, :, self._states :]
        chemicals = self._core.after_steps(steps - own_steps, chemicals, seed)
        next_seed = None if seed is None else seed + 1
        return super().after_steps(own_steps, self._with_states(chemicals), next_seed)

    @property
    def cost(self) -> float:
        core_steps = self._core.early.steps.sum()
        own_steps = self.grown.steps.sum() - core_steps
        work = len(self._core.genome) * core_steps + len(self.genome) * own_steps
        return float(work * self.problem.automaton.cells)

    def _finish(self, head_start: Growth) -> Growth | None:
        """Let the whole network go on from the core's head start, until it settles.

        Return None if a plain replay might end at a different step. That is so if an embryo settles
        at its first chance, as it may have settled during the head start already. It is also so if
        either part fails to settle, or the two together take more than `max_steps`.
        """
        if not head_start.settled.all():
            return None
        config = self.problem.automaton.config
        rest = self._grow(self._with_states(head_start.values))
        steps = head_start.steps + rest.steps
        exact = rest.settled & (rest.steps > config.window + 1) & (steps <= config.max_steps)
        return rest._replace(steps=steps) if exact.all() else None

    def _restored(self, chemicals: np.ndarray) -> np.ndarray:
        """All values, from the chemicals of a fixed point."""
        return self._grow(self._with_states(chemicals), StoppingRule.exactly(1)).values

    def _with_states(self, chemicals: np.ndarray) -> np.ndarray:
        """All values, with zeros for the states."""
        return np.pad(chemicals, [(0, 0), (0, 0), (self._states, 0), (0, 0)])


def trials_of(problem: Problem, genome: np.ndarray) -> Trials:
    """The quickest trials that give what a plain replay would."""
    automaton = problem.automaton
    if not holds_scaffold(automaton, genome) or automaton.config.monitor != "energy":
        return Trials(problem, genome)
    return _ScaffoldTrials(problem, genome, _core_trials(problem))


def settling_ramps(problem: Problem) -> np.ndarray | None:
    """The scaffold's chemicals shortly before they settle, if its trials will need them anyway."""
    if problem.automaton.config.monitor != "energy":
        return None
    early = _core_trials(problem).early
    return early.values if early.settled.all() else None


def _core_trials(problem: Problem) -> _CoreTrials:
    automaton = problem.automaton
    split, ramps = scaffold_of(automaton)
    core = problem.with_automaton(automaton.with_controller(split.core))
    chemicals = automaton.start[split.core_variables]
    key = "core", ramps.tobytes()
    return problem.remembered(key, lambda: _CoreTrials(core, ramps, chemicals))
