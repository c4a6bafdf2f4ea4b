"""A failure as a standalone program. Nothing that the report names is imported or run here."""

import shlex
from dataclasses import replace
from typing import Any, NamedTuple

from fpconform.base.templates import c_string, render
from fpconform.check.results import Failure, Report, Result, Status
from fpconform.check.terminal import expected_text, failure_lines, title
from fpconform.harness.arrays import hex_code
from fpconform.harness.errors import InputError, look_up
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.formats import is_built_in
from fpconform.reproduce.backends import recognise
from fpconform.reproduce.calls import Calls, calls_for, case_of_result, number
from fpconform.reproduce.mlir import mlir_context
from fpconform.vectors.files import field_names


class Verdict(NamedTuple):
    """Where the result is in a row of output, and what it may be."""

    shift: int
    width: int
    allowed: list[str]
    any_nan: bool
    refused: str | None
    """For a NaN of a format that the report only names: the one answer known to be wrong."""


def reproducer(
    report: Report, result: Result, failure: Failure, language: str | None = None
) -> str:
    """A program that exits with 1 while the backend still gives this failure's first input wrong.

    `language` is `python`, `mlir` or `c`, and by default follows the backend. Raises `InputError`,
    with the reason, where there is no such program.
    """
    case = case_of_result(result)
    calls = calls_for(case, result, failure)
    backend = recognise(report.backend, result.route, case, one_row=calls.repeats_one_row)
    language = language or backend.languages[0]
    if language not in backend.languages:
        others = " or ".join(each for each in backend.languages if each != "sh")
        raise InputError(
            f"no program in {language} would show this failure of {report.backend}; "
            f"use --as {others}"
        )
    context = _context(report, result, failure, case, calls)
    if language == "mlir":
        context |= mlir_context(backend, case, failure)
    return render(f"reproduce/main.{language}", backend=backend, **context).decode()


def find_failure(
    report: Report, case: str | None, route: str | None, position: int
) -> tuple[Result, Failure]:
    """`position` counts from 1. Without a case or route, the first that failed."""
    results = list(report.results)
    if case:
        wanted = look_up("case", case, {each.id: each.id for each in results}, "cases")
        results = [each for each in results if each.id == wanted]
    if route:
        wanted = look_up("route", route, {each.route: each.route for each in results})
        results = [each for each in results if each.route == wanted]
    failed = [each for each in results if each.failures]
    if not failed:
        reason = next((each.reason for each in results if each.broke), None)
        raise InputError(
            f"{case or 'the report'} has no wrong answer to reproduce"
            + (f"; the backend broke: {reason}" if reason else "")
        )
    # A failure that no baseline knows is the likelier one to be asked for.
    result = min(failed, key=lambda each: each.status is Status.KNOWN)
    if position > len(result.failures):
        raise InputError(f"{result.id} lists failures 1 to {len(result.failures)}, not {position}")
    return result, result.failures[position - 1]


def _context(
    report: Report, result: Result, failure: Failure, case: Case, calls: Calls
) -> dict[str, Any]:
    layout = case.layout
    target = layout.result_format
    if failure.other and "other" not in failure.decimal:
        raise InputError("the failure lacks the value of `other`")
    inputs, outcome = failure_lines(replace(failure, count=1))
    span = f"the first of {failure.count:,} tested inputs, up to {failure.last}"
    route = "" if result.route == MAIN_ROUTE else result.route
    fields = [
        field for name, each in layout.operands.items() for field in field_names(name, each.per_row)
    ]
    return {
        "case": case,
        "names": case.names._asdict(),
        "layout": layout,
        "target": target,
        "route": route,
        "heading": [
            f"{report.backend}: {title(result)}",
            inputs + f" ({span})" * (failure.count > 1),
            outcome.removesuffix(": cause unknown"),
        ],
        "expected": expected_text(failure),
        "verdict": _verdict(case, failure),
        "calls": calls,
        "values": {
            name: [hex_code(each, column.bits) for each in calls.rows[name].flat]
            for name, column in layout.operands.items()
        },
        "fields": fields,
        "python": ascii,
        "c": c_string,
        "shell": shlex.quote,
    }


def _verdict(case: Case, failure: Failure) -> Verdict:
    layout = case.layout
    target, element = layout.result_format, failure.element or 0
    if not 0 <= element < layout.elements:
        raise InputError(f"the failure's element {element} is not in a row of {case.id}")
    width = layout.packed_bits or 8 * layout.output.dtype.itemsize
    codes = [number(each, target.bits) for each in (failure.expected, failure.other) if each]
    nans = target.nans
    any_nan = failure.match == "any_nan" or any(
        nans.low <= code & nans.mask <= nans.high for code in codes[1:]
    )
    if any_nan and not is_built_in(target.name):
        return Verdict(element * width, width, [], False, target.hex(number(failure.got, 8)))
    allowed = [target.hex(code) for code in codes] if failure.match != "any_nan" else []
    return Verdict(element * width, width, allowed, any_nan, None)
