"""How far a grown picture is from its target, and how errors become a fitness.

Pictures here are (..., channel, cell), from 0 to 1, and a measure of one has the shape (...).
Lower errors and fitnesses are better. A picture is *solved* when its colour error is within
`solved_limit`, and *reproduced* when every pixel is also within `PIXEL_LIMIT`. docs/model.md has
the equations.
"""

from collections.abc import Callable

import numpy as np

Fitness = Callable[[np.ndarray, np.ndarray], float]
"""A user's error, from 0 up, of `(target, picture)`, both as `Embryo.picture` gives them."""

PIXEL_LIMIT = 0.25
"""In a reproduced picture, no channel of any pixel is further than this from the target."""

# A solved picture's error must be small, and also well below that of the best flat picture. Without
# the second test, a flat picture would solve any target that has little contrast.
_LARGEST_SOLVED_ERROR = 0.01
_GAIN_OVER_FLAT = 10
_LEAST_SOLVED_LIMIT = 1e-5  # or a flat target would have to be matched exactly

_PSNR_OF_NO_VISIBLE_ERROR = 40.0
_PSNR_OF_HALF_A_GREY_LEVEL = 54.2  # an 8-bit file could not show a smaller error
_LEAST_ERROR = 1e-12  # stands in for 0 under a logarithm or in a share

# A target's weight in a gradient is proportional to this power of its error. A higher power gives
# more weight to the worst target.
_WEIGHT_EXPONENTS = {"mean": 0, "funnel": 1.5, "worst": 1}


def largest_error(target: np.ndarray) -> np.ndarray:
    """The squared distance to the worst possible picture, which scales the colour error."""
    distances = 1 - target
    np.maximum(distances, target, out=distances)
    return np.square(distances, out=distances).sum((-2, -1))


def colour_error(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The squared error, scaled from 0 for the target to 1 for the worst possible picture."""
    difference = picture - target
    return np.vecdot(difference, difference).sum(-1) / largest_error(target)


def flat_error(target: np.ndarray) -> np.ndarray:
    """The colour error of the best picture that has a single colour."""
    return colour_error(target, target.mean(-1, keepdims=True))


def solved_limit(target: np.ndarray) -> np.ndarray:
    """The largest colour error at which a picture of this target counts as solved."""
    limit = flat_error(target) / _GAIN_OVER_FLAT
    return np.clip(limit, _LEAST_SOLVED_LIMIT, _LARGEST_SOLVED_ERROR)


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
    """The PSNR in dB at which a reproduced picture is not worth improving.

    A run with a budget has been told to spend it, and so aims higher.
    """
    return _PSNR_OF_HALF_A_GREY_LEVEL if has_budget else _PSNR_OF_NO_VISIBLE_ERROR


def psnr(target: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The peak signal-to-noise ratio in dB. `_LEAST_ERROR` caps it at 120."""
    difference = picture - target
    mean_square = np.square(difference, out=difference).mean((-2, -1))
    return -10 * np.log10(np.maximum(mean_square, _LEAST_ERROR))


def with_step_penalty(errors: np.ndarray, steps: np.ndarray, max_steps: int) -> np.ndarray:
    """The published fitness of a settled embryo, which favours quick growth."""
    return errors * (1 + (steps / max_steps) ** 2)


def target_weights(errors: np.ndarray, how: str) -> np.ndarray:
    """Each target's weight in a gradient: a smooth stand-in for the derivative of `combine`.

    `errors` and the weights are (target,). The weights sum to 1.
    """
    shares = (errors + _LEAST_ERROR) ** _WEIGHT_EXPONENTS[how]
    return shares / shares.sum()


def combine(scores: np.ndarray, how: str) -> np.ndarray:
    """One score (...) from the targets' scores (..., target).

    `how` is `mean`, `worst`, or `funnel`: the worst, with penalties for how far the best is ahead.
    """
    if how == "mean":
        return scores.mean(-1)
    worst = scores.max(-1)
    if how == "worst":
        return worst
    best = scores.min(-1)
    gap = worst - best
    ratio = best / np.maximum(worst, 1e-30)  # not 0 / 0 when all are perfect
    # Each penalty has a weight of 1/4: one for the gap, and one for the ratio.
    return worst + gap / 4 + worst * (1 - ratio) / 4
