"""tests.json: what lit's test format knows of the tests besides their text."""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence

from fpconform.base.toml_file import SCHEMA
from fpconform.baseline.entries import Baseline, Key
from fpconform.catalog.registry import PROFILES
from fpconform.harness.known import Known
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.lit_format import LOWERING_COVERAGE, Json
from fpconform.mlir.arith import operand_formats
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.mlir.pipelines import find_pipeline
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.formats import F8E8M0FNU, FORMATS
from fpconform.render.forms import Options
from fpconform.render.lit.fold import known_places, known_results
from fpconform.vectors.table import Table


def listed_test(
    content: bytes,
    entry: Callable[[Baseline], Json],
    baseline: Baseline,
    case: Json | None = None,
    routes: Mapping[str, str] | None = None,
) -> Json:
    """One test. `entry` gives whether it is `supported` and what is `known`.

    For a test of several `routes` it gives those `by_route`, and for a lowering its `routes`.
    """
    entries = _by_condition(entry, baseline)
    members = {"lines": content.count(b"\n"), "baseline": entries, "case": case, "routes": routes}
    return {name: value for name, value in members.items() if value}


def entry(table: Table, folder: str, routes: Iterable[str], baseline: Baseline) -> Json:
    """What the baseline says of a case's test in this folder."""
    if folder == "execute":
        return _entry(table, baseline, MAIN_ROUTE)
    if folder == "fold":
        return _fold_entry(table, baseline)
    entries = {route: own for route in routes if (own := _shape_entry(table, baseline, route))}
    return {"by_route": entries} if entries else {}


def _shape_entry(table: Table, baseline: Baseline, route: str) -> Json:
    """The route's own entry, or else the baseline's fault on vectors or scalars."""
    if own := _entry(table, baseline, route):
        return own
    nearest = _entry(table, baseline, "vector") or _entry(table, baseline, MAIN_ROUTE)
    if "known" not in nearest or route == "convertf":
        return {}
    return {name: value for name, value in nearest.items() if name != "supported"}


def _fold_entry(table: Table, baseline: Baseline) -> Json:
    known = baseline.known.get(Key(table.case.id, "fold", table.coverage.value))
    if not known:
        return {}
    if results := known_results(table, known):
        return {"known": _known(known), "results": results}
    if places := known_places(table, known):
        return {"known": _known(known), "places": places, "nans": table.case.target.nans}
    # An entry may be all about values that no folding test has.
    return {"known": _known(known)} if known.error else {}


def lowering_entry(path: str, built_in: Baseline, baseline: Baseline) -> Json:
    """The signatures that the baseline accepts on each route, which is a function of the test.

    An entry with `error = true` has no signature. It stands for the failure that `built_in` has
    for that test, on any LLVM, and accepts nothing if there is none.
    """
    errors = _lowering_errors(path, baseline)
    routes = {
        route: {"reason": known.reason, "errors": [known.signature]}
        for route, known in errors.items()
        if known.signature
    }
    if errors and not routes:
        reason = next(iter(errors.values())).reason
        for part in (built_in, *built_in.only.values()):
            for route, known in _lowering_errors(path, part).items():
                entry = routes.setdefault(route, {"reason": reason, "errors": []})
                entry["errors"] = [*entry["errors"], known.signature]
        routes = routes or {route: {"reason": reason, "errors": []} for route in errors}
    return {"routes": routes} if routes else {}


def _lowering_errors(path: str, baseline: Baseline) -> dict[str, Known]:
    case = path.removesuffix(".mlir")
    return {
        key.route: known
        for key, known in baseline.known.items()
        if key.case == case and key.coverage == LOWERING_COVERAGE and known.error
    }


def _by_condition(entry: Callable[[Baseline], Json], baseline: Baseline) -> dict[str, Json]:
    """The entries by condition on the version. The first that holds applies. "" always holds."""
    always = entry(baseline)
    entries = {condition: entry(baseline.plus(part)) for condition, part in baseline.only.items()}
    different = {condition: own for condition, own in entries.items() if own != always}
    return {**different, "": always} if always else different


def _entry(table: Table, baseline: Baseline, route: str) -> Json:
    entry: Json = {}
    if baseline.supports(table.case.id, route):
        entry["supported"] = True
    if known := baseline.known.get(Key(table.case.id, route, table.coverage.value)):
        entry["known"] = _known(known)
    if entry and table.earlier_editions:
        entry["editions"] = table.editions
    return entry


def _known(known: Known) -> Json:
    names = ("reason", "wrong", "digest", "rows", "error", "signature")
    return {name: getattr(known, name) for name in names if getattr(known, name)}


def case_entry(case: Case, kernel: OwnKernel | None) -> Json:
    """The formats of a failure's numbers, and the commands that diagnose and explain one.

    `may_stay` says that a folder may leave the operation alone.
    """
    names = case.names
    profile = names.profile if names.profile in PROFILES else f"{names.profile}.toml"
    options = ["--profile", profile]
    if case.rounding is not case.operation.roundings[0]:
        options += ["--rounding", names.rounding]
    selection = ["--op", names.op, "--src", names.src, "--dst", names.dst, *options]
    selection += ["--src2", names.src2] if names.src2 else []
    entry: Json = {"check": shlex.join(selection), "result": names.dst}
    if kernel:
        entry["kernel"] = kernel.for_case(case).text
    if case.layout.matrices:
        return entry
    if case.elements:
        entry |= {"x": case.conversion.source.name, "result": case.conversion.target.name}
    else:
        entry |= {"x": names.src, "may_stay": True}
    entry |= {name: kind.name for name, kind in operand_formats(case).items() if name != "x"}
    options += ["--index", str(case.index)] if case.has_index else []
    if case.scale_format != F8E8M0FNU:  # `explain` takes no other.
        return entry
    words = ["fpconform", "explain", names.op, names.src, names.dst]
    return {**entry, "explain": [words, options]}


def _check_command(options: Options) -> str:
    """The `check` command that runs a case as its executed tests do, less the selection."""
    own = {"pipeline": options.pipeline, "tool": options.tool, "kernel": options.kernel_name}
    words = [f"--{name}={value}" for name, value in own.items() if value]
    return shlex.join(["fpconform", "check", "mlir", *words])


def listing_bytes(tests: Mapping[str, Json], not_tested: Sequence[str], options: Options) -> bytes:
    """tests.json, with a line for each test, so that a change of baseline reads well in a diff."""
    cases = [test["case"] for test in tests.values() if "case" in test]
    names = {case[role] for case in cases for role in ("x", "scale", "result") if role in case}
    values = {
        name: [decimal(FORMATS[name], code) for code in range(1 << FORMATS[name].bits)]
        for name in sorted(names)
        if name in FORMATS and FORMATS[name].is_narrow
    }
    members = [
        f'"schema": {SCHEMA}',
        f'"not_tested": {json.dumps(not_tested)}',
        f'"has_baseline": {json.dumps(options.baseline.is_given)}',
        f'"check": {json.dumps(_check_command(options))}',
        f'"passes": {json.dumps(find_pipeline(options.pipeline).arguments)}',
        f'"tests": {_a_line_each(tests)}',
        f'"values": {_a_line_each(values)}',
    ]
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def _a_line_each(members: Mapping[str, object]) -> str:
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in members.items()]
    return "{\n" + ",\n".join(lines) + "\n}"
