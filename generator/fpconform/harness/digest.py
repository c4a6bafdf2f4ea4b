"""The digest of a case's wrong answers, which `check` and the generated suites all compute.

A wrong answer `got` at place p adds `(mix(p + 1) - mix(p)) * (mix(~got) | 1)`, modulo 2^64. The
terms of a run of equal answers telescope, so a sweep pays per interval, and parts add up in any
order. Any NaN counts as the format's highest positive NaN code, or as its only one.

The place of a table's result is its number, row by row. The trials of stochastic rounding follow
the rows of the table's first release. In a sweep the place is `scale << 32 | x`, with scale 0 where
there is none. Under `verify --any-inputs` it is a hash of the row's operands.
"""

import numpy as np

from .arrays import Bits
from .returned import NanRange

MODULUS = 1 << 64


def mix(values: Bits) -> Bits:
    """SplitMix64's finaliser, on uint64."""
    values = (values ^ values >> 30) * 0xBF58476D1CE4E5B9
    values = (values ^ values >> 27) * 0x94D049BB133111EB
    mixed: Bits = values ^ values >> 31
    return mixed


def digest_runs(starts: Bits, stops: Bits, got: Bits, nans: NanRange) -> int:
    """The digest of wrong answers `got` at the places from each start to just before its stop."""
    answers = got.astype(np.uint64)
    answers[nans.holds(got)] = nans.high
    spans = mix(stops.astype(np.uint64)) - mix(starts.astype(np.uint64))
    return int((spans * (mix(~answers) | 1)).sum())


def digest_text(digest: int) -> str:
    return f"0x{digest % MODULUS:016x}"
