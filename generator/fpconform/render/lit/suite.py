"""The MLIR form: lit tests that execute each conversion, fold it, or compile it for AMD GPUs."""

from collections.abc import Sequence
from importlib.resources import files as package_files
from pathlib import Path

from fpconform.base.templates import render
from fpconform.baseline import Key
from fpconform.catalog.selection import Selected, Selection
from fpconform.catalog.suites import built_in_suites
from fpconform.families.amd.lit.arith import arith_pieces, chip_cases
from fpconform.families.amd.lit.files import render_files
from fpconform.families.amd.lit.packed import packed_pieces
from fpconform.families.amd.packed import Packed
from fpconform.harness.answers import Match
from fpconform.mlir.arith import build_kernel, inexpressible
from fpconform.mlir.pipelines import EXPAND_OPTIONS, PIPELINES, TO_LLVM, find_pipeline
from fpconform.model.cases import Case
from fpconform.model.elementwise import Elementwise
from fpconform.model.profiles.profile import MLIR
from fpconform.render.forms import Files, Form, Options, Rendered
from fpconform.render.lit.columns import pack_columns
from fpconform.render.lit.fold import exact_vectors
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_SUPPORT = ("lit.cfg.py", "fpconform_llvm.py", "fpconform_format.py")
_MOST_FAULTS_SHOWN = 32


class MlirSuite(Form):
    entry_points = ("mlir/lit.cfg.py",)

    def cases(self, selection: Selection) -> list[Selected]:
        selected = [
            each
            for each in selection.cases([MLIR])
            if isinstance(each.case.operation, Elementwise | Packed)
        ]
        cases = [each.case for each in selected]
        if not _includes_amd_lowering(selection, cases):
            return selected
        named = {case.id for case in cases}
        lowered = [twin for case in cases if case.profile == MLIR for twin in chip_cases(case)]
        # Their tests hold no vectors, so the smallest table will do.
        return selected + [
            Selected(each, Coverage.SMOKE) for each in lowered if each.id not in named
        ]

    def baselines(self, pipeline: str) -> list[Path]:
        chosen = find_pipeline(pipeline)
        names = ["lit", *(name for name, each in PIPELINES.items() if each == chosen)]
        folder = Path(str(package_files("fpconform_runners") / "baselines"))
        return [folder / f"mlir-{name}.toml" for name in names]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)

    def render_case(self, table: Table, options: Options) -> Rendered:
        case = table.case
        if case.profile.chip:  # The CPU does not owe a chip's answers.
            return Rendered({}, summary=case)
        execute, fold = f"mlir/execute/{case.id}.mlir", f"mlir/fold/{case.id}.mlir"
        header = {"case": case, "command": options.command}
        reason = inexpressible(case)
        if not reason and not table.checked:
            reason = f"the {case.profile.name} profile specifies no result for these inputs"
        if reason:
            return Rendered({execute: render("mlir/unsupported.mlir", **header, reason=reason)})

        kernel = build_kernel(case)
        known, known_folded = (
            options.baseline.get(Key(case.id, route, table.coverage.value))
            for route in ("main", "fold")
        )
        files = {
            execute: render(
                "mlir/execute.mlir",
                **header,
                kernel=kernel,
                known=known,
                table=table,
                columns=pack_columns(table),
                pipeline=find_pipeline(options.pipeline),
                to_llvm=TO_LLVM,
                most_shown=_MOST_FAULTS_SHOWN,
                Match=Match,
            )
        }
        if not kernel.scale and (vectors := exact_vectors(table, known_folded)):
            # An entry may be all about values that no folding test has.
            applies = known_folded and (known_folded.error or any(each.right for each in vectors))
            files[fold] = render(
                "mlir/fold.mlir",
                **header,
                kernel=kernel,
                known=known_folded if applies else None,
                vectors=vectors,
            )
        return Rendered(files)

    def render_suite(self, summaries: Sequence[Case | None], options: Options) -> Files:
        if not summaries:
            return {}
        pieces = [
            piece
            for case in filter(None, summaries)
            for piece in (packed_pieces if isinstance(case.operation, Packed) else arith_pieces)(
                case
            )
        ]
        context = {
            "command": options.command,
            "expand_options": EXPAND_OPTIONS,
            "amd": bool(pieces),
        }
        support = {f"mlir/{name}": render(f"mlir/{name}", **context) for name in _SUPPORT}
        return {**support, **render_files(pieces, options)}


def _includes_amd_lowering(selection: Selection, cases: Sequence[Case]) -> bool:
    """Whether arith cases bring their tests for AMD chips. A few hand-picked ones do not."""
    if selection.profile:
        return False
    own_suite = any(name.lower() not in built_in_suites() for name in selection.suite)
    hand_picked = own_suite or bool(selection.src or selection.dst)
    return not hand_picked or any(isinstance(case.operation, Packed) for case in cases)
