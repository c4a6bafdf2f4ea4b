"""Wrong answers as lit tests, around the modules and passes that the runners themselves use."""

import shlex
from math import isnan, nan
from typing import Any

import numpy as np

import fpconform
from fpconform import kernels
from fpconform_runners.common.cases import INTEGER_CASTS, Case
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import fold, iree
from fpconform_runners.mlir.arith import convert_function, operand_bits, storage, width
from fpconform_runners.mlir.cpu import FOLD_ROUTE, Lowering, lowerings
from fpconform_runners.mlir.toolchain import APFLOAT_LIBRARY

# What `mlir-expand` ran in fpconform 0.1, whose reports do not say.
_LLVM_22_EXPAND = "'-arith-expand=include-bf16=true include-f4e2m1=true include-f8e8m0=true'"


def for_passes(case: Case, wrong: Any, default: str = _LLVM_22_EXPAND) -> tuple[str, str]:
    if wrong.route == FOLD_ROUTE:
        return for_fold(case, wrong)
    routes = lowerings(kernels.pipeline(wrong.options.get("pipeline", default)))
    if wrong.route not in routes:
        raise NotImplementedError(f"the backend has no route {wrong.route}")
    return _execute(routes[wrong.route], case, wrong)


def for_apfloat(case: Case, wrong: Any) -> tuple[str, str]:
    return for_passes(case, wrong, "apfloat")


def for_fold(case: Case, wrong: Any) -> tuple[str, str]:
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
        expected=_signed(wrong.allowed[0], stored["out"]) if wrong.allowed else None,
    )


def _execute(lowering: Lowering, case: Case, wrong: Any) -> tuple[str, str]:
    (lanes,) = lowering.shape.lanes or (0,)
    tool = [wrong.options["tool"], kernels.PORTABLE] if "tool" in wrong.options else ["mlir-opt"]
    conversion = kernels.for_lit([*tool, *lowering.pipeline.conversion])
    return "mlir", render(
        "mlir/reproducers/execute.mlir",
        convert=convert_function(case, lowering.shape),
        conversion=conversion,
        to_llvm=shlex.join(lowering.pipeline.to_llvm),
        libraries=("mlir_c_runner_utils", *([APFLOAT_LIBRARY] if "apfloat" in conversion else [])),
        lanes=lanes,
        operand_bits=operand_bits(case),
        bits=width(case.dst),
        wrong=wrong,
    )


def _value(source: str, code: int) -> float:
    x = np.array([code], storage(source))
    if source not in fold.WIDE:
        source, x = "f64", fpconform.expected("extf", source, "f64", x).bits
    return fold.wide_values(source, x)[0]


def _signed(code: int, bits: int) -> int:
    """The code as MLIR and IREE print an integer."""
    return code - (1 << bits) if code >> (bits - 1) else code
