"""Faults in where `cvt` finds its operands and its two scales."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import register_faults
from fpconform.families.ptx.operations import PtxConvert
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case
from fpconform.model.grid import UNIT_SCALE

# The byte that each half takes its scale from.
_WRONG_BYTES = {"read the other half's": (1, 0), "read byte 0": (0, 0), "read byte 1": (1, 1)}


def pair_faults(case: Case) -> Iterator[Hypothesis]:
    yield from register_faults(case)
    if PtxConvert.of(case).scaled:
        yield Hypothesis("scale ignored", "", _unscaled)
        for detail, order in _WRONG_BYTES.items():
            predict = partial(_from_bytes, order)
            yield Hypothesis("wrong scale byte:", detail, predict, moves_elements=True)


def _unscaled(seen: Evidence) -> Expected:
    return seen.convert(scale=np.full_like(seen.operands["scale"], UNIT_SCALE))


def _from_bytes(order: tuple[int, int], seen: Evidence) -> Expected:
    return seen.convert(scale=seen.operands["scale"].reshape(-1, 2)[:, order].ravel())
