"""Wrong answers as lit tests, around the modules and passes that the runners themselves use."""

import shlex
from functools import cache
from math import isnan
from typing import Any

import numpy as np

import fpconform
from fpconform.kernels import Llvm, MissingToolError
from fpconform_runners.common.cases import Case, full_case
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import fold, iree
from fpconform_runners.mlir.arith import convert_function, operand_formats, storage, width
from fpconform_runners.mlir.cpu import FOLD_ROUTE, Lowering, apfloat_lowering, expand_lowerings

_LLVM_22_EXPAND_OPTIONS = "include-bf16=true include-f4e2m1=true include-f8e8m0=true"


def for_expand(case: Any, wrong: Any) -> tuple[str, str]:
    if wrong.route == FOLD_ROUTE:
        return for_fold(case, wrong)
    lowerings = expand_lowerings(_expand_options())
    if wrong.route not in lowerings:
        raise NotImplementedError(f"mlir-expand has no route {wrong.route}")
    return _execute(lowerings[wrong.route], full_case(case), wrong)


def for_apfloat(case: Any, wrong: Any) -> tuple[str, str]:
    if wrong.route == FOLD_ROUTE:
        return for_fold(case, wrong)
    return _execute(apfloat_lowering(), full_case(case), wrong)


def for_fold(case: Any, wrong: Any) -> tuple[str, str]:
    fold.require_constant(full_case(case))
    (code,) = wrong.operands["x"]
    value = _value(case.src, code)
    bits = width(case.dst)
    return "mlir", render(
        "mlir/reproducers/fold.mlir",
        passes=shlex.join(fold.PASSES),
        folded=fold.folding_module(case.src, case.dst, [code]),
        parsed=None if isnan(value) else fold.literal_module(case.dst, [value]),
        bits=bits,
        got=_signed(wrong.got, bits),
        expected=_signed(wrong.allowed[0], bits) if wrong.allowed else None,
    )


def for_iree(case: Any, wrong: Any) -> tuple[str, str]:
    full = full_case(case)
    module = iree.module(full)
    stored = {name: each.stored for name, each in iree.array_widths(full).items()}
    return "mlir", render(
        "mlir/reproducers/iree.mlir",
        module=module,
        flags=iree.FLAGS,
        rows=wrong.rows,
        stored=stored,
        inputs={name: _signed(code, stored[name]) for name, (code,) in wrong.operands.items()},
        got=_signed(wrong.got, stored["out"]),
        expected=_signed(wrong.allowed[0], stored["out"]) if wrong.allowed else None,
    )


def _execute(lowering: Lowering, case: Case, wrong: Any) -> tuple[str, str]:
    (lanes,) = lowering.shape.lanes or (0,)
    return "mlir", render(
        "mlir/reproducers/execute.mlir",
        convert=convert_function(case, lowering.shape),
        conversion=shlex.join(lowering.pipeline.conversion),
        to_llvm=shlex.join(lowering.pipeline.to_llvm),
        libraries=("mlir_c_runner_utils", *lowering.libraries),
        lanes=lanes,
        operand_bits={name: width(each) for name, each in operand_formats(case).items()},
        bits=width(case.dst),
        wrong=wrong,
    )


@cache
def _expand_options() -> str:
    try:
        return Llvm.find().expand_options()
    except MissingToolError:
        return _LLVM_22_EXPAND_OPTIONS  # A report may be read on a machine without LLVM.


def _value(source: str, code: int) -> float:
    x = np.array([code], storage(source))
    if source not in fold.WIDE:
        source, x = "f64", fpconform.expected("extf", source, "f64", x).bits
    return fold.wide_values(source, x)[0]


def _signed(code: int, bits: int) -> int:
    """The code as MLIR and IREE print an integer."""
    return code - (1 << bits) if code >> (bits - 1) else code
