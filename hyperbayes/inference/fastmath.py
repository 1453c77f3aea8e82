"""exp, log and the normal tail as plain arithmetic, good to about 12 digits.

A loop that calls the C library handles one number at a time. A loop over these handles four or eight.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import extending, types
from scipy.special import erfcx

from hyperbayes.inference.jit import inline

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument

_LN2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(10, -1, -1))
_LOG_SERIES = tuple(2 / n for n in range(15, 0, -2))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_TAIL_SCALE = 4.0


def _tail_series() -> tuple[float, ...]:
    """Φ(-x) exp(x²/2) / t is smooth in t = 1 / (1 + x / scale) over all x >= 0: interpolate it in 2t - 1."""

    def smooth(s: Any) -> Any:
        t = (s + 1) / 2
        return erfcx(_TAIL_SCALE * (1 / t - 1) / math.sqrt(2)) / 2 / t

    chebyshev = np.polynomial.chebyshev
    return tuple(map(float, chebyshev.cheb2poly(chebyshev.chebinterpolate(smooth, 16))[::-1]))


_TAIL_SERIES = _tail_series()


@intrinsic
def _same_bits(_context: Any, value: Any) -> Any:
    """Read a float64 as an int64, or the reverse."""
    other = types.int64 if value == types.float64 else types.float64

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(other))

    return other(value), generate


@intrinsic
def _polynomial(_context: Any, x: Any, coefficients: Any) -> Any:
    """Horner's rule, highest power first, written out in full so that no inner loop remains."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        total = builder.extract_value(arguments[1], 0)
        for i in range(1, len(coefficients)):
            total = builder.fadd(builder.fmul(total, arguments[0]), builder.extract_value(arguments[1], i))
        return total

    return types.float64(x, coefficients), generate


@inline
def exp(x: float) -> float:
    """exp of a float64. It gives 0 below -700 and stops growing above 700."""
    y = x if x > -700.0 else -700.0
    y = y if y < 700.0 else 700.0
    k = np.rint(y * (1 / _LN2))
    power_of_two = _same_bits((np.int64(np.int32(k)) + 1023) << 52)
    return _polynomial(y - k * _LN2, _EXP_SERIES) * power_of_two if x > -700.0 else 0.0


@inline
def log(x: float) -> float:
    """log of a positive, finite float64. It gives about -709 at zero."""
    bits = _same_bits(x)
    k = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = _same_bits(bits - (k << 52))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    return np.int32(k) * _LN2 + s * _polynomial(s * s, _LOG_SERIES)


@inline
def scaled_tail(x: float) -> float:
    """Φ(-x) exp(x²/2), for x >= 0."""
    t = _TAIL_SCALE / (_TAIL_SCALE + x)
    return t * _polynomial(2.0 * t - 1.0, _TAIL_SERIES)
