"""Faults in adding one to a code that rounds up."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, loosely
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Mask
from fpconform.model.rounding import rounds_away


def _rounds_up(seen: Evidence) -> Mask:
    if seen.conversion.is_stochastic:
        return np.zeros_like(seen.wrong)
    return rounds_away(seen.position, seen.conversion.rounding, seen.value.negative)


def _carries(seen: Evidence) -> Mask:
    """The normal values that round up into the next binade."""
    target, position = seen.conversion.target, seen.position
    is_last = (position.below + 1) % (1 << target.mantissa_bits) == 0
    carries: Mask = _rounds_up(seen) & is_last & ~position.tiny & (target.mantissa_bits > 0)
    return carries


def _carry_lost(seen: Evidence, *, is_ored: bool) -> Expected:
    """The mantissa wraps round. Its carry is dropped, or is joined to the exponent by an OR."""
    unit = 1 << seen.conversion.target.mantissa_bits
    wrapped = (seen.right.bits - unit) | (unit if is_ored else 0)
    in_range = seen.position.below < seen.conversion.target.largest
    return seen.right_except(_carries(seen) & in_range, wrapped)


def _far_off_at_carries(seen: Evidence) -> Mask | None:
    """The values that carry. None if a wrong answer there is a neighbour, of either sign."""
    target, below, carries = seen.conversion.target, seen.position.below, _carries(seen)
    sizes = seen.got & target.magnitude_mask
    is_neighbour = seen.wrong & ((sizes == below) | (sizes == below + 1))
    return None if (carries & is_neighbour).any() else carries & (below <= target.largest)


def _one_subtracted(seen: Evidence) -> Expected:
    """In vector code, true is often -1."""
    target = seen.conversion.target
    signs = np.where(seen.value.negative, np.uint64(target.sign_mask), np.uint64(0))
    all_ones = (1 << target.bits) - 1
    lowered = ((seen.position.below - 1) & all_ones) | signs
    return seen.right_except(_rounds_up(seen) & seen.position.tiny, lowered)


def carry_faults() -> Iterator[Hypothesis]:
    for is_ored in (False, True):
        lost = partial(_carry_lost, is_ored=is_ored)
        yield Hypothesis("the carry out of the mantissa is lost", "", lost)
    yield loosely("the carry out of the mantissa goes wrong", _far_off_at_carries)
    yield Hypothesis("a subnormal result that rounds up has 1 subtracted", "", _one_subtracted)
