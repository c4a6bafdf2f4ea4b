"""Wrong answers of MLIR's folder and of IREE, as lit tests."""

import shlex
from math import isnan, nan
from typing import Any

import numpy as np

import fpconform
from fpconform_runners.common.cases import INTEGER_CASTS, Case
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import fold, fold_arithmetic, iree
from fpconform_runners.mlir.arith import ARITHMETIC, operand_bits, storage, width


def for_fold(case: Case, wrong: Any) -> tuple[str, str]:
    if case.op in ARITHMETIC:
        return _for_folded_arithmetic(case, wrong)
    fold.require_constant(case)
    (code,) = wrong.operands["x"]
    integer_cast = case.op if case.op in INTEGER_CASTS else ""
    value = nan if integer_cast else _value(case.src, code)  # A NaN has no literal either.
    bits = width(case.dst)
    return "mlir", render(
        "mlir/reproducers/fold.mlir",
        passes=shlex.join(fold.PASSES),
        folded=fold.folding_module(case.src, case.dst, [code], integer_cast),
        parsed=None if isnan(value) else fold.literal_module(case.dst, [value]),
        bits=bits,
        got=_signed(wrong.got, bits),
        expected=_signed(wrong.allowed[0], bits) if wrong.allowed else None,
    )


def _for_folded_arithmetic(case: Case, wrong: Any) -> tuple[str, str]:
    row, bits = tuple(code for (code,) in wrong.operands.values()), width(case.dst)
    return "mlir", render(
        "mlir/reproducers/fold_arithmetic.mlir",
        passes=shlex.join(fold.PASSES),
        folded=fold_arithmetic.folding_function(Case.of(case), [row]),
        got=_signed(wrong.got, bits),
    )


def for_iree(case: Case, wrong: Any) -> tuple[str, str]:
    module = iree.module(case)
    arrays = {**operand_bits(case), "out": width(case.dst)}
    stored = {name: max(bits, 8) for name, bits in arrays.items()}
    return "mlir", render(
        "mlir/reproducers/iree.mlir",
        module=module,
        flags=iree.FLAGS,
        rows=wrong.rows,
        stored=stored,
        inputs={name: _signed(code, stored[name]) for name, (code,) in wrong.operands.items()},
        got=_signed(wrong.got, stored["out"]),
        allowed=[] if wrong.nans else [_signed(code, stored["out"]) for code in wrong.allowed],
    )


def _value(source: str, code: int) -> float:
    x = np.array([code], storage(source))
    if source not in fold.WIDE:
        source, x = "f64", fpconform.expected("extf", source, "f64", x).bits
    return fold.wide_values(source, x)[0]


def _signed(code: int, bits: int) -> int:
    """The code as MLIR and IREE print an integer."""
    return code - (1 << bits) if code >> (bits - 1) else code
