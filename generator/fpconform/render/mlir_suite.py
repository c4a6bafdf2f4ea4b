"""The MLIR form: lit tests that execute each conversion, and tests that constant-fold it."""

from collections.abc import Sequence
from typing import Any

from fpconform.model.answers import Match
from fpconform.model.elementwise import Elementwise
from fpconform.model.profiles import MLIR
from fpconform.render.forms import Files, Form, Options, Rendered
from fpconform.render.jinja import render
from fpconform.render.mlir_columns import pack_columns
from fpconform.render.mlir_fold import exact_vectors
from fpconform.render.mlir_kernel import build_kernel, inexpressible
from fpconform.render.mlir_pipelines import EXPAND_OPTIONS, TO_LLVM, find_pipeline
from fpconform.vectors.selection import Selected, Selection
from fpconform.vectors.table import Table

_SUPPORT = ("lit.cfg.py", "fpconform_llvm.py", "fpconform_format.py")
_MOST_FAULTS_SHOWN = 32


class MlirSuite(Form):
    entry_points = ("mlir/lit.cfg.py",)

    def cases(self, selection: Selection) -> list[Selected]:
        selected = selection.cases([MLIR])
        return [each for each in selected if isinstance(each.case.operation, Elementwise)]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)

    def render_case(self, table: Table, options: Options) -> Rendered:
        case = table.case
        execute, fold = f"mlir/execute/{case.id}.mlir", f"mlir/fold/{case.id}.mlir"
        header = {"case": case, "command": options.command}
        reason = inexpressible(case)
        if not reason and not table.checked:
            reason = f"the {case.profile.name} profile specifies no result for these inputs"
        if reason:
            return Rendered({execute: render("mlir/unsupported.mlir", **header, reason=reason)})

        kernel = build_kernel(case)
        files = {
            execute: render(
                "mlir/execute.mlir",
                **header,
                kernel=kernel,
                table=table,
                columns=pack_columns(table),
                pipeline=find_pipeline(options.pipeline),
                to_llvm=TO_LLVM,
                most_shown=_MOST_FAULTS_SHOWN,
                Match=Match,
            )
        }
        if not kernel.scale and (vectors := exact_vectors(table)):
            files[fold] = render("mlir/fold.mlir", **header, kernel=kernel, vectors=vectors)
        return Rendered(files)

    def render_suite(self, summaries: Sequence[Any], options: Options) -> Files:
        context = {"command": options.command, "expand_options": EXPAND_OPTIONS}
        return {f"mlir/{name}": render(f"mlir/{name}", **context) for name in _SUPPORT}
