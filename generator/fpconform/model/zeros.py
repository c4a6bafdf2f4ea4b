"""Answers that allow a zero of either sign."""

import numpy as np

from fpconform.harness.answers import Expected, Match, choose
from fpconform.harness.arrays import Bits
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import EITHER_SIGN


def with_open_zeros(answer: Expected, target: Format, policy: Policy) -> Expected:
    """Under `signed_zero = "either"`, an answer that allows one zero allows the other too."""
    if policy.signed_zero != EITHER_SIGN or not target.has_negative_zero:
        return answer
    exact = answer.match == Match.EXACT.value
    either = answer.match == Match.EITHER.value
    is_zero = answer.bits & target.magnitude_mask == 0
    other_is_zero = answer.other & target.magnitude_mask == 0
    has_zero = (exact & is_zero) | (either & (is_zero | other_is_zero))
    # An exact answer's `other` is +0, so its range holds just the two zeros.
    return choose(has_zero, spanning(target, answer.bits, answer.other), answer)


def spanning(target: Format, *codes: Bits) -> Expected:
    """The range from the least of the codes to the greatest. The first wins a tie for the least."""
    stacked = np.stack(codes)
    order = np.argsort(target.encoding.rank(stacked), axis=0, kind="stable")
    least, *_, greatest = np.take_along_axis(stacked, order, axis=0)
    return Expected(least, np.full(least.shape, Match.WITHIN, np.uint8), greatest)
