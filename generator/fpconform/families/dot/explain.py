"""The terms of a product's result in words, for a failure and for `explain`."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np

from fpconform.families.dot.answers import Scaling, half_widths, range_format, sum_answers
from fpconform.families.dot.factors import element_factors, is_real_scale, scale_factors
from fpconform.families.dot.sums import Pairs, Sums, add_up, measure
from fpconform.families.dot.switches import DotSwitches, switches_of
from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.shapes import M
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal, floats
from fpconform.model.exact import decode
from fpconform.model.formats import F32, Format
from fpconform.model.numbers import Number

_MOST_TERMS_IN_A_FAILURE = 2
_MOST_TERMS_EXPLAINED = 16


class Terms:
    """The factors of one result, for each k."""

    def __init__(self, case: Case, operands: Operands, row: int, column: int) -> None:
        every_k = np.arange(operands["x"].shape[1])
        self.factors: dict[str, tuple[Format, Bits]] = {}
        for name, matrix in case.layout.operands.items():
            assert matrix.format
            rows, along = matrix.axes
            place = row if rows.name == M.name else column
            line = operands[name][place // rows.block if rows.block else 0]
            codes = line[every_k // (along.block or len(every_k))]
            self.factors[name] = (matrix.format, codes)
        self.values = np.stack([floats(decode(*factor)) for factor in self.factors.values()])
        self.is_special = ~np.isfinite(self.values).all(axis=0)

    @property
    def deciding(self) -> Bits:
        """The k of the terms with NaN or Inf, or else with two codes that are not 0, or one."""
        if self.is_special.any():
            return np.flatnonzero(self.is_special)
        x, y = (self.factors[name][1] != 0 for name in ("x", "y"))
        return np.flatnonzero(x & y if (x & y).any() else x | y)

    def text(self, k: int) -> str:
        factors = ((name, kind, int(codes[k])) for name, (kind, codes) in self.factors.items())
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
    """The lines that explain a call of one row by one row."""
    terms = Terms(case, operands, 0, 0)
    yield from (("terms", terms.text(k)) for k in terms.deciding[:_MOST_TERMS_EXPLAINED])
    if len(terms.deciding) > _MOST_TERMS_EXPLAINED:
        yield "terms", f"and {len(terms.deciding) - _MOST_TERMS_EXPLAINED:,} more"
    if not terms.is_special.any():
        total = Fraction(sum(prod(map(Fraction, term)) for term in terms.values.T))
        yield "sum", f"{Number.finite(total < 0, abs(total))} exactly"
    yield "rule", _Rule(case, terms, operands).text()


class _Rule:
    """Finds why a sum has its answer, by asking the model what other switches would give."""

    def __init__(self, case: Case, terms: Terms, operands: Operands) -> None:
        self._case, self._switches, self._length = case, switches_of(case), len(terms.is_special)
        rows = {name: codes[None] for name, (_, codes) in terms.factors.items()}
        x, y = element_factors(case, "x", rows["x"]), element_factors(case, "y", rows["y"])
        self._scaling = Scaling()
        if "scale" in rows:
            scale = scale_factors(case.scale_format, rows["scale"])
            y_scale = scale_factors(case.scale_format, rows["y_scale"])
            x, y = x.times(scale), y.times(y_scale)
            is_real = bool(is_real_scale(scale.value).any() or is_real_scale(y_scale.value).any())
            self._scaling = Scaling(is_real, operands["scale"].size, case.scale_format == F32)
        self._sides = (x, y)
        self._sums = measure(Pairs(), x, y, *add_up(Pairs(), x.value, y.value))

    def text(self) -> str:
        if not self._has_answer(self._sums, self._switches):
            return f"it is unspecified, since {self._why_unspecified()}"
        if self._sums.special.item() != 0:
            return "a term that is Inf or NaN decides the sum"
        rounding = f"before it is rounded to {self._case.target.name}"
        if half := self._half_width(self._switches):
            return f"it may be off by {half:.3g} {rounding}, since {self._why_inexact()}"
        return f"it must be exact {rounding}, since {self._bits_needed()}"

    def _half_width(self, switches: DotSwitches) -> float:
        return float(half_widths(self._sums, self._length, switches, self._scaling).item())

    def _has_answer(self, sums: Sums, switches: DotSwitches) -> bool:
        answer = sum_answers(self._case, Pairs(), self._sides, sums, switches, self._scaling)
        return bool(answer.match.item() != Match.UNSPECIFIED.value)

    def _why_unspecified(self) -> str:
        if self._sums.unknown.item():
            return "a scale is negative or infinite, or the profile leaves an element open"
        normal_range = f"the normal range of {range_format(self._case).name}"
        any_factors = replace(self._switches, full_scale_range=True)
        if self._has_answer(self._sums, any_factors):
            return f"a product of some of a term's factors is outside {normal_range}"
        without_bound = self._sums._replace(terms=np.zeros_like(self._sums.terms))
        if self._has_answer(without_bound, any_factors):
            half = self._half_width(self._switches)
            bound = f"its bound of {half:.3g}" if half < np.inf else "its bound"
            return f"{self._why_inexact()}, and {bound} is too wide to judge by or allows overflow"
        outside = f"the terms' last bit or their total is outside {normal_range}"
        if self._case.target.is_narrow:
            return f"{outside}, or the profile leaves its conversion open"
        return outside

    def _why_inexact(self) -> str:
        if not self._switches.exact_sums:
            return "the profile promises no exact sums"
        if self._scaling.where and self._scaling.rounds:
            return "a scale is no power of two, so its products are rounded"
        return self._bits_needed()

    def _bits_needed(self) -> str:
        if not self._sums.terms.item():
            return "every term is zero"
        bits = 1
        while self._half_width(replace(self._switches, accumulator_bits=bits)):
            bits += 1
        kept = self._switches.accumulator_bits
        return f"its terms span {bits} bits, and the accumulator keeps {kept}"
