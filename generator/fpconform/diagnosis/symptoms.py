"""Numbers wrong answers by how they look."""

import numpy as np

from fpconform.harness.arrays import Bits, Rows
from fpconform.model.cases import Case
from fpconform.model.formats import Format

_CLASSES = 5
_TRAITS = 5


def symptoms(
    case: Case, got: Bits, expected: Bits, scale: Bits | None, formats: Rows | int = 0
) -> Bits:
    """A number for each wrong answer. Those of one fault tend to share a few numbers.

    `formats` has each result's place in the layout's formats.
    """
    kinds = [_symptoms(case, kind, got, expected, scale) for kind in case.layout.formats]
    numbers: Bits = np.choose(formats, kinds) + formats * _CLASSES**_TRAITS
    return numbers


def _symptoms(case: Case, target: Format, got: Bits, expected: Bits, scale: Bits | None) -> Bits:
    got, expected = np.broadcast_arrays(got, expected)
    size, wanted = ((bits & target.magnitude_mask).astype(np.int64) for bits in (got, expected))
    traits = [
        _class(target, got),
        _class(target, expected),
        (got ^ expected) & target.sign_mask != 0,
        np.minimum(np.abs(size - wanted), 2),
        0 if scale is None else _class(case.scale_format, scale),
    ]
    number = np.zeros(got.shape, np.int64)
    for trait in traits:
        number = number * _CLASSES + trait
    return number


def _class(kind: Format, codes: Bits) -> Bits:
    """NaN, the least magnitude, the largest finite one, Inf, or any other."""
    size = codes & kind.magnitude_mask
    tests = [kind.nans.holds(codes), size == 0, size == kind.largest, size > kind.largest]
    return np.select(tests, range(1, _CLASSES))
