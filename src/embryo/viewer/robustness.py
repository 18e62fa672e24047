"""What a sweep over doses of damage finds."""

from typing import NamedTuple


class Dose(NamedTuple):
    """The trials at one level of one kind of damage.

    Attributes:
        level: The noise's σ, or the share of the area that was wiped.
        share: Of the trials that recovered, from 0 to 1.
        steps: Their median steps until they had settled again. NaN if none recovered.
    """

    level: float
    share: float
    steps: float


class Robustness(NamedTuple):
    """What `robustness` returns.

    Attributes:
        trials: Of each dose, over all targets.
        noise: The doses of Gaussian noise, from weak to strong.
        wipes: The doses of wiping, from small to large.
    """

    trials: int
    noise: list[Dose]
    wipes: list[Dose]
