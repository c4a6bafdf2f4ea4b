"""The upstream tests that run on the CPU: the arith dialect's and LLVM IR's."""

import re
import shlex
from collections.abc import Collection
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from fpconform.catalog.registry import family_of
from fpconform.mlir.arith import is_cast, operand_formats
from fpconform.mlir.lit_files import Piece
from fpconform.mlir.llvm_ir import Call, lacks_intrinsic
from fpconform.mlir.loop import Shape, arith_function
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.mlir.pipelines import EXPAND_OPTIONS, TO_LLVM, LitPipeline, find_pipeline, for_lit
from fpconform.model.cases import Case
from fpconform.model.formats import BF16, F4E2M1FN, F8E4M3FN, F8E5M2, F8E8M0FNU, F64
from fpconform.model.profiles.libraries import LLVM, LLVM_SAT
from fpconform.model.profiles.profile import MLIR
from fpconform.render.forms import Options
from fpconform.render.lit.cases import arith_of, family_tests
from fpconform.render.upstream.values import Value, chosen_values, ending_distinctly

_EXECUTED = "mlir/test/Integration/Dialect/Arith/CPU"
_LOWERED = "mlir/test/Dialect/Arith"
_INTRINSICS = "llvm/test/ExecutionEngine/convert-arbitrary-fp"
_OPTION_NAMES = {F4E2M1FN: "f4e2m1", F8E8M0FNU: "f8e8m0"}
_EXPANDED_ON_TRUNK = (F4E2M1FN, F8E4M3FN, F8E5M2, F8E8M0FNU)
_MOST_PASSES_IN_A_LINE = 3
_EVERY_X86, _AVX2 = "x86-64", "x86-64-v3"


class Executed(NamedTuple):
    """The subject of a function that converts some values, and prints the results."""

    case: Case
    values: list[Value]

    def only(self, values: list[Value]) -> "Executed":
        return Executed(self.case, ending_distinctly(values))


def is_llvm_ir(case: Case) -> bool:
    return case.profile.settings.get("language") == LLVM.settings["language"]


def inexpressible(case: Case, pipeline: LitPipeline) -> str | None:
    """Why the case has no test, if it has none. The user's own passes may implement anything."""
    if not family_of(case).kernel:
        return "only conversions and arithmetic have upstream tests"
    if is_llvm_ir(case):
        if not is_cast(case):
            return "LLVM's intrinsics only convert"
        if case.profile not in (LLVM, LLVM_SAT):
            return f"LLVM's intrinsics follow only the profiles {LLVM.name} and {LLVM_SAT.name}"
        reason = lacks_intrinsic(case)
    else:
        reason = arith_of(case).inexpressible(case)
        if not reason and pipeline.name:
            reason = _beyond_mlir(case, pipeline)
    return reason or _lacks_values(case)


def _lacks_values(case: Case) -> str | None:
    return None if chosen_values(case) else "the profile specifies no result"


def _beyond_mlir(case: Case, pipeline: LitPipeline) -> str | None:
    if not (pipeline.for_casts if is_cast(case) else pipeline.for_arithmetic):
        return f"the pipeline {pipeline.name} is not for {_topic(case) or 'conversions'}"
    if case.profile != MLIR:
        return f"MLIR's passes follow only the profile {MLIR.name}; give --pipeline your own"
    if case.rounding is not case.operation.roundings[0]:
        return "MLIR's passes implement no rounding mode; give --pipeline your own"
    return None


def conversion_pieces(case: Case, pipeline: LitPipeline, tool: str = "") -> list[Piece]:
    """The case's pieces. The first shows whether the compiler implements the case."""
    if is_llvm_ir(case):
        return [_llvm_piece(case, case.narrow_side.name, _EVERY_X86)]
    settings, variant = _mlir_settings(case, pipeline, tool), _variant(case)
    prefix = "-".join(filter(None, [pipeline.name or "narrow-float", _topic(case)]))
    lowered = "-".join([f"{_LOWERED}/{prefix}-lowers", *variant])
    executed = "-".join([f"{_EXECUTED}/test-{prefix}", *(variant or [case.narrow_side.name])])
    name = _function_name(case)
    return [
        Piece(lowered, "upstream/lowered.mlir", settings, name, case),
        Piece(executed, "upstream/execute.mlir", settings, name, _executed(case)),
    ]


