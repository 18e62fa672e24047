"""The morphogen scaffold: constructed weights that tell each cell where it is.

Each chemical gets one hidden neuron that makes it drift across the picture, gaining a little on
the way, so that it settles to a ramp. Those neurons are the network's *core*, and the rest is its
*read-out*: see `development/split.py`. The scaffold depends on the target's size, and not on its
content.
"""

import math

import numpy as np

from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.networks import MLP
from embryo.models.cellular.development.split import Split, least_split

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
    if config.chemicals < 2 or not least_split(network):
        return "it needs a state, two chemicals, and more hidden neurons than chemicals"
    return None


def scaffold_of(automaton: Automaton) -> tuple[Split, np.ndarray]:
    """Where the scaffold lies in the automaton's genome, and its weights as a core's genome."""
    split = least_split(automaton.network)
    assert split
    return split, _ramp_genome(split.core, automaton.config.width, automaton.config.height)


def holds_scaffold(automaton: Automaton, genome: np.ndarray) -> bool:
    """Whether the genome's chemicals are the scaffold's ramps, whatever its read-out."""
    if why_no_scaffold(automaton) or len(genome) != automaton.controller.size:
        return False
    split, ramps = scaffold_of(automaton)
    return np.array_equal(split.core_genome(genome), ramps) and not genome[split.cross_links].any()


def _ramp_genome(core: MLP, width: int, height: int) -> np.ndarray:
    """The weights of a core without states, for a picture of this size.

    Chemical k is served by neuron k of each hidden layer. In the first, that neuron takes the
    difference between the side upstream and the side downstream. Later ones only relay it.
    """
    genome = np.zeros(core.size)
    chemicals = core.chemicals
    first, *relays, last = core.layers(genome)
    for k in range(chemicals):
        source, sink = _DRIFTS[k % len(_DRIFTS)]
        length, breadth = (width, height) if source in (WEST, EAST) else (height, width)
        gain = _gain_against_leaks(length, breadth)
        boost = (gain - 1) / (gain * SPEED)  # on both sides alike, so it amplifies without drift
        # The first layer's columns are the bias, and then each side's chemicals.
        first[k, 1 + source * chemicals + k] = _SENSITIVITY * (boost + 1)
        first[k, 1 + sink * chemicals + k] = _SENSITIVITY * (boost - 1)
        for relay in relays:
            relay[k, 1 + k] = 1
        # Each step's tanh flattens a ramp a little, so a longer ramp must stay lower.
        top = min(_HIGHEST_RAMP, length**-0.5)
        last[k, 0] = top * SPEED / length
        last[k, 1 + k] = gain * SPEED / (2 * _SENSITIVITY)
    return genome


def _gain_against_leaks(length: int, breadth: int) -> float:
    """The factor that a ramp needs in each step, to make up for what diffuses out at its flanks.

    It is 1 if the ramp keeps at least `_LEAST_KEPT` of its chemical over its length. Without this
    gain, a ramp along a narrow picture levels off, and the cells further on look alike.
    """
    # The share of the chemical that one step of diffusion leaves between two absorbing flanks.
    kept = math.cos(math.pi / (2 * (breadth + 1))) ** 2
    return 1 / kept if kept ** (length / SPEED) < _LEAST_KEPT else 1.0
