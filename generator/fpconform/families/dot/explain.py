"""The terms of a product's result in words, for a failure and for `explain`."""

from collections.abc import Iterator
from fractions import Fraction
from math import prod

import numpy as np

from fpconform.families.dot.factors import code_values
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.shapes import M
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.numbers import Number

_MOST_TERMS_IN_A_FAILURE = 2
_MOST_TERMS_EXPLAINED = 16


class Terms:
    """The factors of one result, for each k."""

    def __init__(self, case: Case, operands: Operands, row: int, column: int) -> None:
        every_k, self._factors = np.arange(operands["x"].shape[1]), {}
        for name, matrix in case.layout.operands.items():
            assert matrix.format
            rows, along = matrix.axes
            codes = operands[name][row if rows == M else column, every_k // along.block]
            self._factors[name] = (matrix.format, codes)
        self.values = np.stack([code_values(kind)[codes] for kind, codes in self._factors.values()])
        self.is_special = ~np.isfinite(self.values).all(axis=0)

    @property
    def deciding(self) -> Bits:
        """Those with NaN or Inf; failing that, with two elements that are not zero, or with one."""
        x, y = (self._factors[name][1] != 0 for name in ("x", "y"))
        return np.flatnonzero(next(filter(np.any, (self.is_special, x & y)), x | y))

    def text(self, k: int) -> str:
        factors = ((name, kind, int(codes[k])) for name, (kind, codes) in self._factors.items())
        texts = (f"{name} {kind.hex(code)} ({decimal(kind, code)})" for name, kind, code in factors)
        return f"{' * '.join(texts)} at k = {k}"

    def __str__(self) -> str:
        deciding = self.deciding
        if 0 < len(deciding) <= _MOST_TERMS_IN_A_FAILURE:
            return " + ".join(map(self.text, deciding))
        if self.is_special.any():
            return f"a sum with {self.text(deciding[0])}"
        return f"a sum of {len(deciding) or len(self.is_special)} terms"


def explain_sum(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    """For a call of one row by one row."""
    terms = Terms(case, operands, 0, 0)
    yield from (("terms", terms.text(k)) for k in terms.deciding[:_MOST_TERMS_EXPLAINED])
    if len(terms.deciding) > _MOST_TERMS_EXPLAINED:
        yield "terms", f"and {len(terms.deciding) - _MOST_TERMS_EXPLAINED:,} more"
    if not terms.is_special.any():
        total = Fraction(sum(prod(map(Fraction, term)) for term in terms.values.T))
        yield "sum", f"{Number.finite(total < 0, abs(total))} exactly"
    rule = "no scale is negative, and it is exact in any order, in the result's normal range"
    yield "rule", f"a finite sum has an answer only if {rule}"
