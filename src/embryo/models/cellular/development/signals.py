"""What an embryo starts from, and how it is told which target to grow."""

import numpy as np

from embryo.models.cellular.settings import CellularConfig


def border_rings(config: CellularConfig) -> np.ndarray:
    """The values beyond the picture (target, place), clockwise from the top-left corner."""
    n, size = config.targets, 2 * (config.width + config.height)
    j, i = np.indices((n, size))
    if config.border == "ones":
        return np.ones((n, size))
    if config.border == "random":
        return np.random.default_rng([config.model_seed, 1]).random((n, size))
    if n == 1 or config.signal == "input":
        return np.zeros((n, size))
    rings = {"scaling": j / (n - 1), "alternation": i % n == j, "cutting": i * (n - 1) < j * size}
    return rings[config.signal].astype(float)


def signal_inputs(config: CellularConfig) -> np.ndarray:
    """The extra inputs that every cell sees (target, input)."""
    announced = config.signal == "input" and config.targets > 1
    return np.eye(config.targets, config.targets if announced else 0)


def start_values(config: CellularConfig) -> np.ndarray:
    """The first states and chemicals (variable, cell)."""
    shape = config.states + config.chemicals, config.width * config.height
    if config.start == "random":
        return np.random.default_rng([config.model_seed, 2]).random(shape)
    if config.start == "ramp":
        ramp = np.minimum.outer(_hill(config.height), _hill(config.width))
        return np.broadcast_to(ramp.ravel(), shape)
    return np.broadcast_to(float(config.start == "ones"), shape)


def _hill(length: int) -> np.ndarray:
    inward = np.minimum(np.arange(length), np.arange(length)[::-1])
    return inward / max(inward.max(), 1)
