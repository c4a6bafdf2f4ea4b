"""The faults that any conversion of elements may have."""

from collections.abc import Iterable

import numpy as np

from fpconform.diagnosis.codes import CODES, ONE_ANSWER, other_formats
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.rounding import ROUNDING
from fpconform.harness.answers import Expected, take
from fpconform.model.cases import Case


def conversion_faults(case: Case) -> Iterable[Hypothesis]:
    return (*CODES, *ROUNDING, *other_formats(case), ONE_ANSWER)


def swapped_pairs(case: Case) -> Hypothesis:
    """The fault of swapping neighbours, for an operation with an even number of elements."""
    nibbles = min(case.source.bits, case.target.bits) == 4
    kind = "swapped nibbles" if nibbles else "swapped elements"
    return Hypothesis(kind, "", _swapped, moves_elements=True)


def _swapped(seen: Evidence) -> Expected:
    return seen.right_except(~seen.kept, take(seen.right, np.arange(len(seen.x)) ^ 1))
