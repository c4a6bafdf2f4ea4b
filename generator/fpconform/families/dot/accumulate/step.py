"""One step of a declared unit: it cuts the terms, adds them exactly, and rounds the sum."""

from dataclasses import replace

import numpy as np

from fpconform.families.dot.accumulate.switches import (
    EITHER_ZERO,
    POSITIVE_ZERO,
    UNDECLARED,
    TermExponent,
    UnitSwitches,
)
from fpconform.families.dot.answers import Scaling, allow_either_zero, sum_answers
from fpconform.families.dot.factors import (
    Factors,
    element_factors,
    exponent_of,
    read,
    scale_factors,
)
from fpconform.families.dot.sums import RowPairs, add_up, measure, special_sums
from fpconform.families.dot.switches import switches_of
from fpconform.harness.answers import Expected, Match, join
from fpconform.harness.arrays import Bits, Operands, Reals
from fpconform.model.cases import Case
from fpconform.model.encode import encode
from fpconform.model.exact import (
    INFINITE,
    NAN,
    POINT,
    Exact,
    decode,
    from_integers,
    ones,
    unknown_where,
)
from fpconform.model.formats import F32
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import EITHER_SIGN
from fpconform.model.rounding import Rounding

_TERMS_AT_ONCE = 1 << 16  # Keeps the temporaries in cache.
_WIDEST_IN_INT64 = 2.0**54  # The largest group of such terms, and its addend, fit an int64.
_NO_EXPONENT = -(1 << 9)  # Lower than any term's exponent.
_CUTS = {
    Rounding.TOWARD_ZERO: np.trunc,
    Rounding.DOWNWARD: np.floor,
    Rounding.NEAREST_EVEN: np.rint,
}


def step_answers(case: Case, operands: Operands) -> Expected:
    count, group = operands["x"].shape
    step = _TERMS_AT_ONCE // group
    is_declared = case.policy.of(UnitSwitches).dot_fraction_bits != UNDECLARED
    answers = _declared if is_declared else _bounded
    parts = (
        {name: values[start : start + step] for name, values in operands.items()}
        for start in range(0, max(count, 1), step)
    )
    return join([answers(case, *sides(case, part)) for part in parts])


def sides(case: Case, operands: Operands) -> tuple[Factors, Factors]:
    """The two factors of each term. The last term is the addend times 1."""
    x, y = element_factors(case, "x", operands["x"]), element_factors(case, "y", operands["y"])
    if "scale" in operands:
        x = x.times(scale_factors(case.scale_format, operands["scale"][:, None]))
        y = y.times(scale_factors(case.scale_format, operands["y_scale"][:, None]))
    target, addend = case.target, operands["addend"]
    addends = read(target, case.profile.policy_for(target, target), addend)
    return x.beside(Factors.of(target, addends)), y.beside(Factors.of(target, ones(len(addend))))


def _bounded(case: Case, x: Factors, y: Factors) -> Expected:
    switches, pairs = switches_of(case), RowPairs()
    result_bits = case.policy.of(UnitSwitches).result_bits(case.target)
    if result_bits < case.target.mantissa_bits:
        precision = min(switches.accumulator_bits, result_bits + 1)
        switches = replace(switches, accumulator_bits=precision)
    sums = measure(pairs, x, y, *add_up(pairs, x.value, y.value))
    return sum_answers(case, pairs, (x, y), sums, switches, Scaling())


def _declared(case: Case, x: Factors, y: Factors) -> Expected:
    unit = case.policy.of(UnitSwitches)
    terms, fineness = x.value * y.value, (x.fineness * y.fineness).max(axis=1)
    special, unknown = special_sums(RowPairs(), x, y)
    if isinstance(unit.dot_fraction_bits, int):
        largest = largest_exponents(unit, x, y)
        # Only scales take products under f32's range, where units differ in how far they align.
        unknown |= (largest < F32.least_exponent) & terms[:, :-1].any(axis=1) & (special == 0)
        kept = np.ldexp(1.0, unit.dot_fraction_bits - largest)
        terms = cut(unit, terms, kept)
        fineness = np.minimum(fineness, kept)

    total = _exact_sum(terms, fineness)
    negative = x.negative ^ y.negative
    zero_sign = negative.any(axis=1) if case.rounding is Rounding.DOWNWARD else negative.all(axis=1)
    kind = np.where(np.isnan(special), NAN, np.where(np.isinf(special), INFINITE, total.kind))
    signs = np.select(
        [special != 0, total.significand == 0], [special < 0, zero_sign], total.negative
    )
    value = replace(total, kind=kind.astype(np.uint8), negative=signs)
    return _rounded(case, unknown_where(value, unknown))


def largest_exponents(unit: UnitSwitches, x: Factors, y: Factors) -> Bits:
    """The exponent to which each row's terms are aligned."""
    terms = x.value * y.value
    if unit.dot_exponent is TermExponent.OPERANDS:
        exponents = exponent_of(x.aligned) + exponent_of(y.aligned)
    else:
        exponents = exponent_of(terms)
    return np.asarray(exponents.max(axis=1, where=terms != 0, initial=_NO_EXPONENT))


def cut(unit: UnitSwitches, terms: Reals, fineness: Reals) -> Reals:
    """Each row's terms as whole multiples of one over its `fineness`."""
    return np.asarray(_CUTS[unit.dot_alignment](terms * fineness[:, None]) / fineness[:, None])


def _exact_sum(terms: Reals, fineness: Reals) -> Exact:
    """The sum of each row, whose terms are whole multiples of one over its `fineness`."""
    wholes, exponents = terms * fineness[:, None], -exponent_of(fineness).astype(np.int64)
    is_wide = np.abs(wholes).max(axis=1) >= _WIDEST_IN_INT64
    totals = (wholes * ~is_wide[:, None]).astype(np.int64).sum(axis=1)
    for row in np.flatnonzero(is_wide):
        totals[row], dropped = _shortened(sum(map(int, wholes[row].tolist())))
        exponents[row] += dropped
    return replace(from_integers(np.abs(totals), exponents), negative=totals < 0)


def _shortened(whole: int) -> tuple[int, int]:
    """The top bits of `whole`, with a sticky last bit, and the number of bits dropped."""
    dropped = max(whole.bit_length() - POINT, 0)
    top = whole >> dropped
    return top | (top << dropped != whole), dropped


def _rounded(case: Case, total: Exact) -> Expected:
    target, policy, unit = case.target, case.policy, case.policy.of(UnitSwitches)
    kept = replace(target, mantissa_bits=unit.result_bits(target))
    overflow = policy.wide_overflow  # With few bits, `kept` counts as a narrow format.
    of_unit = Policy(flush_outputs=policy.flush_outputs, overflow=overflow, wide_overflow=overflow)
    first = encode(total, kept, of_unit, case.rounding)
    value = unknown_where(decode(kept, first.bits), first.match == Match.UNSPECIFIED.value)
    if unit.dot_zero == POSITIVE_ZERO:
        policy = replace(policy, signed_zero=False)
    answer = encode(value, target, policy, case.rounding)
    is_open = unit.dot_zero == EITHER_ZERO and policy.signed_zero is not False
    if is_open or policy.signed_zero == EITHER_SIGN:
        is_zero = (answer.bits & target.magnitude_mask == 0) & (answer.match == Match.EXACT.value)
        allow_either_zero(answer, is_zero, target)
    return answer
