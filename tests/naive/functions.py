"""Roots and math functions of fractions. Errors are far under the last bit of f64."""

from fractions import Fraction
from functools import cache
from math import factorial, isqrt

TERMS, BITS = 32, 100
FAR = 600  # From here on, an exponential is outside every format.


def short(x):
    """So that powers and series of it stay small."""
    return Fraction(round(x * 2**BITS), 2**BITS)


def exp_series(x):
    return sum(x**n / factorial(n) for n in range(TERMS))


def log_series(x):
    ratio = (x - 1) / (x + 1)
    return short(2 * sum(ratio**n / n for n in range(1, 2 * TERMS, 2)))


E, LOG_2 = short(exp_series(Fraction(1))), log_series(Fraction(2))


def clamped(x, bound):
    return max(min(x, Fraction(bound)), Fraction(-bound))


@cache
def sqrt(x):
    square = x.numerator * x.denominator * 4**BITS
    root = isqrt(square)
    return (root + Fraction(root**2 != square, 2)) / (x.denominator * 2**BITS)


@cache
def exp(x):
    x = clamped(x, FAR)
    return E ** int(x) * exp_series(x - int(x))


@cache
def exp2(x):
    x = clamped(x, FAR)
    return Fraction(2) ** int(x) * exp_series((x - int(x)) * LOG_2)


@cache
def log2(x):
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    return exponent + log_series(x / Fraction(2) ** exponent) / LOG_2


def log(x):
    return log2(x) * LOG_2


@cache
def tanh(x):
    power = exp(2 * clamped(x, 30))
    return (power - 1) / (power + 1)
