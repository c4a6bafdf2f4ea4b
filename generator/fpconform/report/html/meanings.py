"""The words that explain switches, evidence, formats and rows to a reader without the manual."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from fpconform.audit.notation import value_text
from fpconform.model.formats import Format, Specials, Subnormals

_SPECIALS = {
    Specials.NONE: "It has no Inf and no NaN",
    Specials.IEEE: "Its top exponent holds Inf and NaN",
    Specials.NAN_ALL_ONES: "It has no Inf, and the code of all ones is NaN",
    Specials.NAN_NEGATIVE_ZERO: "It has no Inf, and the code of -0 is its only NaN",
    Specials.INF_NAN_ALL_ONES: "The code of all ones is NaN, and the one before it is Inf",
    Specials.INF_NAN_NEGATIVE_ZERO: "The code of all ones is Inf, and that of -0 is its only NaN",
}
_SUBNORMALS = {
    Subnormals.IEEE: "",
    Subnormals.ZERO: " It has no subnormals: every code with exponent 0 is a zero.",
    Subnormals.NORMAL: " It has no subnormals: exponent 0 holds zero and normal values.",
}


class EvidenceWords(NamedTuple):
    label: str
    meaning: str


@cache
def meanings(subject: str) -> dict[str, Any]:
    """One of the files in templates/report/meanings/."""
    file = files("fpconform.templates") / "report" / "meanings" / f"{subject}.toml"
    return tomllib.loads(file.read_text("utf-8"))


def evidence_of(name: str) -> EvidenceWords:
    return EvidenceWords(**meanings("evidence")[name])


def value_meaning(switch: str, spelling: str) -> str:
    """What a switch's value means. Empty for a number or a code."""
    by_switch = meanings("switches")
    return str({**by_switch["any"], **by_switch.get(switch, {})}.get(spelling, ""))


def edge_meaning(name: str) -> str:
    by_name = meanings("edges")
    return str(by_name.get(name) or by_name.get(name.rpartition(", ")[0], ""))


def format_meaning(kind: Format) -> str:
    if not kind.is_float:
        return f"An integer of {kind.bits} bits."
    sign = "a sign" if kind.signed else "no sign"
    largest = f"Its largest value is {value_text(kind, kind.largest)}. " if kind.is_narrow else ""
    return (
        f"A float of {kind.bits} bits: {sign}, {kind.exponent_bits} of exponent with the bias "
        f"{kind.bias}, and {kind.mantissa_bits} of mantissa. "
        f"{largest}{_SPECIALS[kind.specials]}.{_SUBNORMALS[kind.subnormals]}"
    )
