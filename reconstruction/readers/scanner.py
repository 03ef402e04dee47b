"""The compiled loop that turns lines of text into numbers."""

from fractions import Fraction

import numba
import numpy as np

from ..compiling import CACHE

# What `scan` does with a line, by its first character.
IGNORE, NUMBERS, TAGGED_NUMBERS = 0, 1, 2

_LARGEST_POWER = 280
_EXACT_POWERS = [Fraction(10) ** power for power in range(-_LARGEST_POWER, _LARGEST_POWER + 1)]
# Each power of ten as the sum of two doubles.
_POWERS = np.array([(float(exact), float(exact - Fraction(float(exact)))) for exact in _EXACT_POWERS])

_NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _AT = b"\n+-.0@"
# HepMC3 lists particles as [1,2].
_IS_SEPARATOR = np.isin(np.arange(256), list(b" \t\r[],"))
_IS_EXPONENT = np.isin(np.arange(256), list(b"eEdD"))
_FULL_MANTISSA = 10**17
# An unsigned index spares numba the test for negative ones.
_ONE = np.uint64(1)


@numba.njit(cache=CACHE)
def _scale(mantissa: int, power: int) -> float:
    """mantissa × 10^power, by Dekker's exact product, so that 17 digits give back their double."""
    if mantissa == 0 or power < -_LARGEST_POWER:
        return 0.0
    if power > _LARGEST_POWER:
        return np.inf
    a, b = float(mantissa), _POWERS[power + _LARGEST_POWER, 0]
    a_rest, b_rest = float(mantissa - np.int64(a)), _POWERS[power + _LARGEST_POWER, 1]
    a_spread, b_spread = a * (2.0**27 + 1), b * (2.0**27 + 1)
    a_high, b_high = a_spread - (a_spread - a), b_spread - (b_spread - b)
    a_low, b_low = a - a_high, b - b_high
    product = a * b
    error = (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low
    return product + (error + (a * b_rest + a_rest * b))


@numba.njit(cache=CACHE)
def _number(text: np.ndarray, at: np.uint64) -> tuple[float, np.uint64]:
    """The word that starts at `at` as a number, NaN if it is none, and the position after it."""
    negative = text[at] == _MINUS
    at += np.uint64(negative | (text[at] == _PLUS))
    mantissa = power = 0
    start = at
    while _ZERO <= text[at] <= _ZERO + 9:
        if mantissa < _FULL_MANTISSA:
            mantissa = 10 * mantissa + (text[at] - _ZERO)
        else:
            power += 1
        at += _ONE
    if text[at] == _POINT:
        at += _ONE
        start += _ONE
        while _ZERO <= text[at] <= _ZERO + 9:
            if mantissa < _FULL_MANTISSA:
                mantissa = 10 * mantissa + (text[at] - _ZERO)
                power -= 1
            at += _ONE
    valid = bool(at > start)
    if _IS_EXPONENT[text[at]]:
        at += _ONE
        sign = -1 if text[at] == _MINUS else 1
        at += np.uint64((text[at] == _MINUS) | (text[at] == _PLUS))
        exponent, start = 0, at
        while _ZERO <= text[at] <= _ZERO + 9 and exponent < 1000:
            exponent = 10 * exponent + (text[at] - _ZERO)
            at += _ONE
        valid &= bool(at > start)
        power += sign * exponent
    while not _IS_SEPARATOR[text[at]] and text[at] != _NEWLINE:
        valid = False
        at += _ONE
    value = float(mantissa) if power == 0 else _scale(mantissa, power)
    return (value * (1 - 2 * negative) if valid else np.nan), at


@numba.njit(cache=CACHE)
def scan(
    text: np.ndarray,
    treatment: np.ndarray,
    starts: np.ndarray,
    tags: np.ndarray,
    firsts: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fill the last four arrays from `text`, which ends in a newline, and return the number of lines.

    Line i starts at byte `starts[i]`, `tags[i]` is its first character, and its numbers, up to any @, are
    `values[firsts[i]:firsts[i + 1]]`.
    """
    at = np.uint64(0)
    line = count = 0
    while at < np.uint64(len(text)):
        starts[line], firsts[line] = at, count
        while _IS_SEPARATOR[text[at]]:
            at += _ONE
        tag = tags[line] = text[at]
        if treatment[tag] != IGNORE:
            at += np.uint64(treatment[tag] == TAGGED_NUMBERS)
            while text[at] != _NEWLINE and text[at] != _AT:
                if _IS_SEPARATOR[text[at]]:
                    at += _ONE
                else:
                    values[count], at = _number(text, at)
                    count += 1
        while text[at] != _NEWLINE:
            at += _ONE
        at += _ONE
        line += 1
    starts[line], firsts[line] = at, count
    return line
