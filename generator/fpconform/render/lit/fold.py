"""Chooses the vectors of a constant-folding test. MLIR folds only what needs no rounding."""

from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.digest import MODULUS, digest_runs
from fpconform.harness.known import Known
from fpconform.model.exact import FINITE, NAN, decode
from fpconform.model.formats import Format, Specials
from fpconform.vectors.table import Table


class Folded(NamedTuple):
    x: int
    expected: int
    any_nan: bool
    printed: int
    """`expected` as MLIR prints an integer: signed."""

    right: str = ""
    """The right answer, where `expected` is a known fault."""


def exact_vectors(table: Table, known: Known | None = None) -> list[Folded]:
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
    wrong = _wrong_answers(table, known) if known else {}
    vectors = []
    for row in np.flatnonzero(exact).tolist():
        bits, any_nan, right = int(answer.bits[row]), answer.match[row] == Match.ANY_NAN.value, ""
        if row in wrong:
            right = "NaN" if any_nan else target.hex(bits)
            bits, any_nan = wrong[row], target.nans.holds(np.array(wrong[row], target.dtype))
        vectors.append(Folded(int(x[row]), bits, bool(any_nan), (bits ^ top_bit) - top_bit, right))
    return vectors


def _wrong_answers(table: Table, known: Known) -> dict[int, int]:
    """By row. Empty unless the entry's intervals add up to its count and digest."""
    x, target = table.operands["x"], table.case.target
    wrong: dict[int, int] = {}
    try:
        for interval in known.intervals:
            first, last = (int(str(interval[end]), 16) for end in ("first", "last"))
            got = (
                target.canonical_nan if interval["got"] == "NaN" else int(str(interval["got"]), 16)
            )
            wrong |= dict.fromkeys(np.flatnonzero((x >= first) & (x <= last)).tolist(), got)
        rows, answers = np.array(list(wrong), np.intp), np.array(list(wrong.values()), target.dtype)
    except (KeyError, OverflowError, ValueError):  # Edited by hand.
        return {}
    digest = digest_runs(rows, rows + 1, answers, target.nans) % MODULUS
    return wrong if (len(wrong), digest) == (known.wrong, known.digest) else {}


def _keeps_its_nan(source: Format, target: Format, x: Bits) -> Mask:
    """MLIR rightly leaves a signalling NaN alone, and one that would lose a mantissa bit."""
    dropped = (1 << max(source.mantissa_bits - target.mantissa_bits, 0)) - 1
    # A format with one kind of NaN has no room even for the quiet bit.
    fits = target.specials is Specials.IEEE and not source.canonical_nan & dropped
    kept: Mask = ((x | source.sign_mask) == (source.canonical_nan | source.sign_mask)) & fits
    return kept
