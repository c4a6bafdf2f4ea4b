"""The MLIR form: lit tests that execute each conversion, fold it, or compile it for a chip."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from fpconform.base.templates import Files, render
from fpconform.base.toml_file import SCHEMA
from fpconform.baseline.entries import Key
from fpconform.catalog.registry import FAMILIES
from fpconform.catalog.selection import Selected, Selection
from fpconform.catalog.suites import built_in_suites
from fpconform.families import LitTests
from fpconform.harness.answers import Match
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.mlir import llvm
from fpconform.mlir.arith import build_kernel, inexpressible
from fpconform.mlir.pipelines import EXPAND_OPTIONS, PIPELINES, TO_LLVM, find_pipeline
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import MLIR
from fpconform.render.forms import Form, Options, Rendered
from fpconform.render.lit.columns import pack_columns
from fpconform.render.lit.fold import exact_vectors
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_TEMPLATES = ("lit.cfg.py", "fpconform_format.py")
_MOST_FAULTS_SHOWN = 32


class _Summary(NamedTuple):
    lines: dict[str, int]
    """The length of each of the case's files."""

    lowered: Case | None = None
    """The case, if a family writes its tests."""


def _line_counts(files: Files) -> dict[str, int]:
    return {name.removeprefix("mlir/"): content.count(b"\n") for name, content in files.items()}


class MlirSuite(Form):
    entry_points = ("mlir/lit.cfg.py",)

    def cases(self, selection: Selection) -> list[Selected]:
        selected = [
            each
            for each in selection.cases([MLIR])
            if each.case.operation.is_elementwise or _lit_tests(each.case)
        ]
        cases = [each.case for each in selected]
        named = {case.id for case in cases}
        companions = [each for each in _companions(selection, cases) if each.id not in named]
        # Their tests hold no vectors, so the smallest table will do.
        return selected + [Selected(each, Coverage.SMOKE) for each in companions]

    def baselines(self, pipeline: str) -> list[Path]:
        chosen = find_pipeline(pipeline)
        names = ["lit", *(name for name, each in PIPELINES.items() if each == chosen)]
        registered = entry_points(group="fpconform.baselines")
        return [registered[f"mlir-{name}"].load() for name in names]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)

    def render_case(self, table: Table, options: Options) -> Rendered:
        if _lit_tests(table.case):
            return Rendered({}, _Summary({}, table.case))
        files = self._case_files(table, options)
        return Rendered(files, _Summary(_line_counts(files)))

    def _case_files(self, table: Table, options: Options) -> Files:
        case = table.case
        execute, fold = f"mlir/execute/{case.id}.mlir", f"mlir/fold/{case.id}.mlir"
        header = {"case": case, "command": options.command}
        reason = inexpressible(case)
        if not reason and not table.checked:
            reason = f"the {case.profile.name} profile specifies no result for these inputs"
        if reason:
            return {execute: render("mlir/unsupported.mlir", **header, reason=reason)}

        kernel = build_kernel(case)
        known, known_folded = (
            options.baseline.known.get(Key(case.id, route, table.coverage.value))
            for route in (MAIN_ROUTE, "fold")
        )
        files = {
            execute: render(
                "mlir/execute.mlir",
                **header,
                kernel=kernel,
                known=known,
                supported=options.baseline.supports(case.id, MAIN_ROUTE),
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
                supported=False,
                vectors=vectors,
            )
        return files

    def render_suite(self, summaries: Sequence[_Summary], options: Options) -> Files:
        if not summaries:
            return {}
        covered: dict[LitTests, list[Case]] = {}
        for case in filter(None, (each.lowered for each in summaries)):
            covered.setdefault(_lit_tests(case)[0], []).append(case)
        context = {
            "command": options.command,
            "expand_options": EXPAND_OPTIONS,
            "configs": [tests.config for tests in covered],
        }
        files = {f"mlir/{name}": render(f"mlir/{name}", **context) for name in _TEMPLATES}
        source = Path(llvm.__file__).read_text(encoding="utf-8")
        files["mlir/fpconform_llvm.py"] = render("copy.py", command=options.command, source=source)
        lines = {name: count for each in summaries for name, count in each.lines.items()}
        for tests, cases in covered.items():
            lowering = tests.files(cases, options.command, options.baseline)
            files |= lowering
            lines |= _line_counts(lowering)
        listing = {"schema": SCHEMA, "not_tested": options.not_tested, "lines": lines}
        files["mlir/tests.json"] = json.dumps(listing, indent=1).encode() + b"\n"
        return files


def _lit_tests(case: Case) -> list[LitTests]:
    """The family's tests that stand for the case: one or none."""
    return [family.lit for family in FAMILIES if family.lit and family.lit.covers(case)]


def _companions(selection: Selection, cases: Sequence[Case]) -> Iterator[Case]:
    """The generic cases again, under the profiles of each family that tests their lowering.

    If the user has picked profiles, there are none. If the user has picked cases, there are only
    those of the families whose own operations are among them.
    """
    if selection.profile:
        return
    own_suite = any(name.lower() not in built_in_suites() for name in selection.suite)
    hand_picked = own_suite or selection.src or selection.dst
    for family in FAMILIES:
        wanted = not hand_picked or any(case.operation in family.operations for case in cases)
        if family.lit and wanted:
            for case in cases:
                if case.profile == MLIR:
                    yield from family.lit.companions(case)
