"""A user's own format, declared in a TOML file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fpconform.base.toml_file import is_toml, known_keys, read_toml, text
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.formats import (
    NAN_AS_NEGATIVE_ZERO,
    Format,
    Specials,
    built_in_format,
    is_built_in,
)

# A name becomes part of case ids, where a hyphen would end it.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_KEYS = ("schema", "name", "exponent_bits", "mantissa_bits", "bias", "signed", "specials")
# The bias keeps every value, times every scale, inside f64's normal range.
_RANGES = {"exponent_bits": range(1, 9), "mantissa_bits": range(8), "bias": range(-256, 513)}


def find_format(name: object) -> Format:
    """A built-in format, or the one in a TOML file."""
    if not is_toml(name):
        return built_in_format(name)
    with located(name):
        return format_from_table(read_toml(str(name)), Path(str(name)).stem)


def format_from_table(table: object, default_name: str) -> Format:
    entries = known_keys(table, _KEYS)
    name = text(entries, "name", default_name)
    if not _NAME.fullmatch(name):
        raise InputError(f"name {name!r} must be a letter, then up to 31 letters, digits or '_'")
    if is_built_in(name):
        raise InputError(f"name {name!r} belongs to a built-in format; set another `name`")
    signed = entries.get("signed", True)
    if not isinstance(signed, bool):
        raise InputError(f"signed must be true or false, not {signed!r}")
    kinds = {each.value: each for each in Specials}
    specials = look_up("kind of specials", text(entries, "specials"), kinds)
    exponent_bits, mantissa_bits, bias = (_number(entries, key) for key in _RANGES)
    declared = Format(name, exponent_bits, mantissa_bits, bias, specials, signed)
    _refuse_impossible(declared)
    return declared


def format_table(declared: Format) -> dict[str, Any]:
    """The format as a table that `format_from_table` reads."""
    numbers = {key: getattr(declared, key) for key in _RANGES}
    return {**numbers, "signed": declared.signed, "specials": declared.specials.value}


def _number(entries: Mapping[str, Any], key: str) -> int:
    if key not in entries:
        raise InputError(f"{key} is missing")
    value, allowed = entries[key], _RANGES[key]
    if type(value) is not int or value not in allowed:
        raise InputError(f"{key} must be from {allowed[0]} to {allowed[-1]}, not {value!r}")
    return value


def _refuse_impossible(declared: Format) -> None:
    specials = f'specials = "{declared.specials.value}"'
    if not declared.is_narrow:
        raise InputError(f"sign, exponent and mantissa make {declared.bits} bits; the most is 8")
    if declared.specials in NAN_AS_NEGATIVE_ZERO and not declared.signed:
        raise InputError(f"{specials} needs a sign bit, since its NaN is the code of -0")
    if declared.specials is Specials.IEEE and not declared.mantissa_bits:
        raise InputError(f"{specials} needs a mantissa bit, to tell NaN from Inf")
    if declared.largest < 1 << declared.mantissa_bits:
        raise InputError(f"{specials} leaves no normal value; add an exponent bit")
