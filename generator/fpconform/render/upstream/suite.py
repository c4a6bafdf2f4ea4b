"""The upstream form: files that run under llvm-project's own lit configuration, at their paths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fpconform.base.plurals import counted
from fpconform.base.templates import Files
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError
from fpconform.mlir.arith import is_cast
from fpconform.mlir.lit_files import Piece, render_pieces
from fpconform.mlir.llvm_ir import lacks_intrinsic
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.mlir.pipelines import find_pipeline, for_lit
from fpconform.model.cases import Case
from fpconform.model.profiles.libraries import LLVM, LLVM_SAT
from fpconform.model.profiles.profile import MLIR
from fpconform.render.forms import Form, Options, Rendered
from fpconform.render.lit.cases import by_family, family_tests, is_hand_picked, lit_cases
from fpconform.render.upstream import trunk
from fpconform.render.upstream.conversions import (
    avx2_pieces,
    conversion_pieces,
    inexpressible,
    kernel_piece,
    lacks_kernel_test,
)
from fpconform.render.upstream.values import count_undefined
from fpconform.vectors.table import Table


class UpstreamTests(Form):
    takes_own_baseline = False

    def cases(self, selection: Selection) -> list[Selected]:
        selected = lit_cases(selection)
        if selection.profile or is_hand_picked(selection):
            return selected
        return selected + [
            Selected(replace(case, profile=profile), coverage)
            for case, coverage in selected
            if case.profile == MLIR and is_cast(case) and not lacks_intrinsic(case)
            for profile in (LLVM, LLVM_SAT)
        ]

    def why_left_out(self, case: Case, pipeline: str, kernel: OwnKernel | None) -> str | None:
        if kernel:
            return lacks_kernel_test(case, kernel)
        if family_tests(case):
            return None
        passes = find_pipeline(pipeline)
        return inexpressible(case, passes) or trunk.unimplemented(
            conversion_pieces(case, passes)[0]
        )

    def baselines(self, pipeline: str) -> list[Path]:
        return [trunk.baseline_path()]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)
        for_lit([options.tool])

    def render_case(self, table: Table, options: Options) -> Rendered:
        return Rendered({}, table.case)

    def render_suite(self, summaries: Sequence[Case], options: Options) -> Files:
        pieces = _placed(_pieces(summaries, options), summaries, options)
        files = render_pieces(pieces, options.command, upstream=True)
        if not files:
            raise InputError("the selection has no upstream test; choose another --op or --emit")
        return {f"upstream/{path}": content for path, content in files.items()}

    def notes(self, cases: Sequence[Case], options: Options) -> Iterator[str]:
        pieces = _pieces(cases, options)
        for reason, count in Counter(filter(None, map(trunk.unimplemented, pieces))).items():
            yield f"left out {counted(count, 'function')}: {reason}"
        if undefined := sum(count_undefined(case) for case in cases if not family_tests(case)):
            yield (
                f"left out {counted(undefined, 'input')} whose result LLVM or the profile leaves "
                "undefined, such as Inf or NaN into FP4"
            )
        placed = list(_placed(pieces, cases, options))
        if marked := {piece.path for piece in placed if piece.xfail}:
            yield f"what LLVM's trunk gets wrong is XFAIL, in {counted(len(marked), 'file')}"
        elif failing := {piece.path for piece in placed if _fails(piece)}:
            yield (
                f"{counted(len(failing), 'file')} will fail on LLVM's trunk; "
                "add `--baseline builtin` to set its faults apart as XFAIL"
            )


def _pieces(cases: Sequence[Case], options: Options) -> list[Piece]:
    pipeline = find_pipeline(options.pipeline)
    if options.kernel:
        return [kernel_piece(case, options) for case in cases]
    pieces = [
        piece
        for case in cases
        if not family_tests(case)
        for piece in conversion_pieces(case, pipeline, options.tool)
    ]
    for tests, covered in by_family(cases).items():
        pieces += tests.upstream(covered)
    return pieces


def _placed(pieces: Sequence[Piece], cases: Sequence[Case], options: Options) -> Iterator[Piece]:
    """The pieces to write. With the baseline, their faults move to files of their own."""
    implemented = [piece for piece in pieces if not trunk.unimplemented(piece)]
    avx2 = [piece for case in cases if not family_tests(case) for piece in avx2_pieces(case)]
    if not options.baseline.is_given:
        yield from implemented
        yield from filter(_fails, avx2)
        return
    for piece in implemented:
        for reason, part in trunk.by_fault(piece):
            yield trunk.expected_to_fail(part, reason) if reason else part
    for piece in avx2:
        yield from (trunk.expected_to_fail(part, why) for why, part in trunk.by_fault(piece) if why)


def _fails(piece: Piece) -> bool:
    return any(reason for reason, _ in trunk.by_fault(piece))
