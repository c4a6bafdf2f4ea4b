"""A pipeline's wrong answers and errors as lit tests, around the modules that the runners use."""

from math import prod
from typing import Any

from fpconform import kernels
from fpconform.kernels import CPU_SHAPES, for_lit, split_route
from fpconform_runners.common.cases import Case
from fpconform_runners.common.templates import render
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir.arith import decoy, operand_bits, scale_type, width, without_loop
from fpconform_runners.mlir.cpu import FOLD_ROUTE, Lowering
from fpconform_runners.mlir.reproducers import for_fold
from fpconform_runners.mlir.toolchain import APFLOAT_LIBRARY

# What `mlir-expand` ran in fpconform 0.1, whose reports do not say.
_LLVM_22_EXPAND = "'-arith-expand=include-bf16=true include-f4e2m1=true include-f8e8m0=true'"


def for_answer(case: Case, wrong: Any, default: str = _LLVM_22_EXPAND) -> tuple[str, str, bool]:
    if wrong.route == FOLD_ROUTE:
        return *for_fold(case, wrong), False
    lowering = _lowering(wrong, default)
    module, shape, to_llvm = lowering.source(Case.of(case))
    conversion = _conversion(lowering, wrong)
    formats = dict.fromkeys(wrong.operands, case.src) | {"scale": scale_type(case)}
    libraries = ["mlir_c_runner_utils"]
    if "apfloat" in conversion:
        libraries.append(APFLOAT_LIBRARY)
    text = render(
        "mlir/reproducers/execute.mlir",
        convert=without_loop(module),
        conversion=conversion,
        to_llvm=for_lit(to_llvm),
        target=for_lit(lowering.build.target),
        libraries=libraries,
        dimensions=shape.lanes,
        lanes=prod(shape.lanes) if shape.lanes else 0,
        operand_bits=operand_bits(case),
        decoys={name: decoy(formats[name], code) for name, (code,) in wrong.operands.items()},
        bits=width(case.dst),
        wrong=wrong,
    )
    return "mlir", text, bool(shape.lanes)


def for_apfloat(case: Case, wrong: Any) -> tuple[str, str, bool]:
    return for_answer(case, wrong, "apfloat")


def for_error(case: Case, failure: Any) -> tuple[str, str]:
    lowering = _lowering(failure, "apfloat")
    module, _, to_llvm = lowering.source(Case.of(case))
    return error_test(module, _conversion(lowering, failure), to_llvm, lowering.build, failure.tool)


def error_test(
    module: str, conversion: str, to_llvm: tuple[str, ...], build: Build, tool: str
) -> tuple[str, str]:
    """A test that runs the tools up to `tool`. Only opt and llc get the kernel's loop."""
    stages = [f"{conversion} %s", f"mlir-opt {for_lit(to_llvm)}"]
    if tool in ("mlir-translate", "opt", "llc"):
        stages.append("mlir-translate -mlir-to-llvmir")
    if tool in ("opt", "llc"):
        if build.fast:
            stages.append("opt -O2")
        stages.append(f"llc {for_lit(build.for_llc)}")
    else:
        module = without_loop(module)
    return "mlir", "// RUN: " + " \\\n// RUN: | ".join(stages) + f" -o /dev/null\n\n{module}"


def _lowering(wrong: Any, default: str) -> Lowering:
    if split_route(wrong.route)[0] not in CPU_SHAPES:
        raise NotImplementedError(f"the backend has no route {wrong.route} on the CPU")
    pipeline = kernels.pipeline(wrong.options.get("pipeline", default))
    main = Lowering(pipeline, build=Build(fast=True), kernel=wrong.options.get("kernel", ""))
    return main.on_route(wrong.route)


def _conversion(lowering: Lowering, wrong: Any) -> str:
    tool = [wrong.options["tool"], kernels.PORTABLE] if "tool" in wrong.options else ["mlir-opt"]
    return for_lit([*tool, *lowering.pipeline.conversion])
