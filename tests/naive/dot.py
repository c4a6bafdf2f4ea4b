"""One result of a matrix product, by the four rules, in fractions."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import prod

from naive import INF, NAN, UNSPECIFIED, decode, encode, locate, value

INFINITE = "some infinity"
"""A sum with an infinite term. The four rules are for finite sums."""


def least_normal(format):
    return value(format, 2**format.mantissa_bits if format.zero else 0)


def _unit(number):
    """The largest power of two that divides it."""
    return Fraction(number.numerator & -number.numerator, number.denominator)


@cache
def _partial_products(sizes):
    groups = (group for count in range(1, 5) for group in combinations(sizes, count))
    return {prod(group) for group in groups} - {0}


def answer(formats, terms, dst, precision=14, full_range=False):
    """`terms` has, for each k, a code of each of `formats`: two elements, then any scales."""
    counts = Counter(terms)
    numbers = {term: list(map(decode, formats, term)) for term in counts}
    for kind, result in ((NAN, NAN), (INF, INFINITE)):
        if any(each.size is kind for factors in numbers.values() for each in factors):
            return result

    least, beyond = least_normal(dst), value(dst, dst.top + 1)
    total = magnitudes = 0
    units, aligned, partial = [], [], set()
    for term, factors in numbers.items():
        sizes = tuple(each.size for each in factors)
        size = prod(sizes)
        total += size * counts[term] * (-1) ** sum(each.negative for each in factors)
        magnitudes += size * counts[term]
        units += [_unit(size)] if size else []
        aligned.append(prod(map(max, sizes, map(least_normal, formats))))
        partial |= _partial_products(sizes)

    in_range = set() if full_range else partial
    if units:
        q = min(units)
        if max(magnitudes, *aligned) >= 2**precision * q:
            return UNSPECIFIED
        in_range = {*in_range, q, magnitudes}
    if not all(least <= each < beyond for each in in_range):
        return UNSPECIFIED
    if total == 0:
        return frozenset((0, dst.sign))
    return (
        encode(dst, (total < 0, abs(total))) if locate(dst, abs(total))[1] == "on" else UNSPECIFIED
    )
