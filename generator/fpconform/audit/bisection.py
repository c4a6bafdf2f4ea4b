"""Finds the exact inputs at which an answer changes, many at a time."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.arrays import Bits, Rows

_CUTS = 16  # One call cuts each gap into this many parts, since a call may cost a compilation.
_MOST_GAPS = 64
_MOST_CALLS = 16


def refine(
    x: Bits, labels: Bits, label: Callable[[Bits], Bits], wanted: Callable[[Bits, Bits], Rows]
) -> tuple[Bits, Bits]:
    """Add inputs to the ascending `x`, and their labels, until the wanted gaps are closed.

    A gap lies between two neighbours in `x`, and `wanted` picks gaps by the index of the lower
    one. `label` labels new inputs. Some gaps may be left open, since the search would never end
    for answers that change everywhere.
    """
    for _ in range(_MOST_CALLS):
        gaps = wanted(x, labels)
        gaps = gaps[x[gaps + 1] - x[gaps] > 1][:_MOST_GAPS]
        if not len(gaps):
            break
        low = x[gaps, None]
        width = x[gaps + 1, None] - low
        steps = np.maximum(width // _CUTS, 1) * np.arange(1, _CUTS, dtype=x.dtype)
        inside = (low + steps)[steps < width]
        x = np.concatenate([x, inside])
        labels = np.concatenate([labels, label(inside)])
        order = np.argsort(x)
        x, labels = x[order], labels[order]
    return x, labels
