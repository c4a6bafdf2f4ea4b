"""The few rows of a readable test, each with the reason that it is there."""

from collections.abc import Iterator

import numpy as np

from fpconform.families.arithmetic.inputs import arithmetic_inputs
from fpconform.families.arithmetic.kinds import Rounded
from fpconform.mlir.arith import Example
from fpconform.model.cases import Case
from fpconform.model.exact import FINITE
from fpconform.model.formats import Format
from fpconform.model.rounding import HALFWAY, locate
from fpconform.vectors.coverage import Coverage

_OF_ONE_OPERAND = {
    "One": ("1",),
    "A power of two": ("4",),
    "A negative number": ("-1",),
    "Zero": ("0",),
    "Negative zero": ("-0",),
    "The least subnormal": ("least",),
    "Inf": ("Inf",),
    "NaN": ("NaN",),
}
_OF_SEVERAL_OPERANDS = {
    "Equal values": ("1", "1", "1"),
    "A lesser value first": ("1", "over 1", "-1"),
    "A greater value first": ("4", "over 1", "1"),
    "Opposite signs": ("-1", "1", "1"),
    "Zeros of both signs": ("-0", "0", "-0"),
    "A number and zero": ("-1", "0", "0"),
    "Two subnormals": ("least", "least", "0"),
    "Two infinities": ("Inf", "Inf", "1"),
    "NaN first": ("NaN", "1", "1"),
    "NaN second": ("1", "NaN", "1"),
}


def examples(case: Case) -> Iterator[Example]:
    codes, count = _named_codes(case.source), len(case.layout.operands)
    rows = _OF_ONE_OPERAND if count == 1 else _OF_SEVERAL_OPERANDS
    for why, names in rows.items():
        if codes.keys() >= set(names[:count]):
            yield Example(why, tuple(codes[name] for name in names[:count]))
    if isinstance(case.operation, Rounded):
        yield from _roundings(case, case.operation)


def _named_codes(source: Format) -> dict[str, int]:
    """The codes of the named values that the format has."""
    binade = 1 << source.mantissa_bits
    one = source.bias * binade
    candidates = {
        "1": (one, True),
        "over 1": (one + 1, True),
        "4": (one + 2 * binade, True),
        "-1": (source.sign_mask | one, source.signed),
        "0": (0, source.has_zero),
        "-0": (source.sign_mask, source.has_negative_zero),
        "least": (1, source.has_zero),
        "Inf": (source.largest + 1, source.has_infinity),
        "NaN": (source.canonical_nan, source.has_nan),
    }
    return {name: code for name, (code, exists) in candidates.items() if exists}


def _roundings(case: Case, operation: Rounded) -> Iterator[Example]:
    """For each way in which the result can round, the row whose operands are nearest to 1."""
    source, rows = case.source, arithmetic_inputs(case, Coverage.SMOKE)
    value = operation.value(operation.conversion(case), rows)
    position = locate(value, case.target)
    overflows = position.below > case.target.largest
    is_normal, is_tie = ~(position.tiny | overflows), position.fraction == HALFWAY
    is_inexact, is_odd = position.fraction > 0, position.below & 1 == 1
    ways = {
        "A result under a tie": is_normal & is_inexact & (position.fraction < HALFWAY),
        "A result over a tie": is_normal & (position.fraction > HALFWAY),
        "A tie above an even value": is_normal & is_tie & ~is_odd,
        "A tie above an odd value": is_normal & is_tie & is_odd,
        "An inexact result under the normal range": position.tiny & is_inexact,
        "Overflow": overflows,
    }
    one, columns = _named_codes(source)["1"], np.array(list(rows.values()), np.intp)
    distance = np.abs((columns & source.magnitude_mask) - one).sum(axis=0)
    for why, holds in ways.items():
        if len(found := np.flatnonzero(holds & (value.kind == FINITE))):
            nearest = found[distance[found].argmin()]
            yield Example(why, tuple(columns[:, nearest].tolist()))
