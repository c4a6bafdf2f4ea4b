"""MLIR's `-canonicalize` on arithmetic. Each operand of a call is one vector constant."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fpconform.kernels import Shape
from fpconform_runners.common.cases import Case
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.arith import ARITHMETIC, convert_function, storage, width
from fpconform_runners.mlir.fold import PASSES, is_specified, lanes_of
from fpconform_runners.mlir.lanes import Bits

Row = tuple[int, ...]

_LEFT = re.compile(r"= ((?:arith|math)\.(?!constant|bitcast)\w+)")
_MOST_REMEMBERED = 1 << 18


def compute(case: Case, x: Bits, **others: Bits) -> Bits:
    # Each lane is folded alone, so a replay at another position could show nothing new.
    answers, given = remembered(case), {"x": x, **others}
    rows = list(zip(*(given[name].tolist() for name in ARITHMETIC[case.op]), strict=True))
    if len(answers) > _MOST_REMEMBERED:
        answers.clear()
    if new := sorted(set(rows) - answers.keys()):
        answers |= _answer(case, new)
    return np.array([answers[row] for row in rows], storage(case.dst))


@lru_cache(maxsize=4)
def remembered(case: Case) -> dict[Row, int]:
    """The case's answers so far. It is declined here, if even two plain rows do not fold."""
    middle, count = 1 << width(case.src) - 2, len(ARITHMETIC[case.op])
    probes = [(middle + 1, middle, middle)[:count], (middle + 2, middle + 1, middle)[:count]]
    _require_folded(toolchain.optimize(folding_module(case, probes), PASSES))
    return {}


def folding_module(case: Case, rows: Sequence[Row]) -> str:
    """A function @rows, which is the case's kernel on constants."""
    _, *body = convert_function(case, Shape((len(rows),))).splitlines()
    columns = dict(zip(ARITHMETIC[case.op], zip(*rows, strict=True), strict=True))
    sizes = {"lanes": len(rows), "source_bits": width(case.src), "bits": width(case.dst)}
    return render("mlir/fold_arithmetic.mlir", columns=columns, body=body, **sizes)


def _answer(case: Case, rows: list[Row]) -> dict[Row, int]:
    # A result that the format cannot hold, such as a negative one in E8M0, may abort the folder.
    columns = np.array(rows, storage(case.src)).T
    specified = is_specified(case, **dict(zip(ARITHMETIC[case.op], columns, strict=True)))
    answers = dict.fromkeys(rows, 0)
    if wanted := [row for row, is_wanted in zip(rows, specified, strict=True) if is_wanted]:
        folded = toolchain.run_passes(folding_module(case, wanted), PASSES)
        _require_folded(folded)
        answers |= zip(wanted, lanes_of(folded, case.dst, len(wanted)), strict=True)
    return answers


def _require_folded(module: str) -> None:
    if left := _LEFT.search(module):
        raise NotImplementedError(f"MLIR does not fold {left[1]} of these vectors")
