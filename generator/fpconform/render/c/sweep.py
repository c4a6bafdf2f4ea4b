"""The step tables of the C form, as the columns that sweep.h describes."""

import numpy as np

from fpconform.harness.answers import Match, join
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.vectors.sweeps import DEFAULT_SCALES, scale_operand


def step_columns(case: Case) -> dict[str, Bits]:
    """The columns of the case's step table. Empty if it cannot be swept."""
    if not case.sweep:
        return {}
    scales = case.sweep.scales(DEFAULT_SCALES)
    tables = list(map(case.sweep.steps, scales))
    lengths = [len(table.last) for table in tables]
    answer = join([table.answer for table in tables])
    assert answer.bits.itemsize == 1, "sweep.c compares bytes"
    assert Match.EITHER.value not in answer.match

    columns = {"x": np.concatenate([table.last for table in tables])}
    if case.conversion.is_scaled:
        operands = [scale_operand(case, scale) for scale in scales]
        columns["scale"] = np.repeat(np.array(operands, case.scale_format.dtype), lengths)
    codes = np.repeat(np.array(scales, np.uint8), lengths)
    if Match.WITHIN.value in answer.match:
        columns["other"] = answer.other
    return {**columns, "expected": answer.bits, "match": answer.match, "scale_code": codes}
