"""Finds the exact inputs at which an answer changes, many at a time."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.arrays import Bits, run_starts

_CUTS = 16  # One call cuts each gap into this many parts, since a call may cost a compilation.
_MOST_GAPS = 64
_MOST_CALLS = 16


def refine(
    x: Bits, got: Bits, answer: Callable[[Bits], Bits], key: Callable[[Bits, Bits], Bits]
) -> tuple[Bits, Bits]:
    """Add inputs to the ascending `x`, and their answers, wherever `key(x, got)` changes.

    The lowest gaps are closed first. Some may be left open, since the search would never end for
    a backend whose answers change everywhere.
    """
    for _ in range(_MOST_CALLS):
        gaps = run_starts(key(x, got))[1:] - 1
        gaps = gaps[x[gaps + 1] - x[gaps] > 1][:_MOST_GAPS]
        if not len(gaps):
            break
        low = x[gaps, None]
        width = x[gaps + 1, None] - low
        steps = np.maximum(width // _CUTS, 1) * np.arange(1, _CUTS, dtype=x.dtype)
        inside = (low + steps)[steps < width]
        x = np.concatenate([x, inside])
        got = np.concatenate([got, answer(inside)])
        order = np.argsort(x)
        x, got = x[order], got[order]
    return x, got
