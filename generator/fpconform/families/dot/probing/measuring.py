"""The probes that are read directly. Each adds a large term, its negative and a small term."""

from typing import NamedTuple

import numpy as np

from fpconform.families.dot.probing.product import Probe, Product, Term
from fpconform.harness.arrays import Mask

_LARGE = Term(0)
_LENGTH = 512
_LONGEST_PROMOTION = 256


class Measures(NamedTuple):
    """What the probes suggest. The measures hold only if the backend is such a unit."""

    group: int | None
    """The terms of a step. None if all of K is one."""

    promotion: int | None
    """The terms after which the sum moves into an f32 total. None if it never does."""

    inner_bits: int | None
    """The depth to which a term survives within a step. None if a step has under three terms."""

    carried_bits: int
    """The depth to which a term survives from one step to the next."""


def measure(product: Product) -> tuple[Measures, list[Probe]]:
    """The measures, and the answers that they were read from."""
    small = Term(product.reach)
    middles = np.arange(1, _LONGEST_PROMOTION + 1)
    sums = [{k - 1: _LARGE, k: -_LARGE, k + 1: small} for k in middles.tolist()]
    sums += [{k - 1: small, k: _LARGE, k + 1: -_LARGE} for k in middles.tolist()]
    windows = product.ask(product.rows(sums, _LENGTH))
    survives_last, survives_first = (windows.sums == product.value(small)).reshape(2, -1)
    # Within a step the order of terms cannot matter. The last term alone survives if a step starts
    # with it, and the first term alone if a promotion has put it aside.
    step_starts = middles[survives_last & ~survives_first] + 1
    promotions = middles[survives_first & ~survives_last]
    promotion = int(promotions[0]) if len(promotions) else None
    group = int(step_starts[0]) if len(step_starts) else None
    if list(step_starts[:2]) == [2, 3]:
        group = 1

    terms = [Term(depth) for depth in range(1, product.reach + 1)]
    sums = [{0: _LARGE, 1: term, 2: -_LARGE} for term in terms]
    sums += [{0: _LARGE, 1: term, max(group or 2, 2): -_LARGE} for term in terms]
    ladders = product.ask(product.rows(sums, _LENGTH))
    survives = ladders.sums.reshape(2, -1) == [product.value(term) for term in terms]
    inner, carried = map(_leading, survives)
    measures = Measures(group, promotion, None if group in (1, 2) else inner, carried)
    return measures, [windows, ladders]


def _leading(survives: Mask) -> int:
    return int(np.logical_and.accumulate(survives).sum())
