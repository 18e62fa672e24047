"""tanh of a pack, as the rational function x·P(x²)/Q(x²).

This form needs only the arithmetic that packs have, and its *relative* error is small even near 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import overload

from embryo.compiled.compiler import INLINE_OPTIONS
from embryo.compiled.packs import Pack, filled


class _Rational(NamedTuple):
    """An approximation of tanh. Coefficients start with the highest power."""

    limit: float  # the |x| beyond which tanh counts as constant
    numerator: tuple[float, ...]  # P
    denominator: tuple[float, ...]  # Q


def _lambert(limit: float, terms: int) -> _Rational:
    """Lambert's continued fraction tanh x = x/(1 + x²/(3 + x²/(5 + ...))), cut off at `terms`."""
    p = np.array([0.0])
    q = np.array([1.0])
    for odd in range(2 * terms - 1, 0, -2):
        next_q = np.polyadd(odd * q, np.append(p, 0))  # appending a 0 multiplies by x²
        p = q
        q = next_q
    numerator = np.trim_zeros(p / q[-1], "f")
    denominator = np.trim_zeros(q / q[-1], "f")
    return _Rational(limit, tuple(numerator), tuple(denominator))


# A minimax fit, with a relative error of 6e-5. Searches run in float32, where speed counts most.
_FLOAT32 = _Rational(
    limit=5.0,
    numerator=(6.779001172611144e-4, 0.10273579877389726, 1.0),
    denominator=(1.2903840817439245e-2, 0.43584783240952063, 1.0),
)
# Enough terms for a relative error under 3e-15, which is close to that of rounding.
_FLOAT64 = _lambert(limit=18.0, terms=30)


def tanh(x: Pack) -> Pack:
    """The tanh of every lane. For compiled code only."""
    raise NotImplementedError


@overload(tanh, jit_options=INLINE_OPTIONS)
def _tanh(x: Pack) -> Callable[[Pack], Pack]:
    """Build `tanh` for the precision of this type of pack."""
    approximation = _FLOAT32 if x.dtype.bitwidth == 32 else _FLOAT64
    limit = approximation.limit
    # With P's first coefficient scaled to 1, a multiplication becomes a cheaper addition.
    scale = approximation.numerator[0]
    numerator = tuple(np.divide(approximation.numerator, scale))
    denominator = tuple(np.divide(approximation.denominator, scale))

    def rational(x: Pack) -> Pack:
        x = min(max(x, -limit), limit)
        square = x * x
        p = filled(x, numerator[0])
        q = filled(x, denominator[0])
        for coefficient in numerator[1:]:
            p = p * square + coefficient
        for coefficient in denominator[1:]:
            q = q * square + coefficient
        return x * p / q

    return rational
