"""Decimal text to the nearest float, inside a kernel."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from solver.kernel import hot

Text = NDArray[np.uint8]  # a read-only view of bytes

PLUS, MINUS, POINT, ZERO, NINE, LOWER_E = b"+-.09e"
LOWER_CASE = 0x20  # the bit that makes an ASCII letter lower case
POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # those that a float holds exactly
FULL = 10**17  # below this, one more digit fits an int64

_fma = types.ExternalFunction("fma", types.float64(types.float64, types.float64, types.float64))
_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))


def as_text(data: bytes | memoryview) -> Text:
    return np.frombuffer(data, np.uint8)


@hot
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@hot
def read_number(text: Text, start: int) -> tuple[float, int]:
    """The signed number at `start`, and where it ends: at `start` if there is none.

    A number too small for a float is NaN, so that it is never taken for zero. The text must not end with a number.
    """
    at = start + (text[start] == MINUS or text[start] == PLUS)
    first, point, digits, exponent = at, -1, 0, 0
    while is_digit(text[at]) or (text[at] == POINT and point < 0):
        if text[at] == POINT:
            point = at
        elif digits < FULL:
            digits = 10 * digits + (text[at] - ZERO)
        else:
            exponent = 2**40  # too long for `_scale`
        at += 1
    if at - first == (point >= 0):
        return np.nan, start
    if point >= 0:
        exponent -= at - point - 1
    if text[at] | LOWER_CASE == LOWER_E:
        after = at + 1 + (text[at + 1] == MINUS or text[at + 1] == PLUS)
        sign, power = -1 if text[at + 1] == MINUS else 1, 0
        while is_digit(text[after]):
            power = min(10 * power + (text[after] - ZERO), 2**32)
            at = after = after + 1
        exponent += sign * power
    value = float(digits) if exponent == 0 or digits == 0 else _scale(digits, exponent)
    if np.isnan(value):
        value = _strtod(text.ctypes.data + np.uintp(first), np.uintp(0)) or np.nan
    return 0.0 - value if text[start] == MINUS else value, at


@hot
def _scale(digits: int, exponent: int) -> float:
    """The float nearest to `digits * 10**exponent`, or NaN in the rare cases that need long arithmetic."""
    if abs(exponent) >= len(POWERS_OF_TEN):
        return np.nan
    power, high = POWERS_OF_TEN[abs(exponent)], float(digits)
    low = digits - int(high)
    if low == 0:  # both operands are exact, so the result is rounded once
        return float(high * power if exponent > 0 else high / power)
    if exponent > 0:
        return np.nan
    quotient = high / power
    correction = (_fma(-quotient, power, high) + low) / power  # good to a relative 1e-15
    nearest = quotient + correction * (1 - 1e-14)
    return float(nearest) if nearest == quotient + correction * (1 + 1e-14) else np.nan
