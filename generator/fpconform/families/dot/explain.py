"""The terms of a product's result in words, for a failure and for `explain`."""

from collections.abc import Iterator
from fractions import Fraction
from math import prod

import numpy as np

from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.shapes import M
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.exact import FINITE, ZERO
from fpconform.model.formats import Format
from fpconform.model.numbers import Number, value_of

_MOST_TERMS_IN_A_FAILURE = 2
_MOST_TERMS_EXPLAINED = 16

_Factors = dict[str, tuple[Format, int]]


def terms_text(case: Case, operands: Operands, row: int, column: int) -> str:
    """The terms of one result that are not zeros, if they are few."""
    terms = _nonzero_terms(operands, row, column)
    if not 0 < len(terms) <= _MOST_TERMS_IN_A_FAILURE:
        return f"a sum of {len(terms) or operands['x'].shape[1]} terms"
    return " + ".join(_term_text(_factors(case, operands, row, column, k), k) for k in terms)


def explain_sum(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    """For a call of one row by one row."""
    terms = _nonzero_terms(operands, 0, 0)
    for k in terms[:_MOST_TERMS_EXPLAINED]:
        yield "terms", _term_text(_factors(case, operands, 0, 0, k), k)
    if len(terms) > _MOST_TERMS_EXPLAINED:
        yield "terms", f"and {len(terms) - _MOST_TERMS_EXPLAINED:,} more"
    every_term = [
        [value_of(*factor) for factor in _factors(case, operands, 0, 0, k).values()]
        for k in range(operands["x"].shape[1])
    ]
    if all(factor.kind in (FINITE, ZERO) for term in every_term for factor in term):
        total = Fraction(sum(prod(map(_signed, term)) for term in every_term))
        yield "sum", f"{Number.finite(total < 0, abs(total))} exactly"
    yield "rule", "a sum has an answer only if it is exact in any order, and the result holds it"


def _signed(number: Number) -> Fraction:
    return -number.size if number.negative else number.size


def _nonzero_terms(operands: Operands, row: int, column: int) -> Bits:
    """If every term has a factor of zero, those that have only one."""
    x, y = operands["x"][row] != 0, operands["y"][column] != 0
    return np.flatnonzero(x & y if (x & y).any() else x | y)


def _factors(case: Case, operands: Operands, row: int, column: int, k: int) -> _Factors:
    factors = {}
    for name, matrix in case.layout.operands.items():
        assert matrix.format
        rows, along = matrix.axes
        code = operands[name][row if rows == M else column, k // along.block]
        factors[name] = (matrix.format, int(code))
    return factors


def _term_text(factors: _Factors, k: int) -> str:
    texts = (
        f"{name} {kind.hex(code)} ({decimal(kind, code)})" for name, (kind, code) in factors.items()
    )
    return f"{' * '.join(texts)} at k = {k}"
