"""A failure as a standalone program. Nothing that the report names is imported or run here."""

import re
from dataclasses import replace
from typing import Any

from fpconform.base.templates import render
from fpconform.check.failure import Failure, Needs
from fpconform.check.json_report.migration import guess_case
from fpconform.check.results import Report, Result, Status
from fpconform.check.terminal import code_text, equation, expected_text, failure_lines, title
from fpconform.harness.answers import Match
from fpconform.harness.errors import InputError, proper_spelling
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.reproduce.calls import (
    RowCalls,
    calls_for,
    depends_on_position,
    failing_row,
    matrix_calls,
)
from fpconform.reproduce.context import (
    common_context,
    matrices_context,
    result_format,
    right_answers,
    rows_context,
)
from fpconform.reproduce.generic import find_interface
from fpconform.reproduce.lit_tests import lit_test
from fpconform.reproduce.own import (
    LIT_LANGUAGES,
    BackendCode,
    CompilerFailure,
    WrongAnswer,
    own_code,
)

_COMPILER_ERROR = re.compile(r"raised CompilerError: (.+?) (?:crashed|failed)")


def reproducer(
    report: Report, result: Result, failure: Failure | None, language: str | None = None
) -> str:
    """A program that exits with 1 while the backend still gives this failure's first input wrong.

    `language` is `python`, `mlir`, `llvm` or `c`, and by default follows the backend. Raises
    `InputError`, with the reason, where there is no such program.
    """
    if not failure:
        return _for_error(report, result, language)
    if failure.needs is Needs.SEEDS:
        raise InputError(
            f"cannot reproduce it from one seed ({failure.cause or failure.frequency}); "
            "`generate --emit pytest` or `--emit c` writes a test of its case that needs no "
            "fpconform"
        )
    case, note = _find_case(report, result)
    context = common_context(case, failure) | {
        "route": "" if result.route == MAIN_ROUTE else result.route,
        "options": {name: value for name, value in report.run.options.items() if name != "cpu"},
        "cpu": report.run.options.get("cpu"),
    }
    if case.layout.matrices:
        context |= matrices_context(case, failure, matrix_calls(case, result, failure))
        main, own, one_row = "matrices", None, False
    else:
        calls = calls_for(case, result, failure)
        context |= rows_context(case.layout, failure, calls)
        main, one_row = "main", calls.repeats_one_row
        own = _own_code(report, result, failure, case, calls)
    heading = [*_heading(report, result, failure), note]
    if own and language in (None, own.language):
        if own.language in LIT_LANGUAGES:
            return lit_test(own, heading, report.run.tools)
        return _program(f"{main}.{own.language}", heading, own.text, context)

    interface = find_interface(report.backend, case, one_row=one_row)
    language = language or interface.languages[0]
    if language not in interface.languages:
        offered = [own.language] if own else []
        offered += [name for name in interface.languages if name not in ("sh", *offered)]
        raise InputError(
            f"no program in {language} would show this failure of {report.backend}; "
            f"use --as {' or '.join(offered)}"
        )
    template = f"reproduce/{interface.template}.{language}"
    code = render(template, interface=interface, **context).decode()
    return _program(f"{main}.{language}", [*heading, interface.note], code, context)


def _own_code(
    report: Report, result: Result, failure: Failure, case: Case, calls: RowCalls
) -> BackendCode | None:
    wrong = WrongAnswer(
        result.route,
        report.run.options,
        failing_row(case, failure),
        calls.calls[0].length,
        failure.got.bits,
        *right_answers(result_format(case, failure), failure),
        failure.match is Match.WITHIN,
    )
    own = own_code(report.backend, case, wrong)
    # A lit test is whole, so the calls that show the failure cannot be added to it.
    if own and own.language in LIT_LANGUAGES and not (calls.repeats_one_row or own.fills_lanes):
        return None
    return own


def _for_error(report: Report, result: Result, language: str | None) -> str:
    """A lit test that fails while a compiler crashes on the case, or makes invalid IR of it."""
    own = None
    if tool := _COMPILER_ERROR.match(result.error or ""):
        case, note = _find_case(report, result)
        failure = CompilerFailure(result.route, report.run.options, tool[1])
        own = own_code(report.backend, case, failure)
    if not own:
        raise InputError(
            f"{result.id} has no wrong answer to reproduce; the backend broke: {result.reason}"
        )
    if language not in (None, own.language):
        raise InputError(f"a compiler's error has only a lit test; use --as {own.language}")
    error = (result.error or "").partition(": ")[2]
    return lit_test(own, [f"{report.backend}: {title(result)}", error, note], report.run.tools)


def find_failure(
    report: Report, case: str | None, route: str | None, position: int
) -> tuple[Result, Failure | None]:
    """The failure at `position`, from 1, or None for an error.

    The default case and route are the first that failed, or else the first that broke.
    """
    results = list(report.results)
    if case:
        wanted = proper_spelling("case", case, (result.id for result in results), "cases")
        results = [result for result in results if result.id == wanted]
    if route:
        wanted = proper_spelling("route", route, (result.route for result in results))
        results = [result for result in results if result.route == wanted]
    failed = [result for result in results if result.failures or result.broke]
    if not failed:
        raise InputError(f"{case or 'the report'} has no wrong answer to reproduce")
    # A failure that no baseline knows is the likelier one to be asked for.
    chosen = min(failed, key=lambda result: (result.status is Status.KNOWN, not result.failures))
    if not chosen.failures:
        return chosen, None
    if position > len(chosen.failures):
        raise InputError(f"{chosen.id} lists failures 1 to {len(chosen.failures)}, not {position}")
    return chosen, chosen.failures[position - 1]


def _find_case(report: Report, result: Result) -> tuple[Case, str]:
    """The result's case, and a note for the program's reader if it is only a guess."""
    if case := report.case_of(result):
        return case, ""
    if report.definitions is not None:
        raise InputError(f"cannot reproduce it: the report does not define the case {result.id!r}")
    case, guessed = guess_case(result)
    named = " and ".join(map(repr, guessed))
    if depends_on_position(result):
        raise InputError(
            "cannot reproduce it: it depends on its place in a call, and the calls depend on "
            f"{named}, which the report only names; run `fpconform check` again"
        )
    return case, f"The report only names {named}, so the case's switches are a guess."


def _program(template: str, heading: list[str], code: str, context: dict[str, Any]) -> str:
    lines = [line for line in heading if line]
    code = code.strip("\n")
    return render(f"reproduce/{template}", heading=lines, code=code, **context).decode()


def _heading(report: Report, result: Result, failure: Failure) -> list[str]:
    inputs, outcome = failure_lines(replace(failure, count=1))
    if failure.count > 1 and failure.first != failure.last and not failure.where:
        inputs += f" (the first of {failure.count:,} tested inputs, up to {failure.last})"
    if not failure.cause:
        outcome = f"got {code_text(failure.got)}, expected {expected_text(failure)}"
    arithmetic = equation(failure) if failure.formula else ""
    return [f"{report.backend}: {title(result)}", arithmetic, inputs, outcome]
