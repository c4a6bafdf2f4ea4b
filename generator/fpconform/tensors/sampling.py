"""Lists the faults of a quantised tensor. Of a large one, some rows are enough."""

from collections.abc import Iterator, Sequence

import numpy as np

from fpconform.check.compare import judge
from fpconform.check.terminal import result_lines
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.returned import SCALES
from fpconform.harness.running import Answers
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_MOST_ELEMENTS = 1 << 18


def fault_lines(
    case: Case, operands: Operands, got: Sequence[Bits], wrong_row: int
) -> Iterator[str]:
    """`got` has the codes and the scales."""
    x = operands["x"]
    codes, scales = got
    height = case.layout.matrices[SCALES].axes[0].block
    unit = height or 1
    count = max(_MOST_ELEMENTS // x.shape[1] // unit, 1) * unit
    start = wrong_row // count * count
    rows = np.arange(start, min(start + count, len(x)))
    if len(rows) < len(x):
        yield f"Its faults in the {len(rows):,} rows from row {start:,}, which counts as 0:"
        if height:
            scales = scales[start // height : (start + count) // height]
        else:  # The tensor's one scale needs the row that has its maximum.
            sizes = (x & case.source.magnitude_mask).max(axis=1)
            rows = np.append(rows, np.setdiff1d(sizes.argmax(), rows))
    table = Table.of(case, Coverage.EXHAUSTIVE, [[{**operands, "x": x[rows]}]])
    answers = Answers(table.vectors)
    answers.add(table.calls[0], np.concatenate([codes[rows], scales], axis=None))
    yield from result_lines(judge(table, answers, MAIN_ROUTE))
