"""The result of a robustness test: how often an organism recovers from each dose of damage."""

from typing import NamedTuple


class Dose(NamedTuple):
    """The outcome of the trials at one level of one kind of damage.

    Attributes:
        level: The noise's σ, or the share of the area that was wiped.
        share: The share of the trials that recovered, from 0 to 1.
        steps: The median number of steps that those took to settle again. NaN if none recovered.
    """

    level: float
    share: float
    steps: float


class Robustness(NamedTuple):
    """What `robustness` returns: how often a grown organism recovers from damage.

    A dose is one level of one kind of damage. Each has its `level` (the noise's σ, or the share of
    the area that was wiped), the `share` of its trials that recovered, and the median `steps` that
    those took (NaN if none did).

    Attributes:
        trials: How many trials each dose had, over all targets.
        noise: The doses of Gaussian noise, from weak to strong.
        wipes: The doses of wiping cells to zero, from small to large.

    Example:
        ```python
        sweep = embryo.robustness(embryo.load("runs/flag"), trials=2)
        for dose in sweep.wipes:
            print(f"{dose.level:.0%} wiped: {dose.share:.0%} recovered")
        ```
    """

    trials: int
    noise: list[Dose]
    wipes: list[Dose]
