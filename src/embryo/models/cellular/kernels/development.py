"""Whole developments: step after step until the monitor is content."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from embryo.compiled.compiler import inline, kernel
from embryo.compiled.dense import forward
from embryo.compiled.packs import filled, lanes, largest, leading, load, store, total
from embryo.compiled.tanh import tanh
from embryo.models.cellular.kernels.grid import Grid, diffuse, gather, read_out, set_ring, write_in


class StoppingRule(NamedTuple):
    """A monitor, as the kernel reads it."""

    max_steps: int
    window: int  # steps of energy to look at
    tolerance: float  # their standard deviation when calm
    stillness: float  # the largest change of a value in one step at a fixed point

    @classmethod
    def exactly(cls, steps: int) -> "StoppingRule":
        return cls(steps, max(steps, 1), np.inf, np.inf)


@register_jitable
def is_calm(energies: np.ndarray, tolerance: float) -> bool:
    """Whether the standard deviation of the energies is within the tolerance."""
    offsets = squares = 0.0
    for energy in energies:
        offset = energy - energies[0]
        offsets += offset
        squares += offset * offset
    variance = squares / len(energies) - (offsets / len(energies)) ** 2
    return variance <= tolerance * tolerance


@inline
def step(
    weights: np.ndarray, widths: np.ndarray, neurons: np.ndarray, grid: Grid, watch: bool
) -> tuple[float, float]:
    """Diffuse and react. Return the energy and, if `watch`, the largest change squared."""
    values, states = grid.values, len(grid.values) - len(grid.diffused)
    energy = change = filled(values, 0)
    diffuse(grid)
    for i in range(grid.start, grid.stop, lanes(values)):
        gather(grid, i, neurons, 0)
        outputs = forward(weights, widths, neurons, False)
        for k in range(len(values)):
            drive = load(neurons, outputs + k, 0)
            if k >= states:
                drive += load(grid.diffused, k - states, i)
            value = tanh(drive)
            if i + lanes(values) > grid.stop:
                value = leading(value, grid.stop - i)
            if watch:
                difference = value - load(values, k, i)
                change = max(change, difference * difference)
            energy += value * value
            store(values, k, i, value)
    return total(energy), largest(change)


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
) -> None:
    """Go on with each embryo until it settles, or has taken `pause_at` steps in all.

    Its `values`, `steps`, `settled` and last window of `energies` are updated in place.
    """
    for embryo in range(len(weights)):
        own = values[embryo]
        window = energies[embryo]
        write_in(grid, own)
        set_ring(grid, rings[targets[embryo]])
        taken = steps[embryo]
        done = settled[embryo]
        drift = 0.0
        while taken < pause_at and not done:
            # Any two energies of a calm window lie this close, so other steps need no watching.
            watch = rule.window < 3 or drift * drift <= 2 * rule.window * rule.tolerance**2
            energy, change = step(weights[embryo], widths, neurons, grid, watch)
            drift = energy - window[(taken - 1) % rule.window]
            window[taken % rule.window] = energy
            taken += 1
            if watch and taken >= rule.window and change <= rule.stillness**2:
                done = is_calm(window, rule.tolerance)
        steps[embryo] = taken
        settled[embryo] = done
        read_out(grid, own)
