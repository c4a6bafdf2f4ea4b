"""How a step's result follows from its terms, for `explain`."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fpconform.families.dot.accumulate.step import cut, largest_exponents, sides
from fpconform.families.dot.accumulate.switches import UNDECLARED, UnitSwitches
from fpconform.families.dot.sums import RowPairs, special_sums
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.numbers import Number


def explain_step(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    """The lines that explain a call of one row."""
    unit = case.policy.of(UnitSwitches)
    x, y = sides(case, operands)
    special, unknown = special_sums(RowPairs(), x, y)
    if unknown[0]:
        yield "rule", "the profile gives one of the factors no meaning"
        return
    if special[0]:
        yield "rule", "NaN or Inf decides the sum, as in IEEE arithmetic"
        return

    terms = kept = x.value * y.value
    if isinstance(unit.dot_fraction_bits, int) and terms.any():
        largest = largest_exponents(unit, x, y)
        last_place = largest - unit.dot_fraction_bits
        kept = cut(unit, terms, np.ldexp(1.0, -last_place))
        how = f"each term is cut {unit.dot_alignment.value} to a multiple of 2^{last_place[0]}"
        yield "aligned", f"the largest exponent is {largest[0]}, so {how}"
    for k in np.flatnonzero(terms[0]):
        if k == unit.dot_group:
            text = "the addend: "
        else:
            text = f"k = {k}: {_text(x.value[0, k])} * {_text(y.value[0, k])} = "
        text += _text(terms[0, k])
        if kept[0, k] != terms[0, k]:
            text += f", which keeps {_text(kept[0, k])}"
        yield "terms", text
    yield "sum", _text(sum(map(Fraction, kept[0]), Fraction(0)))
    if unit.dot_fraction_bits == UNDECLARED:
        yield "rule", "without dot_fraction_bits, any unit's result within the bound is right"
    else:
        bits = unit.result_bits(case.target)
        yield "rounding", f"{case.rounding.value}, to {bits} fraction bits"


def _text(value: float | Fraction) -> str:
    return str(Number.finite(value < 0, abs(Fraction(value))))
