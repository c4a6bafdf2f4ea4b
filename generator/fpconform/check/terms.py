"""A row that adds up the products of `x` and `y`, in words."""

import numpy as np

from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal, floats
from fpconform.model.exact import decode

_MOST_TERMS = 4


def row_text(case: Case, operands: Operands, row: int) -> str:
    """The row's largest products that are not zero, and its other operands."""
    assert case.second_source
    x, y = operands["x"][row], operands["y"][row]
    with np.errstate(invalid="ignore"):
        sizes = np.abs(floats(decode(case.source, x)) * floats(decode(case.second_source, y)))
    present = np.flatnonzero(sizes != 0) if len(x) > 1 else np.arange(1)
    largest = present[np.argsort(sizes[present], kind="stable")][-_MOST_TERMS:]  # NaN sorts last.
    terms = [
        f"{decimal(case.source, int(x[k]))} * {decimal(case.second_source, int(y[k]))} at k = {k}"
        for k in np.sort(largest)
    ]
    parts = [f"x * y is {', '.join(terms) or 'zero at every k'}"]
    if hidden := len(present) - len(largest):
        parts[0] += f" and {hidden} more, none larger"
    for name in case.layout.operands:
        if name not in ("x", "y") and (kind := case.format_of(name)):
            code = int(operands[name][row])
            parts.append(f"{name} {kind.hex(code)} ({decimal(kind, code)})")
    return "; ".join(parts)
