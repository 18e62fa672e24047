"""Which sample value of a picture stands for white, and which alpha for opaque."""

import math

import numpy as np

from embryo.errors import InputError

WHITE_8_BIT = 255
WHITE_16_BIT = 65535
# Cameras and scanners store 10 or 12 bits in 16 without saying so. White is therefore not guessed
# for 16-bit samples that all fit in 12 bits.
_WHITE_12_BIT = 4095
# In types other than uint8 and uint16, samples whose maximum is from 2 to this may be class labels
# as well as dark greys, so white is not guessed.
_LARGEST_LABEL = 63
# Samples over 16 bits must exceed this share of their type's range for its maximum to count as
# white. Otherwise the picture would be nearly black. 12 bits fill the same share of 16.
_DARK_SHARE = 1 / 16


def find_white(
    samples: np.ndarray, declared: float | None, white_level: float | None, where: object
) -> float:
    """The sample value that stands for white.

    For floats of at most 1 it is always 1. Otherwise it is the user's `white_level`, or the value
    that the file `declared`, or a guess from integer samples. If none applies, the picture is
    refused.
    """
    low = samples.min().item()
    high = samples.max().item()
    found = f"pixels run from {low:.10g} to {high:.10g}"
    if not (math.isfinite(low) and math.isfinite(high)):
        raise InputError("pixels must be finite, but some are NaN or infinite", where)
    if low < 0:
        raise InputError(f"{found}, but must lie between 0 and 1, or 0 and white_level", where)
    is_float = samples.dtype.kind == "f"
    if is_float and high <= 1:
        return 1
    # white_level applies to all targets. If it exceeds this picture's integer type, it was meant
    # for another target, and is ignored.
    if white_level is not None and (is_float or white_level <= np.iinfo(samples.dtype).max):
        if high > white_level:
            raise InputError(f"{found}, which is above white_level", where)
        return white_level
    if declared is not None and high <= declared:
        return declared
    if not is_float and (white := _evident_white(high, samples.dtype)):
        return white
    example = f"--set white_level={_likely_white(high)}"
    raise InputError(f"{found}; say which value stands for white, as in {example}", where)


def find_opaque(alpha: np.ndarray, white: float, where: object) -> float:
    """The alpha of an opaque pixel. It equals `white` unless the alpha has a range of its own."""
    high = alpha.max().item()
    if not (alpha.min() >= 0 and math.isfinite(high)):
        raise InputError("alpha must be finite and not negative", where)
    if high <= 1 and (alpha.dtype.kind == "f" or white == 1):
        return 1
    if alpha.dtype == np.uint8:
        return WHITE_8_BIT
    if high <= white:
        return white
    if alpha.dtype.kind != "f" and (opaque := _evident_white(high, alpha.dtype)):
        return opaque
    raise InputError(f"alpha runs to {high:.10g}, but white is {white:.10g}", where)


def _evident_white(high: int, dtype: np.dtype) -> int | None:
    """White for integers whose largest is `high`, or None if that is ambiguous."""
    largest = np.iinfo(dtype).max
    if high == 0:
        return WHITE_8_BIT
    if largest == WHITE_8_BIT:
        return largest if high > 1 else None
    if largest == WHITE_16_BIT:
        return largest if high > _WHITE_12_BIT else None
    if high == 1:
        return 1
    if high <= WHITE_8_BIT:
        return min(WHITE_8_BIT, largest) if high > _LARGEST_LABEL else None
    if high <= WHITE_16_BIT:
        return min(WHITE_16_BIT, largest) if high > _WHITE_12_BIT else None
    return largest if high > _DARK_SHARE * largest else None


def _likely_white(high: float) -> float:
    """The `white_level` to suggest in an error message, for samples whose largest is `high`."""
    if _LARGEST_LABEL < high <= WHITE_16_BIT:
        return min(white for white in (WHITE_8_BIT, _WHITE_12_BIT, WHITE_16_BIT) if white >= high)
    return high
