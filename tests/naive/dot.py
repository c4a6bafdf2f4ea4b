"""One result of a matrix product, or of a unit's step, in fractions."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import ceil, floor, prod, trunc
from typing import NamedTuple

from naive import F32, INF, NAN, UNSPECIFIED, Number, decode, encode, multiply, value

INFINITE = "some infinity"
"""A sum with an infinite term. The rules are for finite sums."""


class Sum(NamedTuple):
    """Before it is rounded into its result."""

    exact: Fraction
    half_width: Fraction


def least_normal(format):
    return value(format, 2**format.mantissa_bits if format.zero else 0)


def _unit(number):
    """The largest power of two that divides it."""
    return Fraction(number.numerator & -number.numerator, number.denominator)


def exponent(size):
    guess = size.numerator.bit_length() - size.denominator.bit_length()
    return guess if Fraction(2) ** guess <= size else guess - 1


@cache
def _partial_products(sizes):
    groups = (group for count in range(1, 5) for group in combinations(sizes, count))
    return {prod(group) for group in groups} - {0}


def answer(formats, terms, dst, blocks, precision=14, full_range=False, exact_sums=True):
    """`terms` has, for each k, a code of each of `formats`: two elements, then any scales."""
    counts = Counter(terms)
    numbers = {term: list(map(decode, formats, term)) for term in counts}
    for kind, result in ((NAN, NAN), (INF, INFINITE)):
        if any(each.size is kind for factors in numbers.values() for each in factors):
            return result

    sums, nonzero = {False: 0, True: 0}, 0
    units, aligned, partial, scales = [], [], set(), set()
    for term, factors in numbers.items():
        sizes = tuple(each.size for each in factors)
        size = prod(sizes)
        sums[sum(each.negative for each in factors) % 2 == 1] += size * counts[term]
        nonzero += counts[term] if size else 0
        units += [_unit(size)] if size else []
        aligned.append(prod(map(max, sizes, map(least_normal, formats))))
        partial |= _partial_products(sizes)
        scales |= set(sizes[2:])

    total, half_width = sum(sums.values()), 0
    is_real = any(scale != _unit(scale) for scale in scales if scale)
    rounds = is_real and F32 in formats
    if units and (rounds or not exact_sums or max(total, *aligned) >= 2**precision * min(units)):
        length = counts.total()
        losses = nonzero if exact_sums else length
        losses += min(losses, ceil(length / 16)) + blocks if is_real else 0
        share = losses * Fraction(2) ** (1 - precision)
        of_scales = ((1 + Fraction(1, 2**24)) ** 4 - 1) * total if rounds else 0
        if share >= 1:
            return UNSPECIFIED
        half_width = (share * max(*sums.values(), *aligned) + of_scales) / (1 - share)

    limits = F32 if dst.width <= 8 or F32 in formats else dst
    in_range = set() if full_range else partial
    in_range |= {min(units), total + half_width} if units else set()
    least, beyond = least_normal(limits), value(limits, limits.top + 1)
    if 2 * half_width > total or not all(least <= each < beyond for each in in_range):
        return UNSPECIFIED
    return Sum(Fraction(sums[False] - sums[True]), half_width)


_CUTS = {"toward_zero": trunc, "downward": floor, "nearest_even": round}


def step(terms, dst, *, fraction_bits, by_operands, alignment, result_bits, rounding):
    """A unit's result as a `Number`. Each of `terms` lists its factors as (format, code)."""
    products, exponents = [], []
    for factors in terms:
        numbers = [decode(format, code) for format, code in factors]
        product = Number(False, Fraction(1))
        for number in numbers:
            product = multiply(product, number)
        products.append(product)
        if product.size not in (0, INF, NAN):
            pairs = zip(numbers, factors, strict=True)
            sizes = [max(number.size, least_normal(format)) for number, (format, _) in pairs]
            exponents.append(sum(map(exponent, sizes if by_operands else [product.size])))

    infinities = {product for product in products if product.size is INF}
    if len(infinities) == 2 or any(product.size is NAN for product in products):
        return Number(False, NAN)
    if infinities:
        return infinities.pop()

    values = [-size if negative else size for negative, size in products]
    if fraction_bits != "exact" and exponents:
        grid = Fraction(2) ** (max(exponents) - fraction_bits)
        values = [_CUTS[alignment](term / grid) * grid for term in values]
    total, signs = sum(values), [product.negative for product in products]
    negative = total < 0 if total else any(signs) if rounding == "downward" else all(signs)
    kept = _with_bits(dst, result_bits)
    return decode(kept, encode(kept, (negative, abs(Fraction(total))), rounding=rounding))


@cache
def _with_bits(format, mantissa_bits):
    return replace(format, mantissa_bits=mantissa_bits)
