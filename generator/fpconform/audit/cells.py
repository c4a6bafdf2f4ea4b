"""Fills one cell of the matrix: an answer, and what a profile says of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fpconform.audit.bisection import refine
from fpconform.audit.matrix import Cell, Verdict
from fpconform.audit.notation import lower_bound, shown
from fpconform.audit.questions import Ask, Question
from fpconform.audit.rows import Topic
from fpconform.families.blocks.faults import RULES
from fpconform.families.blocks.mx import SCALE_RULES
from fpconform.harness.answers import Match, rejects
from fpconform.harness.arrays import Bits, Mask, Operands, Rows
from fpconform.harness.calling import DeclinedError
from fpconform.harness.errors import BackendError
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import build_table


def fill(topic: Topic, profile: Profile, ask: Ask | None) -> Cell:
    """Without `ask`, the cell shows the profile's own answer."""
    question, source = topic.question, topic.source(profile)
    if obstacle := question.obstacle(profile):
        return Cell(Verdict.UNSUPPORTED, reason=obstacle)
    try:
        if question.operation in SCALE_RULES and topic.operands is None:
            return _rule_cell(question, profile, ask, source)
        if topic.operands is None:
            return _threshold_cell(question, profile, ask, source)
        return _answer_cell(question, topic.operands, profile, ask, source)
    except DeclinedError as error:
        return Cell(Verdict.UNSUPPORTED, reason=str(error))
    except BackendError as error:
        return Cell(Verdict.ERROR, reason=str(error))


def _answer_cell(
    question: Question, operands: Operands, profile: Profile, ask: Ask | None, source: str
) -> Cell:
    case = question.case(profile)
    target, want = case.layout.result_format, case.evaluate(operands)
    match, wanted = Match(want.match.flat[0]), int(want.bits.flat[0])
    verdict = Verdict.OPEN if match is Match.UNSPECIFIED else Verdict.REQUIRED
    if not ask:
        answer = "" if verdict is Verdict.OPEN else shown(target, wanted)
        bits = target.hex(wanted) if match is Match.EXACT else None
        return Cell(verdict, answer, bits, source=source)
    answers, required = ask(question, operands), None
    wrong = rejects(want, answers, target.nans)
    got = int(answers.flat[wrong.argmax()])  # A row's results should all be the same.
    if wrong.any():
        verdict, required = Verdict.FORBIDDEN, shown(target, wanted)
        required += f" ({target.hex(wanted)})" if match is Match.EXACT else ""
    return Cell(verdict, shown(target, got), target.hex(got), required, source)


def _rule_cell(question: Question, profile: Profile, ask: Ask | None, source: str) -> Cell:
    """The rule that the backend's scales really follow, whichever it was asked for."""
    case = question.case(profile)
    (asked,) = (name for name, rule in RULES.items() if rule == case.operation)
    if not ask:
        return Cell(Verdict.REQUIRED, asked, source=source)
    table = build_table(case, Coverage.EXHAUSTIVE)
    got, nans = ask(question, table.operands), case.layout.result_format.nans
    missed = {
        name: int(rejects(replace(case, operation=rule).evaluate(table.operands), got, nans).sum())
        for name, rule in RULES.items()
    }
    nearest = min(missed, key=lambda name: (missed[name], name != asked))
    answer = f"{nearest}, {missed[nearest]} off" if missed[nearest] else nearest
    if 2 * missed[nearest] > table.checked:
        answer = "unknown"
    if missed[asked]:
        return Cell(Verdict.FORBIDDEN, answer, required=asked, source=source)
    return Cell(Verdict.REQUIRED, answer, source=source)


def _threshold_cell(question: Question, profile: Profile, ask: Ask | None, source: str) -> Cell:
    case, largest = question.case(profile), question.target.largest

    def profile_leaves(x: Bits) -> Mask:
        want = case.evaluate({"x": x})
        leaves: Mask = (want.bits != largest) | (want.match != Match.EXACT)
        return leaves

    wanted = _threshold(question, profile_leaves)
    is_open = wanted is not None and (
        case.evaluate({"x": np.array([wanted], question.source.dtype)}).match[0]
        == Match.UNSPECIFIED
    )
    if not ask and is_open:
        return Cell(Verdict.OPEN, source=source)
    got = _threshold(question, lambda x: ask(question, {"x": x}) != largest) if ask else wanted
    answer, bits = _bound(question, got), None if got is None else question.source.hex(got)
    if is_open and (got is None or got >= (wanted or 0)):
        return Cell(Verdict.OPEN, answer, bits, source=source)
    if got == wanted:
        return Cell(Verdict.REQUIRED, answer, bits, source=source)
    required = _bound(question, wanted) + (" or later" if is_open else "")
    return Cell(Verdict.FORBIDDEN, answer, bits, required, source)


def _threshold(question: Question, leaves: Callable[[Bits], Mask]) -> int | None:
    """The least finite input, from the target's largest value up, that gives another answer."""
    source, target = question.source, question.target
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


def _bound(question: Question, threshold: int | None) -> str:
    if threshold is None:
        return "never"
    closed, bound = lower_bound(question.source, threshold)
    return f"{'>=' if closed else '>'}{bound}"
