"""How far a grown picture is from its target. Pictures here are (..., channel, cell)."""

from collections.abc import Callable

import numpy as np

Fitness = Callable[[np.ndarray, np.ndarray], float]
"""A user's error, from 0 up, of `(target, picture)`, both as `Embryo.picture` gives them."""

PIXEL_LIMIT = 0.25
"""In a reproduced picture, no channel of any pixel is further than this from the target."""


def largest_error(target: np.ndarray) -> np.ndarray:
    """The squared distance to the worst possible picture, which scales the colour error."""
    distances = 1 - target
    np.maximum(distances, target, out=distances)
    return np.square(distances, out=distances).sum((-2, -1))


def colour_error(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """From 0 for the target itself to 1 for the worst possible picture."""
    difference = picture - target
    return np.vecdot(difference, difference).sum(-1) / largest_error(target)


def solved_below(target: np.ndarray) -> np.ndarray:
    """The largest error of a solved picture: 0.01, and a tenth of the best flat picture's."""
    return np.clip(colour_error(target, target.mean(-1, keepdims=True)) / 10, 1e-5, 0.01)


def pixel_errors(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """How far off each pixel is, in its worst channel: (..., cell)."""
    difference = picture - target
    return np.abs(difference, out=difference).max(-2)


def describe_error(error: float, decibels: float, limit: float) -> str:
    return f"error {error:.2g} ({decibels:.1f} dB; solved is {limit:.2g} or less)"


def describe_misses(errors: np.ndarray, width: int) -> str:
    """Which pixels keep a picture from being reproduced, given its `pixel_errors`."""
    count = int((errors > PIXEL_LIMIT).sum())
    y, x = divmod(int(errors.argmax()), width)
    pixels = "1 pixel is" if count == 1 else f"{count:,} pixels are"
    worst = f"the worst by {errors.max():.2f}, at x={x}, y={y}"
    return f"{pixels} off by more than {PIXEL_LIMIT} ({worst})"


def psnr_goal(has_budget: bool) -> float:
    """The PSNR at which a reproduced picture is not worth improving.

    At 40 dB the eye finds no difference. A budget is spent on up to 54.2 dB: half a grey level.
    """
    return 54.2 if has_budget else 40.0


def psnr(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The peak signal-to-noise ratio in dB, at most 120."""
    difference = picture - target
    mean_square = np.square(difference, out=difference).mean((-2, -1))
    return -10 * np.log10(np.maximum(mean_square, 1e-12))


def with_step_penalty(errors: np.ndarray, steps: np.ndarray, max_steps: int) -> np.ndarray:
    """The published fitness of a settled embryo, which favours quick growth."""
    return errors * (1 + (steps / max_steps) ** 2)


def target_weights(errors: np.ndarray, how: str) -> np.ndarray:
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
