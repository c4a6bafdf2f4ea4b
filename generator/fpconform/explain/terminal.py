"""An explanation as plain text: a label and a line for each step."""

import textwrap
from collections.abc import Iterator
from fractions import Fraction

from fpconform.explain.explanation import Answer, Clause, Explanation
from fpconform.explain.rounding import Choice, Decision
from fpconform.harness.answers import Match
from fpconform.model.exact import FINITE, INFINITE, NAN, UNKNOWN, ZERO
from fpconform.model.formats import DRAFT, F8E8M0FNU, F32, Format
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy import SWITCHES, spelling
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.model.rounding import NEAREST, Rounding

Line = tuple[str, str]

_WIDTH = 100
_LABEL_WIDTH = 12


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    case = explanation.case
    names = case.names
    yield f"{names.op} {names.src} -> {names.dst} ({names.profile}, {names.rounding})"
    middle = explanation.recipe or _conversion(explanation)
    previous = None
    for part in (_input(explanation), middle, _answers(explanation)):
        for label, text in part:
            start = f"  {label if label != previous else ''}".ljust(_LABEL_WIDTH + 2)
            yield from textwrap.wrap(
                text,
                _WIDTH,
                initial_indent=start,
                subsequent_indent=" " * (len(start) + 2),
                break_long_words=False,
                break_on_hyphens=False,
            )
            previous = label
    if names.src in DRAFT or names.dst in DRAFT:
        yield DRAFT_NOTE


def _input(explanation: Explanation) -> Iterator[Line]:
    source, x = explanation.case.source, explanation.x
    if explanation.rounded_from:
        text = explanation.rounded_from.strip()
        yield (
            "note",
            f"{source.name} cannot hold {text}: it was rounded to the nearest {source.name}",
        )
    exponent, mantissa = divmod(x & source.magnitude_mask, 1 << source.mantissa_bits)
    fields = (
        ("sign", x >> source.magnitude_bits, source.signed),
        ("exponent", exponent, source.exponent_bits),
        ("mantissa", mantissa, source.mantissa_bits),
    )
    listed = ", ".join(f"{name} {bits:0{width:d}b}" for name, bits, width in fields if width)
    yield "input", f"{source.hex(x)}: {listed}"
    value = value_of(source, x)
    form = ""
    if value.kind == FINITE:
        subnormal = source.has_zero and not exponent
        power = exponent + subnormal - source.bias
        significand = exact_text(value.size / Fraction(2) ** power)
        form = f" = {'-' * value.negative}{significand} * 2^{power}" + ", subnormal" * subnormal
    yield "value", f"{value}{form}"


def _conversion(explanation: Explanation) -> Iterator[Line]:
    case, scale = explanation.case, explanation.scale
    if scale is not None:
        text = "NaN" if scale > F8E8M0FNU.largest else f"2^{scale - F8E8M0FNU.bias}"
        held = f", as the f32 {F32.hex(scale << F32.mantissa_bits)}" * (case.scale_format == F32)
        yield "scale", f"{F8E8M0FNU.hex(scale)} ({text}){held}"
    for what, value in explanation.steps:
        yield "scaled" if scale is not None else "clamped", f"{what}: {value}"
    if explanation.decision:
        yield from _decision(explanation, explanation.decision)
    else:
        yield "rounding", _without_neighbours(explanation.value, case.target)
        if _stopped(explanation):
            yield "rounding", f"{case.rounding.value} goes toward zero here, so it stops there"
    profile = case.profile
    for clause in explanation.clauses:
        yield "clause", _clause(explanation, clause)
    if not explanation.clauses:
        yield "clause", "no single switch changes this answer"
    yield "source", f"{profile.name}: {profile.source} ({profile.evidence.value})"


def _stopped(explanation: Explanation) -> bool:
    """Whether a directed rounding has kept a finite value from overflowing."""
    case, value = explanation.case, explanation.value
    inward = (Rounding.TOWARD_ZERO, Rounding.UPWARD if value.negative else Rounding.DOWNWARD)
    at_largest = explanation.answer.bits & case.target.magnitude_mask == case.target.largest
    return value.kind == FINITE and case.rounding in inward and at_largest


