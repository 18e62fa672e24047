"""The morphogen scaffold: constructed weights that tell each cell where it is.

Each chemical gets one hidden neuron that makes it drift across the picture, gaining a little on
the way, so that it settles to a ramp. The other neurons, the states and the heads are the
*read-out*: an ordinary feed-forward network from those ramps to colours. Nothing here depends on
the target but its size.
"""

import math

import numpy as np

from embryo.cellular.core import core_of
from embryo.cellular.incubator import Incubator
from embryo.cellular.monitor import EnergyMonitor
from embryo.cellular.networks import MLP, count_weights, cut
from embryo.cellular.problem import Problem
from embryo.cellular.species import Species

NORTH, SOUTH, WEST, EAST = range(4)
_DRIFTS = (WEST, EAST), (NORTH, SOUTH), (EAST, WEST), (SOUTH, NORTH)  # from, to
_SENSITIVITY = 0.05  # keeps the drift neurons in tanh's linear range
SPEED = 0.65  # cells per step; faster ramps ring for longer, and above 0.71 amplify ripples
_LEAST_KEPT = 0.3  # a ramp that keeps less of a chemical over its length is boosted
_FAINTEST = 0.15  # whitening lifts no direction more than one this faint, next to the strongest


def misfit(species: Species) -> str | None:
    """Why the scaffold cannot be built for this species, if it cannot."""
    model, network = species.model, species.network
    if not isinstance(network, MLP):
        return "it needs the mlp controller"
    if not model.diffuse:
        return "it needs diffusion"
    if model.states < 1 or model.chemicals < 2 or min(network.hidden) <= model.chemicals:
        return "it needs a state, two chemicals, and more hidden neurons than chemicals"
    return None


class Scaffold:
    """The constructed weights for a species, and what its cells sense once the ramps stand.

    Attributes:
        features: the read-out's inputs, whitened: (feature, pixels of all targets).
        widths: the read-out's inputs and layer sizes; its last layer is the heads.
        size: the read-out's number of weights.
    """

    def __init__(self, problem: Problem) -> None:
        species = problem.species
        assert isinstance(species.network, MLP)
        self._mlp = mlp = species.network
        self._ramps = ramp_genome(mlp, species.model.width, species.model.height)
        sensed = _sensed(problem, self._ramps)
        self._mean = sensed.mean(1)
        sensed = sensed - self._mean[:, None]
        variances, directions = np.linalg.eigh(sensed @ sensed.T / sensed.shape[1])
        floor = max(_FAINTEST**2 * variances.max(), 1e-12)
        self._whiten = directions.T[::-1] / np.sqrt(np.maximum(variances[::-1, None], floor))
        self.features = self._whiten @ sensed
        free = [neurons - mlp.chemicals for neurons in mlp.hidden]
        self.widths = [len(self.features), *free, mlp.states, mlp.channels]
        self.size = count_weights(self.widths)

    def genome(self, readout: np.ndarray) -> np.ndarray:
        """The ordinary genome that holds the scaffold and this read-out."""
        genome, s, c = self._ramps.copy(), self._mlp.states, self._mlp.chemicals
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = cut(readout, self.widths)
        first[c:, 1 + s :] = fitted_first[:, 1:] @ self._whiten
        first[c:, 0] = fitted_first[:, 0] - first[c:, 1 + s :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(s) if layer is later[-1] else slice(c, None)
            layer[rows, 0], layer[rows, 1 + c :] = fitted[:, 0], fitted[:, 1:]
        self._mlp.heads(genome)[:, : 1 + s] = fitted_heads
        return genome

    def readout(self, genome: np.ndarray) -> np.ndarray:
        """The read-out that a genome holds: the opposite of `genome`."""
        s = self._mlp.states
        c = self._mlp.chemicals
        readout = np.empty(self.size)
        first, *later = self._mlp.layers(genome)
        fitted_first, *fitted_later, fitted_heads = cut(readout, self.widths)
        fitted_first[:, 1:] = first[c:, 1 + s :] @ np.linalg.inv(self._whiten)
        fitted_first[:, 0] = first[c:, 0] + first[c:, 1 + s :] @ self._mean
        for layer, fitted in zip(later, fitted_later, strict=True):
            rows = slice(s) if layer is later[-1] else slice(c, None)
            fitted[:, 0] = layer[rows, 0]
            fitted[:, 1:] = layer[rows, 1 + c :]
        fitted_heads[:] = self._mlp.heads(genome)[:, : 1 + s]
        return readout


def holds_scaffold(species: Species, genome: np.ndarray) -> bool:
    """Whether the genome's chemicals are the scaffold's ramps, whatever its read-out."""
    if misfit(species) or len(genome) != species.controller.size:
        return False
    assert isinstance(species.network, MLP)
    ramps = ramp_genome(species.network, species.model.width, species.model.height)
    found = core_of(species, genome)
    expected = core_of(species, ramps)
    return bool(found and expected and np.array_equal(found.genome, expected.genome))


def ramp_genome(mlp: MLP, width: int, height: int) -> np.ndarray:
    genome, s, c = np.zeros(mlp.size), mlp.states, mlp.chemicals
    first, *relays, last = mlp.layers(genome)
    for k in range(c):
        source, sink = _DRIFTS[k % 4]
        length, breadth = (width, height) if source in (WEST, EAST) else (height, width)
        gain = _gain_against_leaks(length, breadth)
        even = (gain - 1) / (gain * SPEED)
        first[k, 1 + s + source * c + k] = _SENSITIVITY * (even + 1)
        first[k, 1 + s + sink * c + k] = _SENSITIVITY * (even - 1)
        for relay in relays:
            relay[k, 1 + k] = 1
        # Each step's tanh flattens a ramp a little, so a longer ramp must stay lower.
        top = min(0.2, length**-0.5)
        last[s + k, 0] = top * SPEED / length
        last[s + k, 1 + k] = gain * SPEED / (2 * _SENSITIVITY)
    return genome


def _gain_against_leaks(length: int, breadth: int) -> float:
    """The factor that a ramp needs in each step, to make up for what diffuses out at its flanks.

    Without it, a ramp along a narrow picture levels off, and the cells further on look alike.
    """
    kept = math.cos(math.pi / (2 * (breadth + 1))) ** 2
    return 1 / kept if kept ** (length / SPEED) < _LEAST_KEPT else 1.0


def _sensed(problem: Problem, genome: np.ndarray) -> np.ndarray:
    """Every cell's sides and signals in the last step of development, target after target."""
    species = problem.species
    core = core_of(species, genome)
    rule = species.monitor.rule(species.cells, float) or EnergyMonitor().rule(species.cells, float)
    assert core and rule
    rule = rule._replace(max_steps=rule.max_steps - 1)

    def develop() -> np.ndarray:
        incubator = Incubator(core.species, workers=problem.workers)
        chemicals = species.start[species.model.states :]
        grown = incubator.grow(core.genome[None], rule, chemicals).values[0]
        inputs = (incubator.sense(values, target)[0] for target, values in enumerate(grown))
        return np.hstack([species.to_pixels(each) for each in inputs])

    return problem.remembered(("sensed", core.genome.tobytes()), develop)
