"""Monitors, which say when development ends.

An embryo has *settled* once its monitor is content. Its *energy* is the sum of the squares of all
its states and chemicals.
"""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from embryo.models.cellular.kernels.development import StoppingRule, is_calm

STILLNESS = 1e-5
"""At a fixed point, no value moves further in a step. It is far too little to see in a colour."""

# How far rounding alone can move the energy or a value in one step, for each precision.
# A rule's tolerances are raised to at least these.
_ENERGY_NOISE_PER_CELL = {"float32": 1e-6, "float64": 5e-14}
_VALUE_NOISE = {"float32": 1e-3, "float64": 1e-12}


class Observed(Protocol):
    """What a monitor reads of an `Embryo`, which documents these."""

    steps: int
    energies: list[float]
    change: float

    @property
    def values(self) -> np.ndarray: ...


class Monitor(ABC):
    """Says when an embryo has finished. Subclass it to plug in a rule of your own.

    One monitor serves many embryos, so it must remember nothing: each embryo has its own history.

    Args:
        max_steps: How many steps to wait for an embryo to settle.

    Attributes:
        max_steps: As given.

    Example:
        ```python
        class Quiet(embryo.Monitor):
            def settled(self, body):
                return body.change < 1e-6


        body = embryo.load("runs/flag", monitor=Quiet(max_steps=200))
        print(body.develop(), body.steps)
        ```
    """

    def __init__(self, max_steps: int = 1024) -> None:
        self.max_steps = max_steps

    @abstractmethod
    def settled(self, embryo: Observed) -> bool:
        """Decide, after each step, whether development is over.

        Args:
            embryo: The `Embryo`. Read its `steps`, `energies`, `change` and `values`.

        Returns:
            Whether it has settled.
        """

    def rule(self, cells: int, dtype: DTypeLike) -> StoppingRule | None:
        """The same test in the form that the compiled kernel runs. A subclass needs none.

        Args:
            cells: How many cells the embryo has.
            dtype: The precision in which it develops.

        Returns:
            The rule, or None if each step has to return to Python for `settled`.
        """
        return None

    def __init_subclass__(cls) -> None:
        # A subclass with a test of its own must not inherit the compiled form of its parent's.
        if "settled" in vars(cls) and "rule" not in vars(cls):
            cls.rule = Monitor.rule  # type: ignore[method-assign]


class RuledMonitor(Monitor):
    """A monitor that is given by a `StoppingRule`, so that the compiled kernel can run it too."""

    def __init__(self, rule: StoppingRule) -> None:
        super().__init__(rule.max_steps)
        self._rule = rule

    def settled(self, embryo: Observed) -> bool:
        rule = self._attainable_rule(embryo.values[0].size, np.float64)
        return (
            len(embryo.energies) >= rule.window
            and embryo.change <= rule.max_change
            and bool(is_calm(np.array(embryo.energies[-rule.window :]), rule.tolerance))
        )

    def rule(self, cells: int, dtype: DTypeLike) -> StoppingRule | None:
        return self._attainable_rule(cells, dtype)

    def _attainable_rule(self, cells: int, dtype: DTypeLike) -> StoppingRule:
        """The rule, made no stricter than rounding allows."""
        precision = np.dtype(dtype).name
        tolerance = max(self._rule.tolerance, _ENERGY_NOISE_PER_CELL[precision] * cells)
        max_change = max(self._rule.max_change, _VALUE_NOISE[precision])
        return self._rule._replace(tolerance=tolerance, max_change=max_change)


class EnergyMonitor(RuledMonitor):
    """The default monitor: content when the energy is steady, and no value moves any more.

    The energy is the sum of the squares of all states and chemicals. The values are checked too,
    because an embryo that flips between two pictures can have a steady energy.

    Args:
        window: For how many steps the energy must have been steady.
        tolerance: Its largest standard deviation over those steps.
        max_steps: How many steps to wait for that.

    Attributes:
        window: As given.
        tolerance: As given.

    Example:
        ```python
        body = embryo.load("runs/flag", monitor=embryo.EnergyMonitor(window=16))
        print(body.develop(), body.steps)
        ```
    """

    def __init__(self, window: int = 8, tolerance: float = 1e-10, max_steps: int = 1024) -> None:
        super().__init__(StoppingRule(max_steps, window, float(tolerance), STILLNESS))
        self.window = window
        self.tolerance = tolerance


class FixedMonitor(RuledMonitor):
    """A monitor that is content after a given number of steps, whatever the embryo does.

    Args:
        steps: How many steps a development takes.
        max_steps: What the fitness measures those steps against. It is raised to `steps` if lower.

    Attributes:
        steps: As given.

    Example:
        ```python
        body = embryo.load("runs/flag", monitor=embryo.FixedMonitor(10))
        body.develop()
        print(body.steps)
        ```
    """

    def __init__(self, steps: int = 10, max_steps: int = 1024) -> None:
        super().__init__(StoppingRule.exactly(steps))
        self.steps = steps
        self.max_steps = max(steps, max_steps)
