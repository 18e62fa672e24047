"""The morphogen scaffold: constructed weights that tell each cell where it is.

Each chemical gets one hidden neuron that makes it drift across the picture, gaining a little on
the way, so that it settles to a ramp. The other neurons, the states and the heads are the
*read-out*: an ordinary feed-forward network from those ramps to colours. The scaffold depends on
the target's size, and not on its content.
"""

import math

import numpy as np

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.monitor import EnergyMonitor
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.scaffold.core import core_of
from embryo.workers import Workers

NORTH, SOUTH, WEST, EAST = range(4)
_DRIFTS = (WEST, EAST), (NORTH, SOUTH), (EAST, WEST), (SOUTH, NORTH)  # each chemical's: from, to
_SENSITIVITY = 0.05  # keeps the drift neurons in tanh's linear range
SPEED = 0.65  # cells per step; faster ramps ring for longer, and above 0.71 amplify ripples
_LEAST_KEPT = 0.3  # a ramp that keeps less of a chemical over its length is boosted
_HIGHEST_RAMP = 0.2  # keeps the chemicals in tanh's nearly linear range


def why_no_scaffold(automaton: Automaton) -> str | None:
    """Why the scaffold cannot be built for this automaton, if it cannot."""
    config, network = automaton.config, automaton.network
    if not isinstance(network, MLP):
        return "it needs the mlp controller"
    if not config.diffuse:
        return "it needs diffusion"
    if config.states < 1 or config.chemicals < 2 or min(network.hidden) <= config.chemicals:
        return "it needs a state, two chemicals, and more hidden neurons than chemicals"
    return None


def holds_scaffold(automaton: Automaton, genome: np.ndarray) -> bool:
    """Whether the genome's chemicals are the scaffold's ramps, whatever its read-out."""
    if why_no_scaffold(automaton) or len(genome) != automaton.controller.size:
        return False
    assert isinstance(automaton.network, MLP)
    ramps = ramp_genome(automaton.network, automaton.config.width, automaton.config.height)
    found = core_of(automaton, genome)
    expected = core_of(automaton, ramps)
    return bool(found and expected and np.array_equal(found.genome, expected.genome))


def ramp_genome(mlp: MLP, width: int, height: int) -> np.ndarray:
    """The genome that has the scaffold's weights for a picture of this size, and zeros elsewhere.

    Chemical k is served by neuron k of each hidden layer. In the first, that neuron takes the
    difference between the side upstream and the side downstream. Later ones only relay it.
    """
    genome = np.zeros(mlp.size)
    states = mlp.states
    chemicals = mlp.chemicals
    first, *relays, last = mlp.layers(genome)
    for k in range(chemicals):
        source, sink = _DRIFTS[k % len(_DRIFTS)]
        length, breadth = (width, height) if source in (WEST, EAST) else (height, width)
        gain = _gain_against_leaks(length, breadth)
        boost = (gain - 1) / (gain * SPEED)  # on both sides alike, so it amplifies without drift
        # The first layer's columns are the bias, the states, and then each side's chemicals.
        first[k, 1 + states + source * chemicals + k] = _SENSITIVITY * (boost + 1)
        first[k, 1 + states + sink * chemicals + k] = _SENSITIVITY * (boost - 1)
        for relay in relays:
            relay[k, 1 + k] = 1
        # Each step's tanh flattens a ramp a little, so a longer ramp must stay lower.
        top = min(_HIGHEST_RAMP, length**-0.5)
        last[states + k, 0] = top * SPEED / length
        last[states + k, 1 + k] = gain * SPEED / (2 * _SENSITIVITY)
    return genome


def _gain_against_leaks(length: int, breadth: int) -> float:
    """The factor that a ramp needs in each step, to make up for what diffuses out at its flanks.

    It is 1 if the ramp keeps at least `_LEAST_KEPT` of its chemical over its length. Without this
    gain, a ramp along a narrow picture levels off, and the cells further on look alike.
    """
    # The share of the chemical that one step of diffusion leaves between two absorbing flanks.
    kept = math.cos(math.pi / (2 * (breadth + 1))) ** 2
    return 1 / kept if kept ** (length / SPEED) < _LEAST_KEPT else 1.0


def sensed_ramps(automaton: Automaton, workers: Workers | None = None) -> np.ndarray:
    """What the cells sense once the ramps have settled: (input, pixels of all targets).

    The inputs are the chemicals on the four sides, and the signals.
    """
    config = automaton.config
    assert isinstance(automaton.network, MLP)
    core = core_of(automaton, ramp_genome(automaton.network, config.width, config.height))
    cells = automaton.cells
    rule = automaton.monitor.rule(cells, float) or EnergyMonitor().rule(cells, float)
    assert core and rule
    rule = rule._replace(max_steps=rule.max_steps - 1)  # leave one step for sensing the ramps
    simulator = Simulator(core.automaton, workers=workers)
    grown = simulator.grow(core.genome[None], rule, automaton.start[config.states :]).values[0]
    inputs = (simulator.sense(values, target)[0] for target, values in enumerate(grown))
    return np.hstack([automaton.to_pixels(each) for each in inputs])
