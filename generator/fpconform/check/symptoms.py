"""Tells kinds of wrong answer apart, so that a cap on a list never hides a whole kind."""

from collections.abc import Sequence

import numpy as np

from fpconform.check.failure import MOST_FAILURES, Failure
from fpconform.harness.arrays import Bits, Rows, occurrence
from fpconform.model.cases import Case
from fpconform.model.formats import Format

LEADING = 192
"""A capped list starts with this many intervals in order. Its other places go to rarer symptoms."""

EXAMPLES = 4
"""The intervals of each symptom that are worth one of those places."""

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
    size, wanted = ((each & target.magnitude_mask).astype(np.int64) for each in (got, expected))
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


def capped(kinds: Bits, most: int = MOST_FAILURES) -> Rows:
    """The ascending places of the intervals to keep, given each one's symptom."""
    if len(kinds) <= most:
        return np.arange(len(kinds))
    leading = max(most - (MOST_FAILURES - LEADING), 0)
    turn = occurrence(kinds)[leading:]
    extra = np.argsort(np.minimum(turn, EXAMPLES), kind="stable")[: most - leading]
    return np.concatenate([np.arange(leading), np.sort(extra) + leading])


def varied(failures: Sequence[Failure], most: int) -> list[Failure]:
    """Some intervals to show, ordinary ones first: one of each cause and symptom, then more."""
    failures = sorted(failures, key=lambda failure: failure.extreme)
    causes = occurrence(np.array([failure.explanation for failure in failures]))
    kinds = occurrence(np.array([f"{failure.cause} {failure.symptom}" for failure in failures]))
    places = np.lexsort([kinds, causes > 0])[:most]
    return [failures[place] for place in sorted(places)]
