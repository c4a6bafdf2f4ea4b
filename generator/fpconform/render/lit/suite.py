"""The MLIR form: lit tests that execute each case, fold it, or compile it for a chip."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fpconform import lit_format
from fpconform.base.templates import Files, render
from fpconform.baseline.reading import read_baselines
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness import known
from fpconform.harness.answers import Match
from fpconform.mlir import llvm
from fpconform.mlir.arith import operand_formats
from fpconform.mlir.lit_files import render_pieces, render_test
from fpconform.mlir.pipelines import EXPAND_OPTIONS, PIPELINES, PORTABLE, TO_LLVM, find_pipeline
from fpconform.model.cases import Case
from fpconform.render.forms import Form, Options, Rendered, built_in_baseline
from fpconform.render.lit import listing
from fpconform.render.lit.cases import arith_of, by_family, executed_tests, family_tests, lit_cases
from fpconform.render.lit.columns import pack_columns
from fpconform.render.lit.fold import folded_vectors
from fpconform.render.lit.routes import MOST_LANES, arith_routes, kernel_routes
from fpconform.vectors.table import Table

_MOST_FAULTS_SHOWN = 32
_KINDS = {"fold": "constant folding", "vector": "vector types"}


class _Test(NamedTuple):
    folder: str
    content: bytes

    routes: Mapping[str, str] = {}
    """For a test of several routes, the function that runs each alone."""


class _Summary(NamedTuple):
    case: Case
    tests: dict[str, lit_format.Json]


class MlirSuite(Form):
    entry_points = ("mlir/lit.cfg.py",)

    def cases(self, selection: Selection) -> list[Selected]:
        return lit_cases(selection)

    def baselines(self, pipeline: str) -> list[Path]:
        chosen = find_pipeline(pipeline)
        names = ["lit", *(name for name in PIPELINES if PIPELINES[name] == chosen)]
        return [built_in_baseline(f"mlir-{name}") for name in names]

    def validate(self, options: Options) -> None:
        find_pipeline(options.pipeline)

    def render_case(self, table: Table, options: Options) -> Rendered:
        case = table.case
        if family_tests(case):  # Its tests gather several cases, so `render_suite` writes them.
            return Rendered({}, _Summary(case, {}))
        about = None if _inexpressible(case, options) else listing.case_entry(case, options.kernel)
        files, tests = {}, {}
        for folder, content, routes in _tests(table, options):
            path = f"{folder}/{case.id}.mlir"
            entry = partial(listing.entry, table, folder, routes)
            files[f"mlir/{path}"] = content
            tests[path] = listing.listed_test(content, entry, options.baseline, about, routes)
        return Rendered(files, _Summary(case, tests))

    def render_suite(self, summaries: Sequence[_Summary], options: Options) -> Files:
        if not summaries:
            return {}
        covered = by_family([summary.case for summary in summaries])
        files = _python_files(options, [tests.config for tests in covered])
        tests = {path: test for summary in summaries for path, test in summary.tests.items()}
        built_in = read_baselines([built_in_baseline("mlir-lit")])
        for family, cases in covered.items():
            for path, content in render_pieces(family.pieces(cases), options.command).items():
                entry = partial(listing.lowering_entry, path, built_in)
                files[f"mlir/{path}"] = content
                tests[path] = listing.listed_test(content, entry, options.baseline)
        left_out = [f"{_KINDS[kind]} (see --no-{kind})" for kind in options.left_out]
        not_tested = [*options.not_tested, *left_out]
        files["mlir/tests.json"] = listing.listing_bytes(tests, not_tested, options)
        return files


def _inexpressible(case: Case, options: Options) -> str | None:
    if not options.kernel:
        return (executed_tests(case) or arith_of(case)).inexpressible(case)
    return options.kernel.lacks(case)


def _tests(table: Table, options: Options) -> Iterator[_Test]:
    case, pipeline = table.case, find_pipeline(options.pipeline)
    context: dict[str, Any] = {"case": case}

    def text(template: str, **variables: Any) -> bytes:
        return render_test(template, case.id, options.command, context | variables)

    reason = _inexpressible(case, options)
    if not reason and not table.checked:
        reason = f"the {case.profile.name} profile specifies no result for these inputs"
    if reason:
        yield _Test("execute", text("mlir/unsupported.mlir", reason=reason))
        return

    context |= {
        "table": table,
        "columns": pack_columns(table),
        "pipeline": pipeline,
        "tool": f"%tool {PORTABLE}" if options.tool else "mlir-opt",
        "most_shown": _MOST_FAULTS_SHOWN,
        "Match": Match,
    }
    if own := executed_tests(case):
        yield _Test("execute", text(own.template, **own.context(case)))
        return

    kernel = options.kernel.for_case(case) if options.kernel else None
    folders = kernel_routes(case, kernel) if kernel else arith_routes(case, options.pipeline)
    context |= {
        "pipeline": pipeline.for_kernel(folders["execute"][0].function),
        "operands": operand_formats(case),
        "padded_rows": table.rows + max(MOST_LANES, folders["execute"][0].lanes),
        "to_llvm": kernel.to_llvm if kernel else TO_LLVM,
        "frees": not (kernel and kernel.has_tensors),
    }
    yield _Test("execute", text("mlir/execute.mlir", routes=folders.pop("execute")))
    if "vector" not in options.left_out:
        for folder, routes in folders.items():
            entries = {route.name: route.entry for route in routes}
            yield _Test(folder, text("mlir/vector.mlir", routes=routes), entries)
    is_folded = not (kernel or "scale" in table.operands or "fold" in options.left_out)
    if is_folded and (vectors := folded_vectors(table)):
        arith = arith_of(case).build(case)
        yield _Test("fold", text("mlir/fold.mlir", kernel=arith, vectors=vectors))


def _python_files(options: Options, configs: Sequence[str]) -> dict[str, bytes]:
    command = options.command
    config = render(
        "mlir/lit.cfg.py",
        command=command,
        expand_options=EXPAND_OPTIONS,
        tool=ascii(options.tool),
        configs=configs,
    )
    modules = {path.name: path for path in sorted(Path(lit_format.__file__).parent.glob("*.py"))}
    modules |= {"known.py": Path(known.__file__), "llvm.py": Path(llvm.__file__)}
    files = {"mlir/lit.cfg.py": config}
    for name, path in modules.items():
        source = path.read_text(encoding="utf-8")
        files[f"mlir/fpconform_lit/{name}"] = render("copy.py", command=command, source=source)
    return files
