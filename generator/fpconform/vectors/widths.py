"""How wide the ranges among some answers are."""

from collections.abc import Iterable

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.calls import Call
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.model.formats import Format
from fpconform.model.layout import Layout

_MOST_SAMPLED = 4096


def width(layout: Layout, calls: Iterable[Call], answers: Expected) -> float:
    """A range's half-width over its middle: the median of the call in which that is greatest."""
    if len(layout.formats) > 1:  # A quantiser's ranges are choices among a few codes.
        return 0
    medians = (_median(layout.result_format, call.parts[0].answer(answers)) for call in calls)
    return float(f"{max(medians, default=0):.2g}")


def width_line(widest: float) -> str:
    percent = np.format_float_positional(100 * widest, 2, fractional=False, trim="-")
    return f"Ranges: the widest call allows {percent}% either way, at its median result"


def _median(kind: Format, answer: Expected) -> float:
    places = np.flatnonzero(answer.match == Match.WITHIN.value)
    places = places[:: len(places) // _MOST_SAMPLED + 1]
    low, high = (floats(decode(kind, ends.flat[places])) for ends in (answer.bits, answer.other))
    # A range that ends at zero only allows both signs of zero, or any scale for zeros.
    usable = np.isfinite(low) & np.isfinite(high) & (low != 0) & (high != 0) & (low != -high)
    low, high = low[usable], high[usable]
    return float(np.median((high - low) / np.abs(high + low))) if usable.any() else 0
