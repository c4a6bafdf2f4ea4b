"""Fills one cell of the matrix: an answer, and what a profile says of it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fpconform.audit.bisection import refine
from fpconform.audit.calling import Caller
from fpconform.audit.edges import citation_for
from fpconform.audit.matrix import Cell, Verdict
from fpconform.audit.notation import bound, value_text
from fpconform.catalog.registry import build_table
from fpconform.families import Edge
from fpconform.harness.answers import Match, rejects
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case, Operation, one_wave
from fpconform.model.grid import half_steps
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.magnitudes import at_half_steps

_MOST_MISSED_SHARE = 0.5  # A backend that misses a rule on more blocks is not said to follow it.


def fill_cell(edge: Edge, profile: Profile, call: Caller | None) -> Cell:
    """Judge a backend's answer at the edge. Without `call`, show the profile's own answer."""
    case = replace(edge.case, profile=profile)
    if case.unsupported_reason:
        return Cell(Verdict.UNSUPPORTED, reason=case.unsupported_reason)
    try:
        if edge.rules:
            cell = _rule_cell(case, edge.rules, call)
        elif edge.operands is None:
            cell = _threshold_cell(case, call)
        else:
            cell = _answer_cell(case, edge.operands, call)
    except DeclinedError as error:
        return Cell(Verdict.UNSUPPORTED, reason=str(error))
    except BackendError as error:
        return Cell(Verdict.ERROR, reason=str(error))
    return replace(cell, source=citation_for(edge, profile))


def _answer_cell(case: Case, operands: Operands, call: Caller | None) -> Cell:
    answers = call(case, operands) if call else None  # First, since most calls are declined.
    target = case.layout.result_format
    want = case.evaluate(operands)
    match = Match(want.match.flat[0])
    wanted = int(want.bits.flat[0])
    wanted_bits = target.hex(wanted) if match is Match.EXACT else None
    allowed = Verdict.OPEN if match in (Match.UNSPECIFIED, Match.WITHIN) else Verdict.REQUIRED
    required = value_text(target, wanted)
    if match is Match.WITHIN:
        required += f" to {value_text(target, int(want.other.flat[0]))}"
    if answers is None:
        if match is Match.UNSPECIFIED:
            return Cell(Verdict.OPEN)
        return Cell(allowed, required, wanted_bits)

    wrong = rejects(want, answers, target.encoding)
    # The results of one row should all be the same. If they are not, show a wrong one.
    got = int(answers.flat[wrong.argmax()])
    answer, bits = value_text(target, got), target.hex(got)
    if not wrong.any():
        return Cell(allowed, answer, bits)
    if wanted_bits:
        required += f" ({wanted_bits})"
    return Cell(Verdict.FORBIDDEN, answer, bits, required)


def _rule_cell(case: Case, rules: Mapping[str, Operation], call: Caller | None) -> Cell:
    """Name the rule that the backend's scales really follow, whichever it was asked for."""
    (asked,) = (name for name, rule in rules.items() if rule == case.operation)
    if not call:
        return Cell(Verdict.REQUIRED, asked)
    call(case, one_wave(case, x=0))  # Most decline, and the table is large.
    table = build_table(case, Coverage.EXHAUSTIVE)
    got = call(case, table.operands)
    missed = {}
    for name, rule in rules.items():
        want = replace(case, operation=rule).evaluate(table.operands)
        missed[name] = int(rejects(want, got, case.layout.result_format.encoding).sum())
    nearest = min([asked, *rules], key=lambda name: missed[name])  # `asked` wins a tie.
    if missed[nearest] > _MOST_MISSED_SHARE * table.checked:
        answer = "unknown"
    elif missed[nearest]:
        answer = f"{nearest}, {missed[nearest]} off"
    else:
        answer = nearest
    if missed[asked]:
        return Cell(Verdict.FORBIDDEN, answer, required=asked)
    return Cell(Verdict.REQUIRED, answer)


def _threshold_cell(case: Case, call: Caller | None) -> Cell:
    """Find where overflow starts: the first input that no longer gives the largest value."""
    largest = case.target.largest

    def overflows_in_profile(x: Bits) -> Mask:
        want = case.evaluate({"x": x})
        overflows: Mask = (want.bits != largest) | (want.match != Match.EXACT)
        return overflows

    wanted = _threshold(case, overflows_in_profile)
    got = _threshold(case, lambda x: call(case, {"x": x}) != largest) if call else wanted
    answer = _threshold_text(case, got)
    bits = None if got is None else case.source.hex(got)
    if wanted is not None and _is_unspecified(case, wanted):
        # The profile only says how far the largest value must reach.
        if not call:
            return Cell(Verdict.OPEN)
        if got is None or got >= wanted:
            return Cell(Verdict.OPEN, answer, bits)
        return Cell(Verdict.FORBIDDEN, answer, bits, f"{_threshold_text(case, wanted)} or later")
    if got == wanted:
        return Cell(Verdict.REQUIRED, answer, bits)
    return Cell(Verdict.FORBIDDEN, answer, bits, _threshold_text(case, wanted))


def _is_unspecified(case: Case, x: int) -> bool:
    return Match(case.evaluate(one_wave(case, x=x)).match[0]) is Match.UNSPECIFIED


def _threshold(case: Case, overflows: Callable[[Bits], Mask]) -> int | None:
    """The least finite input that overflows, from the target's largest value up."""
    source, target = case.source, case.target
    halves = half_steps(target, binades_past=2)[2 * target.largest :]
    grid = at_half_steps(source, target, halves)
    binade = 1 << source.mantissa_bits
    one_per_binade = np.arange(source.largest, int(grid[0]), -binade).astype(source.dtype)
    x = np.union1d(grid, one_per_binade)
    x, over = refine(x, overflows(x), overflows, lambda x, over: over)
    return int(x[over][0]) if over.any() else None


def _threshold_text(case: Case, threshold: int | None) -> str:
    if threshold is None:
        return "never"
    closed, value = bound(case.source, threshold, outward=-1)
    return f"{'>=' if closed else '>'}{value}"
