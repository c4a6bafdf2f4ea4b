"""What the tables share: how an entry holds an answer, and the arrays that a look-up fills."""

from typing import Any

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits

ASK = len(Match)
"""In place of a match: the model must answer."""

MATCH_SHIFT = 8
"""An entry has the result's code in its low byte, and the match above it."""


def as_entries(bits: Bits, match: Bits) -> Bits:
    entries: Bits = match.astype(np.uint16) << MATCH_SHIFT | bits
    return entries


def blank_answers(length: int, dtype: np.dtype[Any]) -> Expected:
    """Pages of zeros cost nothing until they are written, and most matches are EXACT."""
    return Expected(np.empty(length, dtype), np.zeros(length, np.uint8), np.zeros(length, dtype))
