"""The inputs of `cvt`, whose scaled forms have a scale for each half."""

import numpy as np

from fpconform.families.ptx.operations import PtxConvert
from fpconform.harness.arrays import Operands
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU
from fpconform.vectors.arrangement import stride
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.registers import register_inputs, source_words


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
