"""The dot products on which every known unit agrees. docs/families/dot.md has the four rules."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fpconform.families.dot.factors import Factors, Sizes, element_codes, scale_codes
from fpconform.families.dot.switches import DotSwitches
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.model.cases import Case
from fpconform.model.exact import INFINITE, NAN, UNKNOWN, ZERO, from_integers
from fpconform.model.formats import Format
from fpconform.model.rounding import locate

_TERMS_AT_ONCE = 1 << 15  # Keeps the temporaries in cache.


def exact_sums(case: Case, operands: Operands, block: int) -> Expected:
    assert case.second_source
    columns, counts = _distinct_columns(operands, block)
    y_policy = case.profile.policy_for(case.target, case.second_source)
    x = element_codes(case.source, case.policy).at(columns["x"])
    y = element_codes(case.second_source, y_policy).at(columns["y"])
    of_x, of_y = case.policy.of(DotSwitches), y_policy.of(DotSwitches)
    # A product of two formats keeps only what the profile promises for both.
    switches = replace(
        of_x,
        accumulator_bits=min(of_x.accumulator_bits, of_y.accumulator_bits),
        full_scale_range=of_x.full_scale_range and of_y.full_scale_range,
    )
    if block:
        x = x.scaled(scale_codes(case.scale_format).at(columns["scale"]))
        y = y.scaled(scale_codes(case.scale_format).at(columns["y_scale"]))
    if len(operands["x"]) <= len(operands["y"]):
        return _answers(x, y, counts, case.target, switches)
    answer = _answers(y, x, counts, case.target, switches)  # numpy is slow on short rows.
    return Expected(answer.bits.T.copy(), answer.match.T.copy(), answer.other.T.copy())


def _distinct_columns(operands: Operands, block: int) -> tuple[Operands, Bits]:
    """Each operand as (k, rows), with equal values of k merged, and how many each stands for."""
    length = operands["x"].shape[1]
    by_column = {
        name: values.T[np.arange(length) // block] if name.endswith("scale") else values.T
        for name, values in operands.items()
    }
    contents = list(map(bytes, np.hstack(list(by_column.values()))))
    counts = Counter(contents)
    places = dict(zip(contents, range(length), strict=True))
    kept = [places[each] for each in counts]
    distinct = {name: values[kept] for name, values in by_column.items()}
    return distinct, np.array(list(counts.values()))


def _answers(
    x: Factors, y: Factors, counts: Bits, target: Format, switches: DotSwitches
) -> Expected:
    precision = switches.accumulator_bits
    unit, total, magnitudes = _add_up(x, y, counts, precision)
    is_empty = magnitudes == 0
    # Rules 1 and 2: neither the sum nor any term, as it is aligned, is too wide.
    is_exact = (magnitudes >> precision) == 0
    is_exact &= _all_under(x.aligned, y.aligned, unit + precision)

    # Rule 3: nothing overflows or is flushed, in whatever order the scales are applied.
    least, beyond = target.least_exponent, target.largest_exponent + 1
    in_range = unit >= least
    if not switches.full_scale_range:
        in_range &= _all_under(x.largest, y.largest, beyond)
        in_range &= ~_any_under(x.least, y.least, least)
    sum_in_range = is_exact & Sizes(magnitudes, unit).under(beyond)

    # Rule 4: the result holds the sum.
    position = locate(from_integers(np.abs(total).ravel(), unit.ravel()), target)
    bits = position.below.astype(target.dtype).reshape(total.shape)
    bits[total < 0] |= target.sign_mask
    has_answer = in_range & (is_empty | sum_in_range) & ~position.inexact.reshape(total.shape)
    match = np.where(total == 0, Match.EITHER, Match.EXACT).astype(np.uint8)
    match[~has_answer] = Match.UNSPECIFIED

    is_nan = _in_either(x.kind == NAN, y.kind == NAN)
    if (x.kind == INFINITE).any() or (y.kind == INFINITE).any():
        plus, minus = (_meets_infinity(x, y, negative=each) for each in (False, True))
        is_nan |= (plus & minus) | _meet(x.kind == INFINITE, y.kind == ZERO)
        is_nan |= _meet(x.kind == ZERO, y.kind == INFINITE)
        # Beside Inf the finite terms need not be exact. They only must not overflow.
        small_terms = _all_under(x.size, y.size, beyond - int(counts.sum()).bit_length())
        holds = in_range & (sum_in_range | small_terms)
        infinity = target.largest + 1
        bits[plus], bits[minus] = infinity, infinity | target.sign_mask
        match[plus | minus] = np.where(holds, Match.EXACT, Match.UNSPECIFIED)[plus | minus]
    bits[is_nan], match[is_nan] = target.canonical_nan, Match.ANY_NAN

    match[_in_either(x.kind == UNKNOWN, y.kind == UNKNOWN)] = Match.UNSPECIFIED
    bits[match == Match.UNSPECIFIED] = 0
    other = np.where(match == Match.EITHER, target.sign_mask, 0).astype(target.dtype)
    return Expected(bits, match, other)


def _terms(x: Sizes, y: Sizes) -> Iterator[tuple[slice, Sizes]]:
    """A few values of k at a time, and their products as (k, row of x, row of y)."""
    step = max(_TERMS_AT_ONCE // (x.odd.shape[1] * y.odd.shape[1]), 1)
    for start in range(0, len(x.odd), step):
        some = slice(start, start + step)
        yield some, x.at(np.s_[some, :, None]).times(y.at(np.s_[some, None, :]))


def _add_up(x: Factors, y: Factors, counts: Bits, precision: int) -> tuple[Bits, Bits, Bits]:
    """The exponent of q, and the sums of the terms and of their magnitudes in units of q.

    The sums are right only while the second is under 2**precision.
    """
    x_signed, y_signed = (
        each.size._replace(odd=np.where(each.negative, -each.size.odd, each.size.odd))
        for each in (x, y)
    )
    unit = np.full((x.kind.shape[1], y.kind.shape[1]), np.iinfo(np.int32).max, np.int32)
    for _, terms in _terms(x.size, y.size):
        np.minimum(unit, terms.unit.min(axis=0), out=unit)
    total, magnitudes = np.zeros(unit.shape, np.int64), np.zeros(unit.shape, np.int64)
    for some, terms in _terms(x_signed, y_signed):
        whole = (terms.odd * counts[some, None, None]) << np.minimum(terms.unit - unit, precision)
        total += whole.sum(axis=0)
        magnitudes += np.abs(whole).sum(axis=0)
    return unit, total, magnitudes


def _all_under(x: Sizes, y: Sizes, exponent: Bits | int) -> Mask:
    result = np.ones((x.odd.shape[1], y.odd.shape[1]), np.bool_)
    for _, terms in _terms(x, y):
        result &= terms.under(exponent).all(axis=0)
    return result


def _any_under(x: Sizes, y: Sizes, exponent: int) -> Mask:
    result = np.zeros((x.odd.shape[1], y.odd.shape[1]), np.bool_)
    for _, terms in _terms(x, y):
        result |= terms.under(exponent).any(axis=0)
    return result


def _in_either(x: Mask, y: Mask) -> Mask:
    """The results for which either mask is set at some k."""
    result: Mask = np.logical_or.outer(x.any(axis=0), y.any(axis=0))
    return result


def _meet(x: Mask, y: Mask) -> Mask:
    """The results for which both masks are set at the same k."""
    result: Mask = x.T @ y
    return result


def _meets_infinity(x: Factors, y: Factors, *, negative: bool) -> Mask:
    """The results that have an infinite term of this sign."""
    result = np.zeros((x.kind.shape[1], y.kind.shape[1]), np.bool_)
    for of_x in (False, True):
        of_y = of_x != negative
        result |= _meet(x.infinite(negative=of_x), y.nonzero(negative=of_y))
        result |= _meet(x.nonzero(negative=of_x), y.infinite(negative=of_y))
    return result
