"""A failure as a standalone program. Nothing that the report names is imported or run here."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fpconform.backends.shared_library import FIELD_OPERANDS
from fpconform.base.templates import render
from fpconform.check.results import Failure, Report, Result, Status
from fpconform.check.terminal import expected_text, failure_lines, title
from fpconform.harness.arrays import hex_code
from fpconform.harness.errors import InputError, proper_spelling
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.running import SEED_IGNORED
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.reproduce.calls import Calls, calls_for
from fpconform.reproduce.first_release import guess_case
from fpconform.reproduce.generic import find_interface
from fpconform.reproduce.own import LIT_LANGUAGES, own_code
from fpconform.reproduce.wrong_answer import WrongAnswer, wrong_answer
from fpconform.vectors.files import field_names


def reproducer(
    report: Report, result: Result, failure: Failure, language: str | None = None
) -> str:
    """A program that exits with 1 while the backend still gives this failure's first input wrong.

    `language` is `python`, `mlir`, `llvm` or `c`, and by default follows the backend. Raises
    `InputError`, with the reason, where there is no such program.
    """
    if failure.cause == SEED_IGNORED:
        raise InputError(
            f"cannot reproduce it: {SEED_IGNORED}, but each answer alone is an allowed one"
        )
    if failure.frequency:
        raise InputError(
            "cannot reproduce it from one seed; `generate --emit pytest` or `--emit c` "
            "writes a test of its case that needs no fpconform"
        )
    if result.src2:
        raise InputError(
            "cannot reproduce a matrix product; `generate --emit pytest` or `--emit c` "
            "writes a test of its case that needs no fpconform"
        )
    case, note = _find_case(report, result)
    calls = calls_for(case, result, failure)
    options = report.run.options if report.run else {}
    wrong = wrong_answer(case, result.route, options, failure, calls)
    context = _context(case, failure, wrong, calls)
    heading = [*_heading(report, result, failure), note]

    own = own_code(report.backend, case, wrong)
    if own and own.language in LIT_LANGUAGES and not calls.repeats_one_row:
        own = None  # A lit test is whole, so the calls that show the failure cannot be added.
    if own and language in (None, own.language):
        return _program(own.language, heading, code=own.text, **context)

    interface = find_interface(report.backend, case, one_row=calls.repeats_one_row)
    language = language or interface.languages[0]
    if language not in interface.languages:
        offered = [own.language] if own else []
        offered += [each for each in interface.languages if each not in ("sh", *offered)]
        raise InputError(
            f"no program in {language} would show this failure of {report.backend}; "
            f"use --as {' or '.join(offered)}"
        )
    template = f"reproduce/{interface.template}.{language}"
    code = render(template, interface=interface, **context).decode()
    return _program(language, [*heading, interface.note], code=code, **context)


def find_failure(
    report: Report, case: str | None, route: str | None, position: int
) -> tuple[Result, Failure]:
    """The failure at `position`, from 1. The default case and route are the first that failed."""
    results = list(report.results)
    if case:
        wanted = proper_spelling("case", case, (each.id for each in results), "cases")
        results = [each for each in results if each.id == wanted]
    if route:
        wanted = proper_spelling("route", route, (each.route for each in results))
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


def _find_case(report: Report, result: Result) -> tuple[Case, str]:
    """The result's case, and a note for the program's reader if it is only a guess."""
    if case := report.case_of(result):
        return case, ""
    if report.definitions is None:
        return guess_case(result)
    raise InputError(f"cannot reproduce it: the report does not define the case {result.id!r}")


def _program(language: str, heading: list[str], code: str, **context: Any) -> str:
    lines = [line for line in heading if line]
    code = code.strip("\n")
    return render(f"reproduce/main.{language}", heading=lines, code=code, **context).decode()


def _heading(report: Report, result: Result, failure: Failure) -> list[str]:
    inputs, outcome = failure_lines(replace(failure, count=1))
    if failure.count > 1:
        inputs += f" (the first of {failure.count:,} tested inputs, up to {failure.last})"
    if not failure.cause:
        outcome = f"got {failure.got} ({failure.decimal['got']}), expected {expected_text(failure)}"
    return [f"{report.backend}: {title(result)}", inputs, outcome]


def _context(case: Case, failure: Failure, wrong: WrongAnswer, calls: Calls) -> dict[str, Any]:
    layout, element = case.layout, failure.element or 0
    if failure.other and "other" not in failure.decimal:
        raise InputError("the failure lacks the value of `other`")
    if not 0 <= element < layout.elements:
        raise InputError(f"the failure's element {element} is not in a row of {case.id}")
    width = layout.packed_bits or 8 * layout.output.dtype.itemsize
    columns = layout.operands.items()
    return {
        "case": case.for_backend,
        "layout": layout,
        "route": "" if wrong.route == MAIN_ROUTE else wrong.route,
        "options": dict(wrong.options),
        "calls": calls,
        "values": {
            name: [hex_code(each, column.bits) for each in calls.rows[name].flat]
            for name, column in columns
        },
        "fields": [field for name, each in columns for field in field_names(name, each.per_row)],
        "field_operands": FIELD_OPERANDS,
        # Where the result is in the bits of a row of output.
        "shift": element * width,
        "width": width,
        "right": _conditions(layout.format_at(element), wrong),
        "expected": expected_text(failure),
        "python": ascii,
        "shell": shlex.quote,
    }


def _conditions(target: Format, wrong: WrongAnswer) -> dict[str, str]:
    """The test of whether `got` is right, in Python and in C. The shell reads C's notation."""
    tests = [f"got == {target.hex(code)}" for code in wrong.allowed]
    if wrong.is_range:
        ends = [tuple(map(target.hex, run)) for run in _runs_of_codes(target, *wrong.allowed)]
        in_python = [f"{first} <= got <= {last}" for first, last in ends]
        # C compilers warn of a test that an unsigned number is at least 0.
        in_c = [f"(got + 1 > {first} && got <= {last})" for first, last in ends]
    elif wrong.nans:
        mask, low, high = map(target.hex, wrong.nans)
        in_python = [*tests, f"{low} <= got & {mask} <= {high}"]
        in_c = [*tests, f"((got & {mask}) >= {low} && (got & {mask}) <= {high})"]
    else:
        # Where a format's NaNs are not known, all that can be tested is that the answer changes.
        in_python = in_c = tests or [f"got != {target.hex(wrong.got)}"]
    return {"python": " or ".join(in_python), "c": " || ".join(in_c)}


def _runs_of_codes(target: Format, least: int, greatest: int) -> Iterator[tuple[int, int]]:
    """The first and last code of a range's positive numbers, and of its negative ones."""
    low, high = target.encoding.rank(np.array([least, greatest], target.dtype)).tolist()
    if high >= 0:
        yield max(low, 0), high
    nearest_zero = max(-high, 0 if target.has_negative_zero else 1)
    if target.signed and nearest_zero <= -low:
        yield target.sign_mask | nearest_zero, target.sign_mask | -low
