"""Fills one cell of the matrix: an answer, and what a profile says of it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fpconform.audit.bisection import refine
from fpconform.audit.calling import Caller
from fpconform.audit.edges import source_of
from fpconform.audit.matrix import Cell, Verdict
from fpconform.audit.notation import lower_bound, shown
from fpconform.catalog.registry import build_table
from fpconform.families import Edge
from fpconform.harness.answers import Match, rejects
from fpconform.harness.arrays import Bits, Mask, Operands, Rows
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case, Operation
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.coverage import Coverage


def fill(edge: Edge, profile: Profile, call: Caller | None) -> Cell:
    """Without `call`, the cell shows the profile's own answer."""
    case, source = replace(edge.case, profile=profile), source_of(edge, profile)
    if case.obstacle:
        return Cell(Verdict.UNSUPPORTED, reason=case.obstacle)
    try:
        if edge.rules:
            return _rule_cell(case, edge.rules, call, source)
        if edge.operands is None:
            return _threshold_cell(case, call, source)
        return _answer_cell(case, edge.operands, call, source)
    except DeclinedError as error:
        return Cell(Verdict.UNSUPPORTED, reason=str(error))
    except BackendError as error:
        return Cell(Verdict.ERROR, reason=str(error))


def _answer_cell(case: Case, operands: Operands, call: Caller | None, source: str) -> Cell:
    target, want = case.layout.result_format, case.evaluate(operands)
    match, wanted = Match(want.match.flat[0]), int(want.bits.flat[0])
    verdict = Verdict.OPEN if match is Match.UNSPECIFIED else Verdict.REQUIRED
    if not call:
        answer = "" if verdict is Verdict.OPEN else shown(target, wanted)
        bits = target.hex(wanted) if match is Match.EXACT else None
        return Cell(verdict, answer, bits, source=source)
    answers, required = call(case, operands), None
    wrong = rejects(want, answers, target.nans)
    got = int(answers.flat[wrong.argmax()])  # A row's results should all be the same.
    if wrong.any():
        verdict, required = Verdict.FORBIDDEN, shown(target, wanted)
        required += f" ({target.hex(wanted)})" if match is Match.EXACT else ""
    return Cell(verdict, shown(target, got), target.hex(got), required, source)


def _rule_cell(
    case: Case, rules: Mapping[str, Operation], call: Caller | None, source: str
) -> Cell:
    """The rule that the backend's scales really follow, whichever it was asked for."""
    (asked,) = (name for name, rule in rules.items() if rule == case.operation)
    if not call:
        return Cell(Verdict.REQUIRED, asked, source=source)
    table = build_table(case, Coverage.EXHAUSTIVE)
    got, nans = call(case, table.operands), case.layout.result_format.nans
    missed = {
        name: int(rejects(replace(case, operation=rule).evaluate(table.operands), got, nans).sum())
        for name, rule in rules.items()
    }
    nearest = min(missed, key=lambda name: (missed[name], name != asked))
    answer = f"{nearest}, {missed[nearest]} off" if missed[nearest] else nearest
    if 2 * missed[nearest] > table.checked:
        answer = "unknown"
    if missed[asked]:
        return Cell(Verdict.FORBIDDEN, answer, required=asked, source=source)
    return Cell(Verdict.REQUIRED, answer, source=source)


def _threshold_cell(case: Case, call: Caller | None, source: str) -> Cell:
    largest = case.target.largest

    def profile_leaves(x: Bits) -> Mask:
        want = case.evaluate({"x": x})
        leaves: Mask = (want.bits != largest) | (want.match != Match.EXACT)
        return leaves

    wanted = _threshold(case, profile_leaves)
    is_open = wanted is not None and (
        case.evaluate({"x": np.array([wanted], case.source.dtype)}).match[0] == Match.UNSPECIFIED
    )
    if not call and is_open:
        return Cell(Verdict.OPEN, source=source)
    got = _threshold(case, lambda x: call(case, {"x": x}) != largest) if call else wanted
    answer, bits = _bound(case, got), None if got is None else case.source.hex(got)
    if is_open and (got is None or got >= (wanted or 0)):
        return Cell(Verdict.OPEN, answer, bits, source=source)
    if got == wanted:
        return Cell(Verdict.REQUIRED, answer, bits, source=source)
    required = _bound(case, wanted) + (" or later" if is_open else "")
    return Cell(Verdict.FORBIDDEN, answer, bits, required, source)


def _threshold(case: Case, leaves: Callable[[Bits], Mask]) -> int | None:
    """The least finite input, from the target's largest value up, that gives another answer."""
    source, target = case.source, case.target
    halves = half_steps(target, binades_past=2)[2 * target.largest :]
    (grid,) = grid_inputs(source, target, halves, np.array([UNIT_SCALE]))
    binades = np.arange(source.largest, int(grid[0]), -1 << source.mantissa_bits).astype(
        source.dtype
    )
    x = np.union1d(grid, binades)
    x, left = refine(x, leaves(x), leaves, _before_the_first)
    return int(x[left][0]) if left.any() else None


def _before_the_first(x: Bits, left: Mask) -> Rows:
    first = np.flatnonzero(left)[:1]
    return first[first > 0] - 1


def _bound(case: Case, threshold: int | None) -> str:
    if threshold is None:
        return "never"
    closed, bound = lower_bound(case.source, threshold)
    return f"{'>=' if closed else '>'}{bound}"
