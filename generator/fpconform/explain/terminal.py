"""An explanation as plain text: a label and a line for each step."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

import numpy as np

from fpconform.explain.explanation import Answer, Clause, Explanation
from fpconform.explain.rounding import Choice, RoundingStep
from fpconform.harness.answers import Match
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.decision import seed_field
from fpconform.model.exact import FINITE, INFINITE, NAN, UNKNOWN, ZERO
from fpconform.model.formats import DRAFT, F8E8M0FNU, F32, FLAGS, Format
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy import SWITCHES
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.model.rounding import NEAREST, Rounding, truncates
from fpconform.vectors.sweeps import scale_operand

Line = tuple[str, str]

_WIDTH = 100
_LABEL_WIDTH = 12
_INDENT = "  "
_TIE = Fraction(1, 2)


def explanation_text(case: Case, lines: Iterable[Line]) -> Iterator[str]:
    names, previous = case.names, None
    sources = f"{names.src} x {names.src2}" if names.src2 else names.src
    yield f"{names.op} {sources} -> {names.dst} ({names.profile}, {names.rounding})"
    for label, text in lines:
        heading = "" if label == previous else label
        start = _INDENT + f"{heading} ".ljust(_LABEL_WIDTH)
        yield from textwrap.wrap(
            text,
            _WIDTH,
            initial_indent=start,
            subsequent_indent=" " * len(start) + _INDENT,
            break_long_words=False,
            break_on_hyphens=False,
        )
        previous = label
    if names.src in DRAFT or names.dst in DRAFT:
        yield DRAFT_NOTE


def conversion_lines(explanation: Explanation) -> Iterator[Line]:
    case = explanation.case
    yield from input_lines(case.conversion.source, explanation.x, explanation.rounded_from)
    yield from _conversion(explanation)
    kind = case.layout.result_format
    others = {answer_text(kind, answer): names for answer, names in explanation.others.items()}
    yield from result_lines(answer_text(kind, explanation.answer), others)


def input_lines(source: Format, x: int, rounded_from: str | None) -> Iterator[Line]:
    if not source.is_float:
        yield "input", f"{source.hex(x)}, {source.meaning.value}"
        yield "value", str(value_of(source, x))
        return
    if rounded_from:
        text = rounded_from.strip()
        yield (
            "note",
            f"{source.name} cannot hold {text}: it was rounded to the nearest {source.name}",
        )
    exponent, mantissa = divmod(x & source.magnitude_mask, 1 << source.mantissa_bits)
    fields = (
        ("sign", x >> source.magnitude_bits, source.bits - source.magnitude_bits),
        ("exponent", exponent, source.exponent_bits),
        ("mantissa", mantissa, source.mantissa_bits),
    )
    listed = ", ".join(f"{name} {bits:0{width:d}b}" for name, bits, width in fields if width)
    yield "input", f"{source.hex(x)}: {listed}"
    yield "value", _with_power(source, x)


def _with_power(source: Format, x: int) -> str:
    """The code's value and, if that is finite and not zero, its significand and exponent."""
    value = value_of(source, x)
    if value.kind != FINITE:
        return str(value)
    field = (x & source.magnitude_mask) >> source.mantissa_bits
    subnormal = source.has_zero and field == 0
    power = source.least_exponent if subnormal else field - source.bias
    significand = Number.finite(value.negative, value.size / Fraction(2) ** power)
    text = f"{value} = {significand} * 2^{power}"
    return f"{text}, subnormal" if subnormal else text


def _scale(code: int, case: Case) -> str:
    value = "NaN" if code > F8E8M0FNU.largest else f"2^{code - F8E8M0FNU.bias}"
    text = f"{F8E8M0FNU.hex(code)} ({value})"
    if case.scale_format == F32:
        text += f", as the f32 {F32.hex(scale_operand(case, code))}"
    return text


def _conversion(explanation: Explanation) -> Iterator[Line]:
    case, scale = explanation.case, explanation.scale
    if scale is not None:
        yield "scale", _scale(scale, case)
    for label, what, value in explanation.scaling:
        yield label, f"{what}: {value}"
    if explanation.rounding:
        yield from _rounding(explanation, explanation.rounding)
        if explanation.rounding.flushed:
            yield "flushed", "it is under the least normal value, so it becomes zero"
    elif not case.target.is_float:
        yield "rounding", _to_integer(explanation)
    else:
        yield "rounding", _without_neighbours(explanation.value, case.target)
        if _stopped(explanation):
            yield "rounding", f"{case.rounding.value} goes toward zero here, so it stops there"
    profile = case.profile
    for clause in explanation.clauses:
        yield "clause", clause_text(case, clause)
    if not explanation.clauses:
        yield "clause", "no single switch changes this answer"
    yield "source", f"{profile.name}: {profile.source} ({profile.evidence.value})"


def _to_integer(explanation: Explanation) -> str:
    case, value = explanation.case, explanation.value
    if explanation.answer.match is Match.UNSPECIFIED:
        return f"{value} is out of the range of {case.conversion.target.name}"
    if value.size.denominator == 1:
        return f"none: {value} is whole"
    whole = value_of(case.conversion.target, explanation.answer.bits)
    return f"{case.rounding.value} takes {whole}"


