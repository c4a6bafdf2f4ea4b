"""Chooses the vectors of a constant-folding test. MLIR folds only exact casts between floats."""

from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Mask, thin
from fpconform.harness.digest import MODULUS, digest_runs
from fpconform.harness.known import Known
from fpconform.harness.returned import NanRange
from fpconform.mlir.arith import is_cast
from fpconform.model.exact import FINITE, NAN, decode
from fpconform.model.formats import Format, Specials
from fpconform.vectors.dice import Dice
from fpconform.vectors.table import Table

_MOST_ROWS = 256  # Of an operation that folds even if it rounds.


class Folded(NamedTuple):
    operands: list[str]
    """The operands' codes, in hex."""

    expected: int
    any_nan: bool
    printed: int
    """`expected` as MLIR prints an integer: signed."""


def folded_vectors(table: Table) -> list[Folded]:
    answer, top_bit = table.answer, 1 << (table.case.target.bits - 1)
    vectors = []
    for row in _folded_rows(table):
        bits, any_nan = int(answer.bits[row]), bool(answer.match[row] == Match.ANY_NAN.value)
        vectors.append(Folded(_codes(table, row), bits, any_nan, (bits ^ top_bit) - top_bit))
    return vectors


def known_results(table: Table, known: Known) -> dict[str, NanRange]:
    """The wrong answers that an entry accepts of the test, as ranges, by the input's bits."""
    target = table.case.target
    wrong = _wrong_answers(table, known)
    results = {}
    for row in wrong.keys() & _folded_rows(table):
        bits = wrong[row]
        is_nan = target.nans.holds(np.array(bits, target.dtype))
        just_these = NanRange((1 << target.bits) - 1, bits, bits)
        results["_".join(_codes(table, row))] = target.nans if is_nan else just_these
    return dict(sorted(results.items()))


def known_places(table: Table, known: Known) -> dict[str, int]:
    """The test's rows by their inputs' bits, if an entry's digest must be checked against them.

    That is so if its intervals omit wrong answers, and the test has enough rows to hold them all.
    """
    rows = _folded_rows(table)
    if _wrong_answers(table, known) or not 0 < known.wrong <= len(rows):
        return {}
    return {"_".join(_codes(table, row)): row for row in rows}


def _codes(table: Table, row: int) -> list[str]:
    return [table.case.source.hex(int(codes[row])) for codes in table.operands.values()]


def _folded_rows(table: Table) -> list[int]:
    case = table.case
    specified = np.flatnonzero(np.isin(table.answer.match, (Match.EXACT, Match.ANY_NAN)))
    if not is_cast(case):
        return _sample(table, specified)
    if case.source.is_float and case.target.is_float:
        return _exact_rows(table)
    return list(map(int, thin(specified, _MOST_ROWS)))


def _sample(table: Table, rows: Bits) -> list[int]:
    """Distinct rows, at random: evenly spread rows of all pairs would lie on one diagonal."""
    operands = np.array([codes[rows] for codes in table.operands.values()])
    distinct = rows[np.sort(np.unique(operands, axis=1, return_index=True)[1])]
    shuffled = distinct[Dice(0).words(distinct.shape).argsort()]
    return sorted(shuffled[:_MOST_ROWS].tolist())


def _exact_rows(table: Table) -> list[int]:
    """The rows whose answer has the value of their input."""
    source, target = table.case.source, table.case.target
    x, answer = table.operands["x"], table.answer
    before, after = decode(source, x), decode(target, answer.bits)
    same_size = (before.significand == after.significand) & (before.exponent == after.exponent)
    same_number = (before.negative == after.negative) & (same_size | (before.kind != FINITE))
    same_value = np.where(before.kind == NAN, _keeps_its_nan(source, target, x), same_number)
    has_one_answer = np.isin(answer.match, (Match.EXACT, Match.ANY_NAN))
    exact = (before.kind == after.kind) & same_value & has_one_answer
    rows: list[int] = np.flatnonzero(exact).tolist()
    return rows


def _wrong_answers(table: Table, known: Known) -> dict[int, int]:
    """The entry's wrong answers, by row. Empty unless its intervals give its count and digest."""
    x, target = table.operands["x"], table.case.target
    wrong: dict[int, int] = {}
    try:
        for interval in known.intervals:
            first, last = (int(str(interval[end]), 16) for end in ("first", "last"))
            got = (
                target.canonical_nan if interval["got"] == "NaN" else int(str(interval["got"]), 16)
            )
            inside = (x >= first) & (x <= last)
            for name in table.operands.keys() - {"x"}:
                inside &= table.operands[name] == int(str(interval[name]), 16)
            wrong |= dict.fromkeys(np.flatnonzero(inside).tolist(), got)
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
