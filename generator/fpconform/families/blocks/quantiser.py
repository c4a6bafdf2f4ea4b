"""Whole quantisers: from a block to its scale and its elements in one call."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.families.blocks.block import Block, BlockOperation, largest_magnitude
from fpconform.harness.answers import Expected, Match, choose, put, take
from fpconform.harness.arrays import Mask, Operands, Rows
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import Format
from fpconform.model.layout import Layout
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.tolerance import or_else
from fpconform.model.zeros import spanning


@dataclass(frozen=True, kw_only=True)
class Quantiser(BlockOperation):
    """One operation that chooses a scale, followed by one that converts under it."""

    chooses: Block
    converts: Block

    def scale_case(self, case: Case) -> Case:
        return replace(case, operation=self.chooses)

    def element_case(self, case: Case) -> Case:
        return replace(case, operation=self.converts)

    def conversion(self, case: Case) -> Conversion:
        return replace(self.element_case(case).conversion, scale_use=ScaleUse.NONE)

    def layout(self, case: Case) -> Layout:
        operands, elements = self.scale_case(case).layout.operands, 1 + self.converts.size
        return Layout(operands, case.target, elements, leading_scale=case.scale_format)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        scales = self.scale_case(case).evaluate(operands)
        elements = self.under(case, operands, scales)
        leave_open(elements, np.flatnonzero(scales.match == Match.UNSPECIFIED.value))
        rows = np.flatnonzero(scales.match == Match.WITHIN.value)
        if not case.scale_format.has_zero:  # Zeros stay zeros under any scale of the range.
            rows = rows[largest_magnitude(case.source, operands["x"][rows]) != 0]
        leave_open(elements, rows)
        return side_by_side(scales, elements)

    def under(self, case: Case, operands: Operands, scales: Expected) -> Expected:
        """The elements of blocks with these scales. A range of scales counts as its greatest."""
        converter = self.element_case(case)
        is_range = scales.match == Match.WITHIN.value
        one_scale = np.where(is_range, scales.other, scales.bits)
        elements = converter.evaluate({**operands, "scale": one_scale})
        (rows,) = np.nonzero(scales.match == Match.EITHER.value)
        if len(rows):
            some = {name: values[rows] for name, values in operands.items()}
            others = converter.evaluate({**some, "scale": scales.other[rows]})
            put(elements, rows, _under_two_scales(take(elements, rows), others, case.target))
        return elements

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        """The scale's `x` is the block's maximum."""
        first = self.chooses.element_operands(case, operands)
        rest = self.converts.element_operands(case, operands)
        return {name: np.column_stack([first[name], rest[name]]) for name in operands}


def side_by_side(scales: Expected, elements: Expected) -> Expected:
    return Expected(
        np.column_stack([scales.bits, elements.bits]),
        np.column_stack([scales.match, elements.match]),
        np.column_stack([scales.other, elements.other]),
    )


def _under_two_scales(first: Expected, second: Expected, element: Format) -> Expected:
    """The elements of blocks that allow two scales, given their answers under each.

    An element's two answers go with the two scales, so one that has two under a single scale is
    left open. A range holds under both scales.
    """
    matches = np.stack([first.match, second.match])
    has_range = (matches == Match.WITHIN).any(axis=0) & (matches != Match.UNSPECIFIED).all(axis=0)
    # A range is around zero, so it does not grow by an exact answer's `other`, which is 0.
    span = spanning(element, first.bits, second.bits, first.other, second.other)
    both = choose(has_range, span, or_else(first, second))
    leave_open(both, ~(has_range | (matches == Match.EXACT).all(axis=0)))
    return both


def leave_open(answer: Expected, where: Mask | Rows) -> None:
    answer.bits[where], answer.match[where], answer.other[where] = 0, Match.UNSPECIFIED, 0
