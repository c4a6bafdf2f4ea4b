"""Tells the results of ordinary inputs from those of extreme ones."""

from enum import IntEnum

import numpy as np

from fpconform.diagnosis.patterns.observed import Observed, numbers
from fpconform.harness.arrays import Bits, Rows
from fpconform.vectors.table import Table

_EXPONENTS = (8, 32)
EXTREMES = f"NaN, Inf, or magnitudes outside 2^-{_EXPONENTS[-1]} to 2^{_EXPONENTS[-1]}"


class Distance(IntEnum):
    """How far an input's magnitude is from 1. Zero counts as near."""

    NEAR = 0
    FAR = 1
    EXTREME = 2


def distances(table: Table, intervals: Bits) -> Rows:
    """The `Distance` of each interval from 1 on, which is that of its most ordinary result.

    A result has the distance of its farthest input or, without inputs, of its right answer.
    """
    seen = Observed(table, np.flatnonzero(intervals))
    farthest = np.zeros(len(seen.places))
    for values in seen.inputs.values() or [seen.answers]:
        if values.format.is_float:
            sizes = abs(numbers(values))
            farthest = np.maximum(farthest, abs(np.log2(np.where(sizes == 0, 1, sizes))))
    least = np.full(intervals.max(), Distance.EXTREME.value)
    # NaN sorts after every number.
    np.minimum.at(least, intervals.ravel()[seen.places] - 1, np.searchsorted(_EXPONENTS, farthest))
    return least
