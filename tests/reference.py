"""The model in plain, slow NumPy. It shares no code with the package."""

import numpy as np


def ring(config, target):
    size, n = 2 * (config.width + config.height), config.targets
    if config.border == "ones":
        return [1.0] * size
    if n == 1 or config.signal == "input":
        return [0.0] * size
    if config.signal == "scaling":
        return [target / (n - 1)] * size
    if config.signal == "alternation":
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


def step(config, genome, values, target=0):
    states, chemicals, border = (
        values[: config.states],
        values[config.states :],
        ring(config, target),
    )
    if config.diffuse:
        chemicals = (sum(sides(chemicals, border)[2:]) + 2 * chemicals) / 4
        chemicals = (sum(sides(chemicals, border)[:2]) + 2 * chemicals) / 4
    return react(
        config, genome, states, np.concatenate(sides(chemicals, border)), chemicals, target
    )


def react(config, genome, states, sensed, chemicals, target):
    layer, outputs = [*states, *sensed], config.states + config.chemicals
    if config.signal == "input" and config.targets > 1:
        layer += [float(j == target) for j in range(config.targets)]
    weights = iter(genome[(config.channels + (config.grid == "variable")) * (1 + outputs) :])
    for count in np.atleast_1d(config.hidden):
        layer = np.tanh(neurons(weights, count, layer))
    drives = neurons(weights, outputs, layer)
    assert next(weights, None) is None
    drives[config.states :] += chemicals
    return np.tanh(drives)


def develop(config, genome, steps, target=0, values=None):
    if values is None:
        values = np.zeros((config.states + config.chemicals, config.height, config.width))
    for _ in range(steps):
        values = step(config, genome, values, target)
    return values


def picture(config, genome, values):
    planes = (1 + np.tanh(neurons(iter(genome), config.channels, values))) / 2
    return planes[0] if config.channels == 1 else np.dstack(planes)


def colour_error(target, grown):
    return ((target - grown) ** 2).sum() / (np.maximum(target, 1 - target) ** 2).sum()


def mesh_step(config, genome, cells, target=0):
    """A step of a variable grid. `cells` maps (x, y, width, height) to that cell's values."""

    def sensed(chemicals):
        pixels = np.zeros((config.chemicals, config.height, config.width))
        for (x, y, w, h), own in chemicals.items():
            pixels[:, y : y + h, x : x + w] = own[:, None, None]
        north, south, west, east = sides(pixels, ring(config, target))
        return {
            (x, y, w, h): [
                north[:, y, x : x + w].mean(1), south[:, y + h - 1, x : x + w].mean(1),
                west[:, y : y + h, x].mean(1), east[:, y : y + h, x + w - 1].mean(1),
            ]
            for x, y, w, h in chemicals
        }  # fmt: skip

    chemicals = {cell: values[config.states :] for cell, values in cells.items()}
    for pair in (slice(2, 4), slice(2)) if config.diffuse else ():
        chemicals = {c: (sum(s[pair]) + 2 * chemicals[c]) / 4 for c, s in sensed(chemicals).items()}
    return {
        cell: react(
            config, genome, cells[cell][: config.states], np.hstack(around), chemicals[cell], target
        )
        for cell, around in sensed(chemicals).items()
    }


def restructure(config, genome, cells):
    action = {
        cell: (1 + np.tanh(neurons(iter(genome), 1, own)[0])) / 2 for cell, own in cells.items()
    }
    waiting, made = dict(cells), {}
    shapes = [(2, 2)] + [(2, 1), (1, 2)] * (config.merge == "rectangles")
    for x, y, w, h in (cell for cell in cells if cell in waiting):
        for across, down in shapes:
            block = [(x + i * w, y + j * h, w, h) for j in range(down) for i in range(across)]
            if all(cell in waiting and action[cell] >= 2 / 3 for cell in block):
                made[x, y, across * w, down * h] = np.mean([waiting.pop(c) for c in block], 0)
                break
        else:
            values, halves = waiting.pop((x, y, w, h)), action[x, y, w, h] < 1 / 3
            a, b = (max(w // 2, 1), max(h // 2, 1)) if halves else (w, h)
            made |= {(x + i, y + j, a, b): values for j in range(0, h, b) for i in range(0, w, a)}
    return dict(sorted(made.items(), key=lambda item: item[0][1::-1]))


def structure_error(target, tiles):
    def mixture(pixels):
        return abs(pixels - np.median(pixels, (0, 1))).sum() / pixels.shape[2]

    tones = np.atleast_3d(target - target.min()) / np.ptp(target)
    mixed = sum(mixture(tones[y : y + h, x : x + w]) for x, y, w, h in tiles)
    return (mixed + len(tiles) / tones.shape[1]) / (mixture(tones) + tones.shape[0])
