"""Measures the sums of a product's terms, in a few of the host's own matrix products.

Sums that a unit must get exactly right are exact in f64 too, and the bound allows for the others.
"""

from typing import NamedTuple

import numpy as np

from fpconform.families.dot.factors import Factors
from fpconform.harness.arrays import Bits, Mask, Reals
from fpconform.model.exact import INFINITE, NAN, UNKNOWN, ZERO
from fpconform.model.formats import Format

_TERMS_AT_ONCE = 1 << 16  # Keeps the temporaries in cache.
_DEEPEST_POWER = 500  # The product of two numbers over 2**-500 is normal in f64.


class Pairs:
    """Every row of x with every row of y. Results have the shape (M, N)."""

    def sum(self, x: Bits, y: Bits) -> Bits:
        """The sum over k of x times y."""
        sums: Bits = x @ y.T
        return sums

    def spread(self, of_x: Bits) -> Bits:
        """A value for each row of x, in the shape that broadcasts against one for each of y."""
        return of_x[:, None]

    def count(self, x: Mask, y: Mask) -> Bits:
        """At how many k both are set. Counts over 2**24 round, but such a sum has no bound."""
        return self.sum(x.astype(np.float32), y.astype(np.float32))

    def either(self, x: Mask, y: Mask) -> Mask:
        """Whether x or y is set at some k."""
        return np.asarray(self.spread(np.asarray(x.any(axis=1))) | y.any(axis=1))

    def extreme(self, pick: np.ufunc, x: Reals, y: Reals, limit: Reals | float) -> Reals:
        """The greatest or the least of `limit` and every x times y, of which none is negative.

        Single terms are computed only where the rows' own extremes could pass the limit.
        """
        possible = self.spread(pick.reduce(x, axis=1)) * pick.reduce(y, axis=1)
        found: Reals = pick(possible, limit)
        undecided = np.nonzero(found != limit)
        terms = np.empty(len(undecided[0]))
        step = max(_TERMS_AT_ONCE // x.shape[1], 1)
        for start in range(0, len(terms), step):
            some = slice(start, start + step)
            terms[some] = pick.reduce(x[undecided[0][some]] * y[undecided[-1][some]], axis=1)
        found[undecided] = pick(terms, np.broadcast_to(limit, found.shape)[undecided])
        return found


class RowPairs(Pairs):
    """Each row of x with the same row of y."""

    def sum(self, x: Bits, y: Bits) -> Bits:
        sums: Bits = np.vecdot(x, y)
        return sums

    def spread(self, of_x: Bits) -> Bits:
        return of_x


class Sums(NamedTuple):
    """The measures of each sum. All but `special` count a term with Inf or NaN as zero."""

    value: Reals

    total: Reals
    """The sum of the terms' magnitudes."""

    terms: Bits
    """The number of terms that are not zero."""

    fineness: Reals
    """One over the largest power of two that divides every term, or 0 if all are zero."""

    reach: Reals
    """The largest of the positive terms' sum, the negative terms', and any aligned term."""

    special: Reals
    """Inf or NaN where the sum is that, and otherwise 0."""

    unknown: Mask
    """Where the profile gives a factor no meaning."""


def measure(pairs: Pairs, x: Factors, y: Factors, value: Reals, total: Reals) -> Sums:
    """The sums' measures, given the `value` and `total` from `add_up`."""
    count = pairs.count(x.value != 0, y.value != 0)
    reach = (total + np.abs(value)) / 2
    # A term of normal factors is aligned by its own size, which is within the reach already.
    x_raised, y_raised = (side.aligned * (side.aligned != np.abs(side.value)) for side in (x, y))
    reach = pairs.extreme(np.maximum, x_raised, y.aligned, reach)
    reach = pairs.extreme(np.maximum, x.aligned, y_raised, reach)
    fineness = _finest(pairs, x.fineness, y.fineness, count > 0)
    return Sums(value, total, count, fineness, reach, *special_sums(pairs, x, y))


def add_up(pairs: Pairs, x: Reals, y: Reals) -> tuple[Reals, Reals]:
    """The sum of the terms, and that of their magnitudes."""
    return pairs.sum(x, y), pairs.sum(np.abs(x), np.abs(y))


def factors_in_range(pairs: Pairs, x: Factors, y: Factors, kind: Format, among: Mask) -> Mask:
    """Where `among` is set, and each product of some of a term's factors is zero or normal."""
    least, beyond = 2.0**kind.least_exponent, 2.0 ** (kind.largest_exponent + 1)
    under = np.nextafter(beyond, 0)
    fits = pairs.extreme(np.maximum, x.largest, y.largest, np.where(among, under, np.inf)) < beyond
    fits &= pairs.extreme(np.minimum, x.least, y.least, np.where(fits, least, 0)) >= least
    return np.asarray(fits)


def _finest(pairs: Pairs, x: Reals, y: Reals, has_terms: Mask) -> Reals:
    """The largest x times y, for powers of two.

    Under a high enough power the largest term outweighs all the rest, so a sum's exponent names it.
    """
    squarings = x.shape[1].bit_length().bit_length()
    power = 1 << squarings
    deepest = _DEEPEST_POWER // power

    def raised(side: Reals) -> tuple[Reals, Reals]:
        top = side.max(axis=1, initial=2.0**-_DEEPEST_POWER)
        ratios = side / top[:, None]
        ratios[ratios < 2.0**-deepest] = 0
        for _ in range(squarings):
            ratios *= ratios
        return top, ratios

    (x_top, x_ratios), (y_top, y_ratios) = raised(x), raised(y)
    sums = pairs.sum(x_ratios, y_ratios)
    found = np.ldexp(pairs.spread(x_top) * y_top, (np.frexp(sums)[1] - 1) >> squarings) * has_terms
    too_deep = has_terms & (sums < 2.0 ** (-deepest * power))
    if too_deep.any():
        by_terms = pairs.extreme(np.maximum, x, y, np.where(too_deep, 0, np.inf))
        found[too_deep] = by_terms[too_deep]
    return np.asarray(found)


def special_sums(pairs: Pairs, x: Factors, y: Factors) -> tuple[Reals, Mask]:
    """The `special` and the `unknown` of `Sums`."""
    is_nan = pairs.either(x.kind == NAN, y.kind == NAN)
    special = np.zeros(is_nan.shape)
    x_infinite, y_infinite = x.kind == INFINITE, y.kind == INFINITE
    if x_infinite.any() or y_infinite.any():
        x_sign, y_sign = (np.where(side.negative, -1.0, 1) * (side.kind != ZERO) for side in (x, y))
        # Each infinite factor counts 1 or -1 by its term's sign, or 0 against a zero.
        signs = pairs.sum(x_sign * x_infinite, y_sign) + pairs.sum(x_sign, y_sign * y_infinite)
        infinities = pairs.spread(x_infinite.sum(axis=1)) + y_infinite.sum(axis=1)
        special[signs > 0], special[signs < 0] = np.inf, -np.inf
        is_nan |= np.abs(signs) != infinities
    special[is_nan] = np.nan
    return special, pairs.either(x.kind == UNKNOWN, y.kind == UNKNOWN)