def _decision(explanation: Explanation, decision: Decision) -> Iterator[Line]:
    target = explanation.case.target
    inner, outer = (_neighbour(target, decision.negative, decision.inner + n) for n in (0, 1))
    if not decision.way:
        yield "rounding", f"none: {inner} is exact"
        return
    yield "neighbours", f"{inner} and {outer}"
    tie, rounding = decision.way == Fraction(1, 2), decision.rounding
    yield "position", "halfway: a tie" if tie else f"{exact_text(decision.way)} of the way"
    reason = f"{rounding.value} takes"
    if decision.threshold is not None:
        limit = (
            f"seeds from {decision.threshold:#010x} round"
            if decision.threshold >> 32 == 0
            else "no seed rounds"
        )
        reason = f"{limit} away from zero, so seed {explanation.seed:#010x} takes"
    elif rounding in NEAREST:
        broken = (
            "the even code," if rounding is Rounding.NEAREST_EVEN else "the one farther from zero,"
        )
        reason = f"{explanation.case.rounding.value} takes {broken if tie else 'the nearer,'}"
    texts = {
        Choice.INNER: f"{reason} {inner}",
        Choice.OUTER: f"{reason} {outer}",
        Choice.EITHER: "stochastic rounding may take either, whatever the seed",
        Choice.OPEN: "the profile does not say which",
    }
    overflows = decision.choice is Choice.OUTER and decision.inner == target.largest
    yield "rounding", texts[decision.choice] + ": overflow" * overflows


def _neighbour(target: Format, negative: bool, magnitude: int) -> str:
    if magnitude > target.largest:
        return f"{Number.finite(negative, grid_value(target, magnitude))} (past the largest)"
    signed = negative and (magnitude or target.has_negative_zero)
    return _code(target, magnitude | target.sign_mask * bool(signed))


def _without_neighbours(value: Number, target: Format) -> str:
    if value.kind == UNKNOWN:
        return "none: the scaled value is unspecified"
    if value.kind == NAN:
        return "none: NaN" + f", which {target.name} lacks" * (not target.has_nan)
    if value.negative and not target.signed and value.kind != FINITE:
        return f"none: {value}, and {target.name} has no sign"
    if value.kind == INFINITE:
        return f"none: {value}" + f", which {target.name} lacks" * (not target.has_infinity)
    if value.kind == ZERO:
        lacks = not target.has_zero or (value.negative and not target.has_negative_zero)
        return f"none: {value}" + (f", which {target.name} lacks" if lacks else " is exact")
    if value.size >= grid_value(target, target.largest + 1):
        largest = _neighbour(target, value.negative and target.signed, target.largest)
        return f"overflow: a whole step or more past the largest value, {largest}"
    if value.size < grid_value(target, 0):
        return f"underflow: under the least value, {_code(target, 0)}"
    return f"none: it is negative, and {target.name} has no sign"


def _clause(explanation: Explanation, clause: Clause) -> str:
    case = explanation.case
    switch = SWITCHES[clause.switch]
    value = case.target.hex(clause.value) if switch.takes_code else spelling(clause.value)
    text = f"{clause.switch} = {value}: {switch.subject}"
    return (
        f"{text}; set by {case.operation.name}, not by the profile"
        if clause.from_operation
        else text
    )


def _answers(explanation: Explanation) -> Iterator[Line]:
    target = explanation.case.layout.result_format
    yield "result", _answer(target, explanation.answer)
    if set(explanation.others) == {explanation.answer}:
        yield "others", "the same in every other profile that has the operation"
        return
    for answer, names in explanation.others.items():
        yield "others", f"{_answer(target, answer)}: {', '.join(names)}"


def _answer(target: Format, answer: Answer) -> str:
    if answer.match is Match.EITHER:
        return f"{_code(target, answer.bits)} or {_code(target, answer.other)}"
    words = {Match.ANY_NAN: "any NaN", Match.UNSPECIFIED: "unspecified"}
    return words.get(answer.match) or _code(target, answer.bits)


def _code(target: Format, code: int) -> str:
    return f"{target.hex(code)} ({value_of(target, code)})"
