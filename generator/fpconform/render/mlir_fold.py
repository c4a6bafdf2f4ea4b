"""Chooses the vectors of a constant-folding test. MLIR folds only what needs no rounding."""

from typing import NamedTuple

import numpy as np

from fpconform.model.answers import Match
from fpconform.model.arrays import Bits, Mask
from fpconform.model.exact import FINITE, NAN, decode
from fpconform.model.formats import Format, Specials
from fpconform.vectors.table import Table


class Folded(NamedTuple):
    x: int
    expected: int
    any_nan: bool
    printed: int
    """`expected` as MLIR prints an integer: signed."""


def exact_vectors(table: Table) -> list[Folded]:
    """The rows whose answer has the value of their input."""
    source, target = table.case.source, table.case.target
    x, answer = table.operands["x"], table.answer
    before, after = decode(source, x), decode(target, answer.bits)
    same_size = (before.significand == after.significand) & (before.exponent == after.exponent)
    same_number = (before.negative == after.negative) & (same_size | (before.kind != FINITE))
    same_value = np.where(before.kind == NAN, _keeps_its_nan(source, target, x), same_number)
    exact = (before.kind == after.kind) & same_value
    exact &= answer.match != Match.UNSPECIFIED.value
    top_bit = 1 << (target.bits - 1)
    columns = (column[exact].tolist() for column in (x, answer.bits, answer.match))
    return [
        Folded(code, bits, match == Match.ANY_NAN, (bits ^ top_bit) - top_bit)
        for code, bits, match in zip(*columns, strict=True)
    ]


def _keeps_its_nan(source: Format, target: Format, x: Bits) -> Mask:
    """MLIR rightly leaves a signalling NaN alone, and one that would lose a mantissa bit."""
    dropped = (1 << max(source.mantissa_bits - target.mantissa_bits, 0)) - 1
    # A format with one kind of NaN has no room even for the quiet bit.
    fits = target.specials is Specials.IEEE and not source.canonical_nan & dropped
    kept: Mask = ((x | source.sign_mask) == (source.canonical_nan | source.sign_mask)) & fits
    return kept
