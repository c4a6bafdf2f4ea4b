"""An explanation as plain text: a label and a line for each step."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from fpconform.catalog.registry import PROFILES
from fpconform.harness.answers import Expected, Match
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.exact import FINITE
from fpconform.model.formats import DRAFT, FLAGS, Format
from fpconform.model.numbers import Number, value_of
from fpconform.model.policy import SWITCHES
from fpconform.model.profiles.p3109 import DRAFT_NOTE

Line = tuple[str, str]

_WIDTH = 100
_LABEL_WIDTH = 12
_INDENT = "  "


def explanation_text(case: Case, lines: Iterable[Line]) -> Iterator[str]:
    names = case.names
    sources = f"{names.src} x {names.src2}" if names.src2 else names.src
    yield f"{names.op} {sources} -> {names.dst} ({names.profile}, {names.rounding})"
    previous = None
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
    subnormal = x & source.magnitude_mask < source.least_normal
    power = source.least_exponent if subnormal else field - source.bias
    significand = Number.finite(value.negative, value.size / Fraction(2) ** power)
    text = f"{value} = {significand} * 2^{power}"
    return f"{text}, subnormal" if subnormal else text


def clause_text(case: Case, name: str, value: Any) -> str:
    switch = SWITCHES[name]
    spelling = case.target.hex(value) if switch.takes_code else switch.spelling(value)
    return f"{name} = {spelling}: {switch.subject}"


def result_lines(case: Case, answer_of: Callable[[Case], str]) -> Iterator[Line]:
    """The case's answer, and those of the other built-in profiles that have its operation."""
    answer = answer_of(case)
    yield "result", answer
    others: dict[str, list[str]] = {}
    for other in _under_other_profiles(case):
        others.setdefault(answer_of(other), []).append(other.profile.name)
    if set(others) == {answer}:
        yield "others", "the same in every other profile that has the operation"
        return
    for theirs, names in others.items():
        yield "others", f"{theirs}: {', '.join(names)}"


def _under_other_profiles(case: Case) -> Iterator[Case]:
    """The case under each profile that takes the same operands.

    A case with its profile's default rounding gets the other profile's default.
    """
    default = partial(case.operation.default_rounding, case.source, case.target)
    for profile in PROFILES.values():
        rounding = default(profile) if case.rounding is default(case.profile) else case.rounding
        other = replace(case, profile=profile, rounding=rounding)
        if profile == case.profile or other.unsupported_reason:
            continue
        if other.layout.operands == case.layout.operands:
            yield other


def answer_text(kind: Format, answer: Expected, place: int = 0) -> str:
    bits, other = int(answer.bits.flat[place]), int(answer.other.flat[place])
    match Match(answer.match.flat[place]):
        case Match.EXACT:
            return code_text(kind, bits)
        case Match.ANY_NAN:
            return "any NaN"
        case Match.UNSPECIFIED:
            return "unspecified"
        case Match.EITHER:
            return f"{code_text(kind, bits)} or {code_text(kind, other)}"
        case Match.WITHIN if bits == other:
            return code_text(kind, bits)
        case Match.WITHIN:
            return f"a number from {code_text(kind, bits)} to {code_text(kind, other)}"


def code_text(kind: Format, code: int) -> str:
    value = decimal(kind, code) if kind == FLAGS else value_of(kind, code)
    return f"{kind.hex(code)} ({value})"
