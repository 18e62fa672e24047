"""The result of a robustness test: how often an organism recovers from each dose of damage."""

import math
from typing import NamedTuple


class Dose(NamedTuple):
    """The outcome of the trials at one level of one kind of damage.

    Attributes:
        level: The noise's σ, the share of the area that was wiped, or the update rate.
        share: The share of the trials that recovered, from 0 to 1.
        steps: The median number of steps that those took to settle again. NaN if none recovered,
            and for noisy steps, under which nothing settles.
        error: A median colour error. For a wipe, the largest that the intact part has while the
            wound heals. For noisy steps, that of the grown picture. Otherwise NaN.
    """

    level: float
    share: float
    steps: float
    error: float = math.nan


class Robustness(NamedTuple):
    """What `robustness` returns: how often a grown organism recovers from damage.

    A dose is one level of one kind of damage. Each has its `level`, the `share` of its trials that
    recovered, and the median `steps` that those took (NaN if none did). A wipe also has the `error`
    that the intact part reaches while the wound heals. A dose of noisy steps has that of the grown
    picture.

    Attributes:
        trials: How many trials each dose had, over all targets.
        noise: The doses of Gaussian noise, from weak to strong.
        wipes: The doses of wiping cells to zero, from small to large.
        step_noise: Growth under each value of the setting `noise`, from weak to strong.
        update_rates: Growth under each `update_rate`, from high to low.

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
    step_noise: list[Dose]
    update_rates: list[Dose]
