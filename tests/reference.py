"""The model in plain, slow NumPy. It shares no code with the package."""

import numpy as np


def ring(model, target):
    size, n = 2 * (model.width + model.height), model.targets
    if model.border == "ones":
        return [1.0] * size
    if n == 1 or model.signal == "input":
        return [0.0] * size
    if model.signal == "scaling":
        return [target / (n - 1)] * size
    if model.signal == "alternation":
        return [float(i % n == target) for i in range(size)]
    return [float(i < target * size / (n - 1)) for i in range(size)]


def sides(chemicals, border):
    """North, south, west and east of every cell."""
    _, height, width = chemicals.shape
    framed = np.pad(chemicals, ((0, 0), (1, 1), (1, 1)))
    clockwise = (
        [(0, x) for x in range(1, width + 1)]
        + [(y, width + 1) for y in range(1, height + 1)]
        + [(height + 1, x) for x in range(width, 0, -1)]
        + [(y, 0) for y in range(height, 0, -1)]
    )
    for (y, x), value in zip(clockwise, border, strict=True):
        framed[:, y, x] = value
    return framed[:, :-2, 1:-1], framed[:, 2:, 1:-1], framed[:, 1:-1, :-2], framed[:, 1:-1, 2:]


def neurons(weights, count, inputs):
    """Take `count` neurons from the iterator of weights, and give their drives."""
    return np.array([next(weights) + sum(next(weights) * x for x in inputs) for _ in range(count)])


def step(model, genome, values, target=0):
    states, chemicals, border = values[: model.states], values[model.states :], ring(model, target)
    if model.diffuse:
        chemicals = (sum(sides(chemicals, border)[2:]) + 2 * chemicals) / 4
        chemicals = (sum(sides(chemicals, border)[:2]) + 2 * chemicals) / 4
    layer = [*states, *np.concatenate(sides(chemicals, border))]
    if model.signal == "input" and model.targets > 1:
        layer += [float(j == target) for j in range(model.targets)]
    weights = iter(genome[model.channels * (1 + len(values)) :])
    for count in np.atleast_1d(model.hidden):
        layer = np.tanh(neurons(weights, count, layer))
    drives = neurons(weights, len(values), layer)
    assert next(weights, None) is None
    drives[model.states :] += chemicals
    return np.tanh(drives)


def develop(model, genome, steps, target=0, values=None):
    if values is None:
        values = np.zeros((model.states + model.chemicals, model.height, model.width))
    for _ in range(steps):
        values = step(model, genome, values, target)
    return values


def picture(model, genome, values):
    planes = (1 + np.tanh(neurons(iter(genome), model.channels, values))) / 2
    return planes[0] if model.channels == 1 else np.dstack(planes)


def colour_error(target, grown):
    return ((target - grown) ** 2).sum() / (np.maximum(target, 1 - target) ** 2).sum()
