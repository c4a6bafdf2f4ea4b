"""Faults in narrowing into E8M0."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, Predict, with_switches
from fpconform.harness.answers import Expected
from fpconform.model.decimals import floats
from fpconform.model.exact import FINITE
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.policy import SWITCHES

_SWITCHES = ("e8m0_zero", "e8m0_underflow", "e8m0_overflow_test", "e8m0_rounding", "negative")


def _subnormal_f32_as_normal(seen: Evidence) -> Expected:
    """An f32's exponent field is rounded by its fraction, even where that field is 0."""
    sizes = abs(floats(seen.value))
    return seen.right_except((sizes > 2.0**-127) & (sizes < 2.0**-126) & (seen.right.bits == 0), 1)


def _exponent_wraps(seen: Evidence) -> Expected:
    """Under the range, the code goes on down from 255. Either neighbour fits."""
    below = seen.value.exponent + F8E8M0FNU.bias
    codes = np.where(seen.got == (below + 1) % 256, below + 1, below) % 256
    return seen.right_except((seen.value.kind == FINITE) & (below < 0), codes)


def _faults() -> Iterator[Hypothesis]:
    yield Hypothesis("a subnormal f32 is rounded as a normal one", "", _subnormal_f32_as_normal)
    yield Hypothesis("the exponent wraps round under the least value", "", _exponent_wraps)
    for name in _SWITCHES:
        for value in SWITCHES[name].choices:
            predict, spelt = with_switches(**{name: value}), SWITCHES[name].spelling(value)
            yield Hypothesis(f"follows {name} =", spelt, predict, least_results=1)


def _into_e8m0(predict: Predict, seen: Evidence) -> Expected | None:
    return predict(seen) if seen.conversion.target == F8E8M0FNU else None


def e8m0_faults() -> Iterator[Hypothesis]:
    for fault in _faults():
        yield replace(fault, predict=partial(_into_e8m0, fault.predict))
