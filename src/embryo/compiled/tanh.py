"""tanh of a pack, as x·P(x²)/Q(x²): its *relative* error is small, also near 0."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from embryo.compiled.packs import Pack, filled


def _lambert(terms: int) -> tuple[tuple[float, ...], ...]:
    """P and Q of the continued fraction tanh x = x/(1 + x²/(3 + x²/(5 + ...)))."""
    p, q = np.array([0.0]), np.array([1.0])
    for odd in range(2 * terms - 1, 0, -2):
        p, q = q, np.polyadd(odd * q, np.append(p, 0))
    return tuple(tuple(np.trim_zeros(polynomial / q[-1], "f")) for polynomial in (p, q))


# By bit width: the |x| beyond which tanh counts as constant, then P and Q, highest power first.
# The float32 pair is a minimax fit with a relative error of 6e-5; the float64 pair has 2e-15.
_RATIONALS: dict[int, tuple[Any, ...]] = {
    32: (5.0, (6.779001172611144e-4, 0.10273579877389726, 1.0),
              (1.2903840817439245e-2, 0.43584783240952063, 1.0)),
    64: (18.0, *_lambert(30)),
}  # fmt: skip


def tanh(x: Pack) -> Pack:
    """For compiled code only."""
    raise NotImplementedError


@overload(tanh, jit_options={"forceinline": True})
def _tanh(x: Any) -> Callable[[Pack], Pack]:
    limit, *polynomials = _RATIONALS[x.dtype.bitwidth]
    # With P's first coefficient scaled to 1, a multiplication becomes a cheaper addition.
    numerator, denominator = (tuple(np.divide(p, polynomials[0][0])) for p in polynomials)

    def rational(x: Pack) -> Pack:
        x = min(max(x, -limit), limit)
        square = x * x
        p, q = filled(x, numerator[0]), filled(x, denominator[0])
        for coefficient in numerator[1:]:
            p = p * square + coefficient
        for coefficient in denominator[1:]:
            q = q * square + coefficient
        return x * p / q

    return rational
