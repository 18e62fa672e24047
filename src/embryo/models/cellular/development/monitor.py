"""When development ends."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from embryo.models.cellular.kernels.development import StoppingRule, is_calm

# By precision: the rounding noise of the energy, per cell, and of a value.
_NOISE = {"float32": (1e-6, 1e-3), "float64": (5e-14, 1e-12)}


class Observed(Protocol):
    """What a monitor reads of an `Embryo`, which documents these."""

    steps: int
    energies: list[float]
    change: float

    @property
    def values(self) -> np.ndarray: ...


class Monitor(ABC):
    """Says when an embryo has finished. Subclass it to plug in a rule of your own.

        class Quiet(Monitor):
            def settled(self, embryo):
                return embryo.change < 1e-6

    One monitor serves many embryos, so it keeps no state: the embryo has the history.
    """

    def __init__(self, max_steps: int = 1024) -> None:
        self.max_steps = max_steps

    @abstractmethod
    def settled(self, embryo: Observed) -> bool:
        """Asked after every step."""

    def rule(self, cells: int, dtype: DTypeLike) -> StoppingRule | None:
        """The same test in the form that the compiled kernel runs, if it has one."""
        return None

    def __init_subclass__(cls) -> None:
        if "settled" in vars(cls) and "rule" not in vars(cls):
            cls.rule = Monitor.rule  # type: ignore[method-assign]  # the parent's would differ


class RuledMonitor(Monitor):
    """A monitor that the compiled kernel can run too."""

    def __init__(self, rule: StoppingRule) -> None:
        super().__init__(rule.max_steps)
        self._rule = rule

    def settled(self, embryo: Observed) -> bool:
        rule = self._scaled(embryo.values[0].size, np.float64)
        return (
            len(embryo.energies) >= rule.window
            and embryo.change <= rule.stillness
            and bool(is_calm(np.array(embryo.energies[-rule.window :]), rule.tolerance))
        )

    def rule(self, cells: int, dtype: DTypeLike) -> StoppingRule | None:
        return self._scaled(cells, dtype)

    def _scaled(self, cells: int, dtype: DTypeLike) -> StoppingRule:
        """The rule, made no stricter than rounding allows."""
        rule, (energy, value) = self._rule, _NOISE[np.dtype(dtype).name]
        tolerance, stillness = max(rule.tolerance, energy * cells), max(rule.stillness, value)
        return rule._replace(tolerance=tolerance, stillness=stillness)


class EnergyMonitor(RuledMonitor):
    """Settled when the energy has been steady for `window` steps and no value moves.

    Energy alone would also pass an embryo that flips between two pictures.
    """

    def __init__(self, window: int = 8, tolerance: float = 1e-10, max_steps: int = 1024) -> None:
        super().__init__(StoppingRule(max_steps, window, float(tolerance), stillness=1e-5))
        self.window, self.tolerance = window, tolerance


class FixedMonitor(RuledMonitor):
    """Finished after a given number of steps."""

    def __init__(self, steps: int = 10, max_steps: int = 1024) -> None:
        super().__init__(StoppingRule.exactly(steps))
        self.steps, self.max_steps = steps, max(steps, max_steps)
