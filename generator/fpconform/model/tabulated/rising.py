"""Answers that rise with the magnitude, so that a short run of magnitudes mostly has just one."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.answers import Expected, differ, put, take
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import in_chunks
from fpconform.model.formats import Format

_WORTHWHILE = 1 << 13
_RUN_BITS = 17  # The top bits of a magnitude that name its run.


def rising_answers(source: Format, magnitudes: Bits, model: Callable[[Bits], Expected]) -> Expected:
    """The same as `model(magnitudes)`."""

    def exact(inputs: Bits) -> Expected:
        return in_chunks(len(inputs), lambda rows: model(inputs[rows].astype(source.dtype)))

    if len(magnitudes) < _WORTHWHILE:
        return exact(magnitudes)
    shift = max(source.magnitude_bits - _RUN_BITS, 0)
    length = 1 << shift
    # Run r ends at r * length, so that zero has one to itself.
    runs = ((magnitudes + (length - 1)) >> shift).astype(np.intp)
    is_used = np.zeros(int(runs.max()) + 1, np.bool_)
    is_used[runs] = True
    ends = np.flatnonzero(is_used) << shift
    rows = (np.cumsum(is_used) - 1).take(runs)
    at_end = exact(np.minimum(ends, source.magnitude_mask))
    answer = take(at_end, rows)
    if shift:
        has_step = differ(at_end, exact(np.maximum(ends - (length - 1), 0)))
        rest = np.flatnonzero(has_step[rows])
        put(answer, rest, exact(magnitudes[rest]))
    return answer
