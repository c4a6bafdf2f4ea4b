"""Chooses the vectors of a constant-folding test. MLIR folds only what needs no rounding."""

from typing import NamedTuple

import numpy as np

from fpconform.model.answers import Match
from fpconform.model.exact import FINITE, NAN, decode
from fpconform.model.formats import Specials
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
    # MLIR rightly leaves a signalling NaN alone, and any NaN that would lose its payload. A format
    # with one kind of NaN has no room even for the quiet bit.
    plain_nan = (x | source.sign_mask) == (source.canonical_nan | source.sign_mask)
    plain_nan &= target.specials is Specials.IEEE
    exact = (before.kind == after.kind) & np.where(before.kind == NAN, plain_nan, same_number)
    exact &= answer.match != Match.UNSPECIFIED.value
    top_bit = 1 << (target.bits - 1)
    columns = (column[exact].tolist() for column in (x, answer.bits, answer.match))
    return [
        Folded(code, bits, match == Match.ANY_NAN, (bits ^ top_bit) - top_bit)
        for code, bits, match in zip(*columns, strict=True)
    ]
