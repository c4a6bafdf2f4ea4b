"""Finds the inputs at which an answer changes."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits
from fpconform.model.formats import Format


def last_giving(source: Format, codes: Bits, answer: Callable[[Bits], Bits]) -> Bits:
    """For each code, the largest finite magnitude whose answer is no higher. Answers must rise."""
    last = np.zeros(len(codes), source.dtype)
    for bit in reversed(range(source.magnitude_bits)):
        trial = np.minimum(last | 1 << bit, source.largest)
        last = np.where(answer(trial) <= codes, trial, last)
    return last


def around_steps(source: Format, codes: Bits, answer: Callable[[Bits], Expected]) -> Bits:
    """Three magnitudes at the step after each code, as (codes, 3).

    They are the last that must give the code, the nearest to the tie, and the first that must not.
    `answer` gets them in that order, flat.
    """

    def bounds(x: Bits) -> Bits:
        found = answer(x)
        other = np.where(found.match == Match.EITHER.value, found.other, found.bits)
        choices = np.maximum(found.bits, other), found.bits, np.minimum(found.bits, other)
        return np.choose(np.arange(len(x)) % 3, choices)

    steps = last_giving(source, codes.repeat(3), bounds).reshape(-1, 3)
    steps[:, 1] += (codes % 2).astype(source.dtype)  # Over an odd code, a tie goes up.
    steps[:, 2] += 1
    return np.minimum(steps, source.largest)
