"""The structure phase's scaffold: constructed weights that make cells merge to a plan.

While the ramps of the colour scaffold spread, a *clock* counts and a *saw* makes all cells merge
and divide again, just often enough to keep the monitor waiting. On the last tick a *pulse* lets
the read-out's heads fill each cell's *fuel*: one unit for every doubling that is planned for it.
A cell is willing to merge while it has fuel, and burns a unit a step.
"""

import math

import numpy as np

from embryo.cellular.kernels.structure import WILLING
from embryo.cellular.networks import MLP
from embryo.cellular.scaffold import SPEED, misfit, ramp_genome
from embryo.cellular.shaper import Shaper
from embryo.cellular.species import Species

STATES, NEURONS = 4, 7  # its own, besides a neuron for each of the read-out's heads
_UNIT = 1e-6  # counters stay so small that tanh leaves them as they are
_STEEP = 40.0  # half of this saturates tanh
_LIT = 0.55  # the least fuel that burns; no mean of four equals it


def has_room(species: Species, heads: int) -> bool:
    """Whether the species' own network could hold the clockwork and a read-out."""
    model = species.model
    return (
        isinstance(model.hidden, int)
        and model.states > STATES
        and model.hidden > model.chemicals + NEURONS + heads
    )


def can_run(species: Species) -> bool:
    return not misfit(species) and species.model.start == "zeros" and species.model.window > 1


class Clockwork:
    """Builds structure genomes around the genomes of a `readout` network, whose heads say
    whether a pixel's cell doubles once, twice, and so on."""

    def __init__(self, species: Species, readout: MLP) -> None:
        self._readout, model = readout, species.model
        hidden = readout.hidden[0] + NEURONS + readout.channels
        self.species = species.with_controller(
            MLP(readout.states + STATES, readout.chemicals, hidden)
        )
        self._swing = min(model.window // 2, 8)
        period = 2 * self._swing + 1
        self._ticks = period * math.ceil(max(model.width, model.height) / SPEED / period)

    def sensed(self) -> np.ndarray:
        """Every pixel's sides on the last tick. They depend on nothing that is fitted."""
        model, chemicals = self.species.model, self._readout.chemicals
        least = Clockwork(self.species, MLP(0, chemicals, chemicals))
        genome = least.genome(ramp_genome(least._readout, model.width, model.height))
        shaper = Shaper(least.species)
        values = shaper.shape(genome[None], self._ticks - 1).values[0]
        return shaper.sense(values, 0)[0][STATES : STATES + 4 * chemicals]

    def genome(self, inner: np.ndarray) -> np.ndarray:
        """The whole genome that holds the clockwork and the read-out network's genome."""
        mlp, readout = self.species.network, self._readout
        assert mlp
        genome, s, h = np.zeros(mlp.size), readout.states, readout.hidden[0]
        (first, last), (inner_first, inner_last) = mlp.layers(genome), readout.layers(inner)
        first[:h, 0] = inner_first[:, 0]
        first[:h, 1 + mlp.states :][:, : 4 * mlp.chemicals] = inner_first[:, 1 + s :]
        last[:s, : 1 + h], last[mlp.states :, : 1 + h] = inner_last[:s], inner_last[s:]
        clock, saw, fuel, pulse = range(s, mlp.states)
        spare = iter(range(h, len(first)))

        def when(state: int, units: float, **changes: float) -> None:
            """A switch that changes states by so much while `state` exceeds so many units."""
            neuron = next(spare)
            first[neuron, [0, 1 + state]] = -_STEEP * units, _STEEP / _UNIT
            for name, change in changes.items():
                row = {"saw": saw, "fuel": fuel, "pulse": pulse}[name]
                last[row, [0, 1 + neuron]] += change / 2

        for counter in clock, saw, fuel:
            neuron = next(spare)
            first[neuron, 1 + counter] = last[counter, 1 + neuron] = 1
        last[[clock, saw], 0] = _UNIT
        when(saw, self._swing - 0.5, saw=-(2 * self._swing + 1) * _UNIT)
        when(clock, self._ticks - 1.5, pulse=_STEEP)
        when(clock, self._ticks - 0.5, pulse=-_STEEP, saw=-_UNIT)
        when(fuel, _LIT, fuel=-_UNIT)
        for head, neuron in zip(_STEEP * readout.heads(inner), spare, strict=True):
            veto = abs(head).sum() + _STEEP
            first[neuron, : 1 + s] = head[: 1 + s]
            first[neuron, [0, 1 + pulse]] += -veto, veto
            last[fuel, [0, 1 + neuron]] += _UNIT / 2
        genome[1 + saw] = WILLING / _UNIT / (self._swing - 0.5)
        genome[1 + fuel] = WILLING / _UNIT / _LIT
        return genome
