"""The upstream form: files that run under llvm-project's own lit configuration, at their paths."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from fpconform.base.templates import Files
from fpconform.catalog.registry import family_of
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError
from fpconform.mlir.lit_files import Piece, render_pieces
from fpconform.mlir.llvm_ir import Call, lacks_intrinsic
from fpconform.mlir.pipelines import EXPAND_OPTIONS, TO_LLVM, LitPipeline, find_pipeline, for_lit
from fpconform.model.cases import Case
from fpconform.model.formats import BF16, F4E2M1FN, F8E8M0FNU, F64
from fpconform.model.profiles.libraries import LLVM, LLVM_SAT
from fpconform.model.profiles.profile import MLIR
from fpconform.render.forms import Form, Options, Rendered
from fpconform.render.lit.cases import arith_of, by_family, family_tests, is_hand_picked, lit_cases
from fpconform.render.upstream.values import chosen_values
from fpconform.vectors.table import Table

_EXECUTED = "mlir/test/Integration/Dialect/Arith/CPU"
_LOWERED = "mlir/test/Dialect/Arith"
_INTRINSICS = "llvm/test/ExecutionEngine"
_OPTION_NAMES = {F4E2M1FN: "f4e2m1", F8E8M0FNU: "f8e8m0"}


class UpstreamTests(Form):
    def cases(self, selection: Selection) -> list[Selected]:
        selected = lit_cases(selection)
        if not (selection.profile or is_hand_picked(selection)):
            selected += [
                each._replace(case=replace(each.case, profile=profile))
                for each in selected
                if each.case.profile == MLIR
                for profile in (LLVM, LLVM_SAT)
            ]
        return [each for each in selected if _has_test(each.case)]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)
        for_lit([options.tool])

    def render_case(self, table: Table, options: Options) -> Rendered:
        return Rendered({}, table.case)

    def render_suite(self, summaries: Sequence[Case], options: Options) -> Files:
        generic = [case for case in summaries if not family_tests(case)]
        pieces = [
            *_mlir_pieces([case for case in generic if not _is_llvm_ir(case)], options),
            *(_llvm_piece(case) for case in generic if _is_llvm_ir(case)),
        ]
        for tests, cases in by_family(summaries).items():
            pieces += tests.upstream(cases)
        files = render_pieces(pieces, options.command, upstream=True)
        if not files:
            raise InputError("the selection has no upstream test; choose another --op or --emit")
        return {f"upstream/{path}": content for path, content in files.items()}


def _is_llvm_ir(case: Case) -> bool:
    return case.profile.settings.get("language") == LLVM.settings["language"]


def _has_test(case: Case) -> bool:
    if family_tests(case):
        return True
    if not family_of(case).kernel:
        return False
    reason = lacks_intrinsic(case) if _is_llvm_ir(case) else arith_of(case).inexpressible(case)
    return not reason and bool(chosen_values(case))


def _mlir_pieces(cases: Sequence[Case], options: Options) -> Iterator[Piece]:
    pipeline = find_pipeline(options.pipeline)
    prefix = pipeline.name or "narrow-float"
    settings = {
        "tool": for_lit([PurePath(options.tool).name]) if options.tool else "mlir-opt",
        "passes": partial(_passes, pipeline),
        "libraries": pipeline.libraries,
        "to_llvm": TO_LLVM,
        "build_kernel": lambda case: arith_of(case).build(case),
        "chosen_values": chosen_values,
    }
    for case in cases:
        name, variant = _function_name(case), "-".join(_variant(case))
        path = f"{_EXECUTED}/test-{prefix}-{case.operation.name}-{variant}"
        yield Piece(path, "upstream/execute.mlir", settings, name, case)
        path = f"{_LOWERED}/{prefix}-lowers-{variant}"
        yield Piece(path, "upstream/lowered.mlir", settings, name, case)


def _llvm_piece(case: Case) -> Piece:
    if case.conversion.widens:  # It takes no saturation, so it is the same under each profile.
        words = ["from", case.source.name]
    else:
        words = ["to", *(word for word in _variant(case, LLVM.name) if word != F64.name)]
    path = f"{_INTRINSICS}/convert-{'-'.join(words)}"
    settings = {"Call": Call, "chosen_values": chosen_values}
    return Piece(path, "upstream/execute.ll", settings, _function_name(case), case)


def _function_name(case: Case) -> str:
    names = case.names
    return "_".join(filter(None, (names.op, names.src, "to", names.dst, names.scale_format)))


def _variant(case: Case, default_profile: str = MLIR.name) -> list[str]:
    """What a pass may support or lack as a whole. f64 is apart since MLIR's fail on it."""
    optional = {
        "integers": not (case.source.is_float and case.target.is_float),
        F64.name: F64 in (case.source, case.target),
        case.rounding.value: case.rounding is not case.operation.roundings[0],
        case.profile.name: case.profile.name != default_profile,
    }
    return [case.narrow_side.name, *(word for word, wanted in optional.items() if wanted)]


def _passes(pipeline: LitPipeline, cases: Collection[Case]) -> str:
    """Upstream has no substitution for arith-expand's options, so a test names those it needs."""
    if not pipeline.name:
        return for_lit(pipeline.arguments)
    formats = [kind for case in cases for kind in (case.source, case.target)]
    formats += [F8E8M0FNU for case in cases if case.conversion.is_scaled]
    expanded = [kind for kind in dict.fromkeys(formats) if kind.is_narrow or kind == BF16]
    names = sorted(_OPTION_NAMES.get(kind, kind.name.lower()) for kind in expanded)
    options = shlex.quote(" ".join(f"include-{name}=true" for name in names))
    return " ".join(pipeline.arguments).replace(EXPAND_OPTIONS, options)
