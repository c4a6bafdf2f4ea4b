"""MLIR's `-canonicalize` on arithmetic.

The rows that differ only in `x` make one vector. Its other operands are then splats, to which the
folder applies the same identities as to scalars, such as x - 0 = x.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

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
    """The case's answers so far. The first call declines it if two plain rows do not fold."""
    middle = 1 << (width(case.src) - 2)
    count = len(ARITHMETIC[case.op])
    probes = [(x, middle + 1, middle)[:count] for x in (middle + 2, middle + 3)]
    _require_folded(toolchain.optimize(folding_function(case, probes), PASSES))
    return {}


def folding_function(case: Case, rows: Sequence[Row], number: int = 0) -> str:
    """@rowsN, which is the case's kernel on constants."""
    _, *body = convert_function(case, Shape((len(rows),))).splitlines()
    columns = dict(zip(ARITHMETIC[case.op], zip(*rows, strict=True), strict=True))
    sizes = {"lanes": len(rows), "source_bits": width(case.src), "bits": width(case.dst)}
    return render("mlir/fold_arithmetic.mlir", columns=columns, body=body, number=number, **sizes)


def _answer(case: Case, rows: list[Row]) -> dict[Row, int]:
    # A result that the format cannot hold, such as a negative one in E8M0, may abort the folder.
    columns = np.array(rows, storage(case.src)).T
    specified = is_specified(case, **dict(zip(ARITHMETIC[case.op], columns, strict=True)))
    answers = dict.fromkeys(rows, 0)
    vectors: dict[Row, list[Row]] = defaultdict(list)
    for row in compress(rows, specified):
        vectors[row[1:]].append(row)
    functions = [folding_function(case, own, place) for place, own in enumerate(vectors.values())]
    folded = toolchain.run_passes("".join(functions), PASSES)
    _require_folded(folded)
    for own, function in zip(vectors.values(), folded.split("func.func")[1:], strict=True):
        answers |= zip(own, lanes_of(function, case.dst, len(own)), strict=True)
    return answers


def _require_folded(module: str) -> None:
    if left := _LEFT.search(module):
        raise NotImplementedError(f"MLIR does not fold {left[1]} of these vectors")