def lacks_kernel_test(case: Case, kernel: OwnKernel) -> str | None:
    if family_tests(case) or is_llvm_ir(case):
        return "a kernel stands in only for the arith dialect on the CPU"
    return kernel.lacks(case) or _lacks_values(case)


def kernel_piece(case: Case, options: Options) -> Piece:
    """Each case has a file, since the names in the user's text are the same for all."""
    assert options.kernel
    function, name = options.kernel.for_case(case), _function_name(case)
    own = {"own": function, "operands": operand_formats(case), "to_llvm": function.to_llvm}
    settings = _mlir_settings(case, find_pipeline(options.pipeline), options.tool) | own
    words = ["test", PurePath(options.kernel_name).stem, name]
    words += [case.profile.name] if case.profile != MLIR else []
    stem = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(words))
    return Piece(f"{_EXECUTED}/{stem}", "upstream/execute.mlir", settings, name, _executed(case))


def _mlir_settings(case: Case, pipeline: LitPipeline, tool: str) -> dict[str, Any]:
    return {
        "tool": for_lit([PurePath(tool).name]) if tool else "mlir-opt",
        "passes": partial(_passes, pipeline),
        "libraries": pipeline.libraries,
        "to_llvm": TO_LLVM,
        "cpu": _EVERY_X86,
        "build_kernel": lambda case: arith_of(case).build(case),
        "of_casts": is_cast(case),
        "own": None,
    }


def avx2_pieces(case: Case) -> list[Piece]:
    """The case's pieces for AVX2. Only known faults may be written, as lit cannot test for AVX2.

    A host without it then stops at an illegal instruction, and the test fails as expected.
    """
    return [_llvm_piece(case, _AVX2, _AVX2)] if is_llvm_ir(case) else []


def _llvm_piece(case: Case, stem: str, cpu: str) -> Piece:
    settings = {"Call": Call, "cpu": cpu, "needs_avx2": cpu == _AVX2}
    path, name = f"{_INTRINSICS}-{stem}", _function_name(case)
    return Piece(path, "upstream/execute.ll", settings, name, _executed(case))


def _executed(case: Case) -> Executed:
    return Executed(case, ending_distinctly(chosen_values(case)))


def _function_name(case: Case) -> str:
    names = case.names
    words = [names.op, names.src, "to", names.dst, names.scale_format]
    if not is_cast(case):
        words = [names.op, arith_of(case).build(case).steps[0].predicate, names.src]
    if case.rounding is not case.operation.roundings[0]:
        words.append(case.rounding.value)
    if case.profile == LLVM_SAT and not case.conversion.widens:
        words.append("saturating")
    return re.sub(r"\W", "_", "_".join(filter(None, words)))


def _topic(case: Case) -> str:
    return "" if is_cast(case) else "arithmetic"


def _variant(case: Case) -> list[str]:
    """What a pass may support or lack as a whole."""
    optional = {
        "integers": is_cast(case) and not (case.source.is_float and case.target.is_float),
        F64.name: F64 in (case.source, case.target),
        case.rounding.value: case.rounding is not case.operation.roundings[0],
        case.profile.name: case.profile != MLIR,
    }
    return [word for word, wanted in optional.items() if wanted]


def _passes(pipeline: LitPipeline, cases: Collection[Case]) -> str:
    """Upstream has no substitution for arith-expand's options, so a test names those it needs."""
    if not pipeline.name:
        return for_lit(pipeline.arguments)
    formats = [kind for case in cases for kind in (case.source, case.target)]
    formats += [F8E8M0FNU for case in cases if "scale" in case.layout.operands]
    expanded = [kind for kind in dict.fromkeys(formats) if kind.is_narrow or kind == BF16]
    if "mlir_apfloat_wrappers" in pipeline.libraries:  # APFloat takes the others.
        expanded = [kind for kind in expanded if kind in _EXPANDED_ON_TRUNK]
    names = sorted(_OPTION_NAMES.get(kind, kind.name.lower()) for kind in expanded)
    options = shlex.quote(" ".join(f"include-{name}=true" for name in names))
    kernels = "".join(arith_function(arith_of(case), case, Shape()) for case in cases)
    passes = list(map(shlex.quote, pipeline.for_kernel(kernels).arguments))
    between = " " if len(passes) <= _MOST_PASSES_IN_A_LINE else " \\\n// RUN:     "
    text = between.join(passes)
    return text.replace(f"={EXPAND_OPTIONS}", f"={options}" if names else "")