def _stopped(explanation: Explanation) -> bool:
    """Whether a directed rounding has kept a finite value from overflowing."""
    case, value = explanation.case, explanation.value
    inward = bool(truncates(case.rounding, np.array([value.negative]))[0])
    inward |= case.rounding is Rounding.TO_ODD and case.target.largest % 2 == 1
    at_largest = explanation.answer.bits & case.target.magnitude_mask == case.target.largest
    gives_value = case.layout.result_format == case.target
    return value.kind == FINITE and inward and at_largest and gives_value


def _rounding(explanation: Explanation, step: RoundingStep) -> Iterator[Line]:
    target = explanation.case.target
    inner = _neighbour(target, step.negative, step.inner)
    outer = _neighbour(target, step.negative, step.outer)
    if not step.way:
        yield "rounding", f"none: {inner} is exact"
        return
    yield "neighbours", f"{inner} and {outer}"
    yield "position", "halfway: a tie" if step.way == _TIE else f"{exact_text(step.way)} of the way"
    match step.choice:
        case Choice.INNER:
            text = f"{_reason(explanation, step)} {inner}"
        case Choice.OUTER:
            text = f"{_reason(explanation, step)} {outer}"
            if step.outer > target.largest:
                text += ": overflow"
        case Choice.EITHER:
            text = "stochastic rounding may take either, whatever the seed"
        case Choice.OPEN:
            text = "the profile does not say which"
    yield "rounding", text


def _reason(explanation: Explanation, step: RoundingStep) -> str:
    """The words before the chosen neighbour, which say why it was chosen."""
    if step.least_seed is not None:
        field = seed_field(explanation.case.target, explanation.case.policy)
        if step.least_seed > field.mask:
            seeds = "no seed rounds"
        elif field.shift:
            seeds = f"seeds from {step.least_seed:#010x} round"
        else:
            seeds = f"seeds whose low {field.width} bits reach {step.least_seed:#x} round"
        return f"{seeds} away from zero, so seed {explanation.seed:#010x} takes"
    takes = f"{explanation.case.rounding.value} takes"
    if step.rounding is Rounding.TO_ODD:
        return f"{takes} the odd code,"
    if step.rounding not in NEAREST:
        return takes
    if step.way != _TIE:
        return f"{takes} the nearer,"
    if step.rounding is Rounding.NEAREST_EVEN:
        return f"{takes} the even code,"
    return f"{takes} the one farther from zero,"


def _neighbour(target: Format, negative: bool, magnitude: int) -> str:
    if magnitude > target.largest:
        return f"{Number.finite(negative, grid_value(target, magnitude))} (past the largest)"
    if not negative:
        return _code(target, magnitude)
    return _code(target, magnitude | target.sign_mask if magnitude else target.negative_zero)


def _without_neighbours(value: Number, target: Format) -> str:
    lacked = f"none: {value}, which {target.name} lacks"
    if value.kind == UNKNOWN:
        return "none: the scaled value is unspecified"
    if value.kind == NAN:
        return "none: NaN" if target.has_nan else lacked
    if value.negative and not target.signed and value.kind != FINITE:
        return f"none: {value}, and {target.name} has no sign"
    if value.kind == INFINITE:
        return f"none: {value}" if target.has_infinity else lacked
    if value.kind == ZERO:
        held = target.has_negative_zero if value.negative else target.has_zero
        return f"none: {value} is exact" if held else lacked
    if value.size >= grid_value(target, target.largest + 1):
        largest = _neighbour(target, value.negative and target.signed, target.largest)
        return f"overflow: a whole step or more past the largest value, {largest}"
    if value.size < grid_value(target, 0):
        return f"underflow: under the least value, {_code(target, 0)}"
    return f"none: it is negative, and {target.name} has no sign"


def clause_text(case: Case, clause: Clause) -> str:
    switch = SWITCHES[clause.switch]
    value = case.target.hex(clause.value) if switch.takes_code else switch.spelling(clause.value)
    text = f"{clause.switch} = {value}: {switch.subject}"
    if clause.from_operation:
        text += f"; set by {case.operation.name}, not by the profile"
    return text


def result_lines(answer: str, others: Mapping[str, list[str]]) -> Iterator[Line]:
    """`others` has the names of the other profiles, by their answer."""
    yield "result", answer
    if set(others) == {answer}:
        yield "others", "the same in every other profile that has the operation"
        return
    for theirs, names in others.items():
        yield "others", f"{theirs}: {', '.join(names)}"


def answer_text(target: Format, answer: Answer) -> str:
    if answer.match is Match.EITHER:
        return f"{_code(target, answer.bits)} or {_code(target, answer.other)}"
    if answer.match is Match.WITHIN:
        return f"a number from {_code(target, answer.bits)} to {_code(target, answer.other)}"
    words = {Match.ANY_NAN: "any NaN", Match.UNSPECIFIED: "unspecified"}
    return words.get(answer.match) or _code(target, answer.bits)


def _code(target: Format, code: int) -> str:
    value = decimal(target, code) if target == FLAGS else value_of(target, code)
    return f"{target.hex(code)} ({value})"
