"""How far a grown picture is from its target. Pictures here are (..., channel, cell)."""

from collections.abc import Callable

import numpy as np

Fitness = Callable[[np.ndarray, np.ndarray], float]
"""A user's error, from 0 up, of `(target, picture)`, both as `Embryo.picture` gives them."""


def largest_error(target: np.ndarray) -> np.ndarray:
    """The squared distance to the worst possible picture, which scales the colour error."""
    return np.square(np.maximum(target, 1 - target)).sum((-2, -1))


def colour_error(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """From 0 for the target itself to 1 for the worst possible picture."""
    difference = picture - target
    return np.vecdot(difference, difference).sum(-1) / largest_error(target)


def solved_below(target: np.ndarray) -> np.ndarray:
    """The largest error of a solved picture: 0.01, and a tenth of the best flat picture's."""
    return np.clip(colour_error(target, target.mean(-1, keepdims=True)) / 10, 1e-5, 0.01)


def psnr(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The peak signal-to-noise ratio in dB, at most 120."""
    return -10 * np.log10(np.maximum(np.square(picture - target).mean((-2, -1)), 1e-12))


def with_haste(errors: np.ndarray, steps: np.ndarray, max_steps: int) -> np.ndarray:
    """The published fitness of a settled embryo, which favours quick growth."""
    return errors * (1 + (steps / max_steps) ** 2)


def emphasis(errors: np.ndarray, how: str) -> np.ndarray:
    """Each target's share in a gradient: a smooth stand-in for the slope of `combine`."""
    shares = (errors + 1e-12) ** {"mean": 0, "funnel": 1.5, "worst": 1}[how]
    return shares / shares.sum()


def combine(scores: np.ndarray, how: str) -> np.ndarray:
    """One score from the targets' scores, which lie along the last axis."""
    if how == "mean":
        return scores.mean(-1)
    worst, best = scores.max(-1), scores.min(-1)
    if how == "worst":
        return worst
    gap, ratio = worst - best, best / np.maximum(worst, 1e-30)
    return worst + gap / 4 + worst * (1 - ratio) / 4
