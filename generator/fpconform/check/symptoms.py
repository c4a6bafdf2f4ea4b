"""Shortens lists of intervals, in such a way that no whole kind of wrong answer is hidden."""

from collections.abc import Sequence

import numpy as np

from fpconform.check.failure import MOST_FAILURES, Failure
from fpconform.harness.arrays import Bits, Rows, occurrence

LEADING = 192
"""A capped list starts with this many intervals in order. Its other places go to rarer symptoms."""

EXAMPLES = 4
"""The intervals of each symptom that are worth one of those places."""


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
