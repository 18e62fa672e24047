"""The kernel that develops embryos: step after step, until each has settled.

An embryo's *energy* is the sum of squares of all its values. It has *settled* when the energies of
the last few steps are *calm* (they hardly vary), and the last step has hardly changed any value.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import forward
from embryo.compiled.packs import filled, lanes, largest, leading, load, store, total
from embryo.compiled.tanh import tanh
from embryo.models.cellular.kernels.grid import Grid, diffuse, gather, read_out, set_ring, write_in
from embryo.models.cellular.kernels.noise import Noise, disturbed


class StoppingRule(NamedTuple):
    """When development stops: a monitor, in the form that the kernel can read."""

    max_steps: int
    window: int  # how many of the latest steps' energies must be calm
    tolerance: float  # the largest standard deviation of calm energies
    max_change: float  # the most that a value may change in the last step

    @classmethod
    def exactly(cls, steps: int) -> StoppingRule:
        """The rule under which every embryo settles after this many steps."""
        return cls(max_steps=steps, window=max(steps, 1), tolerance=np.inf, max_change=np.inf)


@register_jitable
def is_calm(energies: np.ndarray, tolerance: float) -> bool:
    """Whether the standard deviation of the energies is within the tolerance."""
    offsets = 0.0
    squares = 0.0
    for energy in energies:
        offset = energy - energies[0]  # small, so that rounding does not swamp the variance
        offsets += offset
        squares += offset * offset
    variance = squares / len(energies) - (offsets / len(energies)) ** 2
    return variance <= tolerance * tolerance


@inline
def step(
    weights: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
    measure_change: bool,
    noise: Noise | None,
    taken: int,
) -> tuple[float, float]:
    """Diffuse the chemicals, and then run the controller in every cell.

    `taken` counts the steps before this one, to pick its noise.
    Return the new energy, and the largest squared change of a value (0 without `measure_change`).
    """
    values = grid.values
    states = len(values) - len(grid.diffused)
    energy = filled(values, 0)
    squared_change = filled(values, 0)
    diffuse(grid)
    for i in range(grid.start, grid.stop, lanes(values)):
        gather(grid, i, neurons, 0)
        output_row = forward(weights, widths, neurons, False)
        for k in range(len(values)):
            preactivation = load(neurons, output_row + k, 0)
            if k >= states:
                preactivation += load(grid.diffused, k - states, i)
            value = tanh(preactivation)
            if noise is not None:
                value = disturbed(load(values, k, i), value, noise, taken, k, i - grid.start)
            if i + lanes(values) > grid.stop:  # the last pack has lanes that are not cells
                value = leading(value, grid.stop - i)
            if measure_change:
                difference = value - load(values, k, i)
                squared_change = max(squared_change, difference * difference)
            energy += value * value
            store(values, k, i, value)
    return total(energy), largest(squared_change)


@kernel
def develop(
    weights: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    steps: np.ndarray,
    settled: np.ndarray,
    energies: np.ndarray,
    rule: StoppingRule,
    pause_at: int,
    rings: np.ndarray,
    widths: np.ndarray,
    neurons: np.ndarray,
    grid: Grid,
    noise: Noise | None,
) -> None:
    """Go on with each embryo until it settles, or has taken `pause_at` steps in all.

    An embryo has its own `weights` (embryo, weight), and `targets` (embryo) picks its border from
    `rings` (target, place). These are updated in place: `values` (embryo, variable, cell),
    `steps` (embryo), `settled` (embryo), and the circular buffer `energies` (embryo, window).
    All embryos get the same `noise`.
    """
    for embryo in range(len(weights)):
        own_values = values[embryo]
        window = energies[embryo]
        write_in(grid, own_values)
        set_ring(grid, rings[targets[embryo]])
        taken = steps[embryo]
        done = settled[embryo]
        drift = 0.0  # how much the last step changed the energy
        while taken < pause_at and not done:
            # No two energies of a calm window differ by more than tolerance · √(2 · window). After
            # a larger drift the embryo cannot settle, so the change is not measured. A window of
            # under 3 steps no longer holds both energies of that drift.
            may_settle = rule.window < 3 or drift * drift <= 2 * rule.window * rule.tolerance**2
            energy, squared_change = step(
                weights[embryo], widths, neurons, grid, may_settle, noise, taken
            )
            drift = energy - window[(taken - 1) % rule.window]
            window[taken % rule.window] = energy
            taken += 1
            if may_settle and taken >= rule.window and squared_change <= rule.max_change**2:
                done = is_calm(window, rule.tolerance)
        steps[embryo] = taken
        settled[embryo] = done
        read_out(grid, own_values)
