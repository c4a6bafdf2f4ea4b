"""The inputs and the likely faults of `cvt` with a scale for each half."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import register_faults
from fpconform.families.ptx.operations import PtxConvert
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.grid import UNIT_SCALE
from fpconform.vectors.arrangement import stride
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.registers import register_inputs, source_words

# The byte that each half takes its scale from.
_WRONG_BYTES = {"read the other half's": (1, 0), "read byte 0": (0, 0), "read byte 1": (1, 1)}


def pair_inputs(case: Case, coverage: Coverage) -> Operands:
    """Each input once in each half, beside another code under another scale."""
    if not PtxConvert.of(case).scaled:
        return register_inputs(case, coverage)
    inputs = element_inputs(case.conversion, coverage)
    count, codes = len(inputs["x"]), 1 << case.source.bits
    # The inputs are sorted by scale and then by code, so this strides through both.
    step = stride(count) // codes * codes + stride(codes)
    low = np.arange(count)
    picks = np.column_stack([low, np.roll(low, -step)])
    return {
        "x": source_words(case, inputs["x"][picks]),
        "scale": pack(inputs["scale"][picks], F8E8M0FNU.bits),
    }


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
