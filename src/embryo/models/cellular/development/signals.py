"""What an embryo starts from, and how it is told which target to grow.

A target's *signal* is constant. It is either extra inputs to every cell, or a pattern on the
*border ring*: the places just outside the picture, which the outermost cells sense as neighbours.
"""

import numpy as np

from embryo.models.cellular.settings import CellularConfig

# Independent streams of random numbers from one `model_seed`.
_BORDER_STREAM = 1
_START_STREAM = 2


def border_rings(config: CellularConfig) -> np.ndarray:
    """The values beyond the picture (target, place), clockwise from the top-left corner."""
    targets = config.targets
    places = 2 * (config.width + config.height)
    shape = targets, places
    if config.border == "ones":
        return np.ones(shape)
    if config.border == "random":
        return np.random.default_rng([config.model_seed, _BORDER_STREAM]).random(shape)
    if targets == 1 or config.signal == "input":
        return np.zeros(shape)
    target, place = np.indices(shape)
    rings = {
        "scaling": target / (targets - 1),
        "alternation": place % targets == target,
        "cutting": place * (targets - 1) < target * places,
    }
    return rings[config.signal].astype(float)


def signal_inputs(config: CellularConfig) -> np.ndarray:
    """The extra inputs that every cell sees (target, input)."""
    announced = config.signal == "input" and config.targets > 1
    return np.eye(config.targets, config.targets if announced else 0)


def start_values(config: CellularConfig) -> np.ndarray:
    """The first states and chemicals (variable, cell)."""
    shape = config.states + config.chemicals, config.width * config.height
    if config.start == "random":
        return np.random.default_rng([config.model_seed, _START_STREAM]).random(shape)
    if config.start == "ramp":
        ramp = np.minimum.outer(_hill(config.height), _hill(config.width))
        return np.broadcast_to(ramp.ravel(), shape)
    return np.broadcast_to(float(config.start == "ones"), shape)


def _hill(length: int) -> np.ndarray:
    """From 0 at both ends, straight up to 1 in the middle."""
    inward = np.minimum(np.arange(length), np.arange(length)[::-1])
    return inward / max(inward.max(), 1)
