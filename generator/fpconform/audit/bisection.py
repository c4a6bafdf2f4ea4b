"""Finds the exact inputs at which an answer changes, many at a time."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.arrays import Bits, Rows

_CUTS = 16  # Of each gap, in one call.
_MOST_GAPS = 64
_MOST_CALLS = 16


def refine(
    x: Bits, labels: Bits, label: Callable[[Bits], Bits], wanted: Callable[[Bits, Bits], Rows]
) -> tuple[Bits, Bits]:
    """Add inputs to the ascending `x`, and their labels, until the wanted gaps are closed.

    `wanted` picks the gaps, each by the place of the input before it. Answers that change
    everywhere would never end, so some may be left open.
    """
    for _ in range(_MOST_CALLS):
        gaps = wanted(x, labels)
        gaps = gaps[x[gaps + 1] - x[gaps] > 1][:_MOST_GAPS]
        if not len(gaps):
            break
        low, width = x[gaps, None], x[gaps + 1, None] - x[gaps, None]
        steps = np.maximum(width // _CUTS, 1) * np.arange(1, _CUTS, dtype=x.dtype)
        inside = (low + steps)[steps < width]
        x, labels = np.concatenate([x, inside]), np.concatenate([labels, label(inside)])
        order = np.argsort(x)
        x, labels = x[order], labels[order]
    return x, labels
