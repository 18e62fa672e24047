"""What an embryo starts from, and how it is told which target to grow."""

import numpy as np

from embryo.settings.cellular import Model


def border_rings(model: Model) -> np.ndarray:
    """The values beyond the picture (target, place), clockwise from the top-left corner."""
    n, size = model.targets, 2 * (model.width + model.height)
    j, i = np.indices((n, size))
    if model.border == "ones":
        return np.ones((n, size))
    if model.border == "random":
        return np.random.default_rng([model.model_seed, 1]).random((n, size))
    if n == 1 or model.signal == "input":
        return np.zeros((n, size))
    rings = {"scaling": j / (n - 1), "alternation": i % n == j, "cutting": i * (n - 1) < j * size}
    return rings[model.signal].astype(float)


def signal_inputs(model: Model) -> np.ndarray:
    """The extra inputs that every cell sees (target, input)."""
    announced = model.signal == "input" and model.targets > 1
    return np.eye(model.targets, model.targets if announced else 0)


def start_values(model: Model) -> np.ndarray:
    """The first states and chemicals (variable, cell)."""
    shape = model.states + model.chemicals, model.width * model.height
    if model.start == "random":
        return np.random.default_rng([model.model_seed, 2]).random(shape)
    if model.start == "ramp":
        ramp = np.minimum.outer(_hill(model.height), _hill(model.width))
        return np.broadcast_to(ramp.ravel(), shape)
    return np.broadcast_to(float(model.start == "ones"), shape)


def _hill(length: int) -> np.ndarray:
    inward = np.minimum(np.arange(length), np.arange(length)[::-1])
    return inward / max(inward.max(), 1)
