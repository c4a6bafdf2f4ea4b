"""A user's own format, or one for each of a range of biases, declared in a TOML file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fpconform.base.origin import Origin
from fpconform.base.toml_file import (
    boolean,
    is_toml,
    known_keys,
    read_toml,
    split_choice,
    text,
    whole_number,
)
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.formats import (
    NAN_AS_NEGATIVE_ZERO,
    Format,
    Specials,
    Subnormals,
    built_in_format,
    is_built_in,
)

# A name becomes part of case ids, where a hyphen would end it.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_KEYS = (
    *("schema", "name", "exponent_bits", "mantissa_bits", "bias"),
    *("signed", "specials", "subnormals"),
)
# The bias keeps every value, times every scale, inside f64's normal range.
_RANGES = {"exponent_bits": range(1, 9), "mantissa_bits": range(8), "bias": range(-256, 513)}
_MOST_BIASES = 256


def find_formats(name: object) -> tuple[Format, ...]:
    """A built-in format, or those in a TOML file. FILE.toml@N is the one with the bias N."""
    if not is_toml(name):
        return (built_in_format(name),)
    path, bias = split_choice(name)
    with located(path):
        formats = _declared(known_keys(read_toml(path), _KEYS), Path(path).stem)
        chosen = tuple(declared for declared in formats if bias in (None, declared.bias))
        if not chosen:
            raise InputError(f"it declares no format with the bias {bias}")
        origin = Origin.of(path)
        return tuple(replace(declared, origin=origin) for declared in chosen)


def find_format(name: object) -> Format:
    first, *others = find_formats(name)
    if others:
        raise InputError(f"{name} has a range of biases; name one, as in {name}@{first.bias}")
    return first


def _declared(entries: Mapping[str, Any], default_name: str) -> list[Format]:
    if isinstance(entries.get("bias"), list):
        raise InputError("bias is a list; for a range, write bias = { from = 0, to = 63 }")
    if not isinstance(entries.get("bias"), Mapping):
        return [format_from_table(entries, default_name)]
    with located("bias"):
        ends = known_keys(entries["bias"], ("from", "to"))
        first, last = (whole_number(ends, key, _RANGES["bias"]) for key in ("from", "to"))
        if not 0 <= last - first < _MOST_BIASES:
            raise InputError(f"{first} to {last} must be a range of 1 to {_MOST_BIASES} biases")
    stem = text(entries, "name", default_name)
    return [
        format_from_table({**entries, "name": f"{stem}_{_suffix(bias)}", "bias": bias}, stem)
        for bias in range(first, last + 1)
    ]


def _suffix(bias: int) -> str:
    return f"b{bias}" if bias >= 0 else f"bm{-bias}"


def format_from_table(table: object, default_name: str) -> Format:
    entries = known_keys(table, _KEYS)
    name = text(entries, "name", default_name)
    if not _NAME.fullmatch(name):
        raise InputError(f"name {name!r} must be a letter, then up to 31 letters, digits or '_'")
    if is_built_in(name):
        raise InputError(f"name {name!r} belongs to a built-in format; set another `name`")
    signed = boolean(entries, "signed", default=True)
    kinds = {kind.value: kind for kind in Specials}
    specials = look_up("kind of specials", text(entries, "specials"), kinds)
    exponent_bits, mantissa_bits, bias = (
        whole_number(entries, key, allowed) for key, allowed in _RANGES.items()
    )
    declared = Format(
        name, exponent_bits, mantissa_bits, bias, specials, signed, subnormals=_subnormals(entries)
    )
    _refuse_impossible(declared)
    return declared


def _subnormals(entries: Mapping[str, Any]) -> Subnormals:
    if isinstance(entries.get("subnormals"), bool):
        raise InputError(
            'subnormals says what exponent field 0 holds: write "ieee" for subnormals, '
            '"zero" if all its codes are zero, or "normal" if all but one have a leading 1'
        )
    kinds = {kind.value: kind for kind in Subnormals}
    return look_up("value of subnormals", text(entries, "subnormals", Subnormals.IEEE.value), kinds)


def format_table(declared: Format) -> dict[str, Any]:
    """The format as a table that `format_from_table` reads."""
    numbers = {key: getattr(declared, key) for key in _RANGES}
    table = {**numbers, "signed": declared.signed, "specials": declared.specials.value}
    if declared.has_gap:
        table["subnormals"] = declared.subnormals.value
    return table


def _refuse_impossible(declared: Format) -> None:
    specials = f'specials = "{declared.specials.value}"'
    if not declared.is_narrow:
        raise InputError(f"sign, exponent and mantissa make {declared.bits} bits; the most is 8")
    if declared.specials in NAN_AS_NEGATIVE_ZERO and not declared.signed:
        raise InputError(f"{specials} needs a sign bit, since its NaN is the code of -0")
    if declared.specials is Specials.IEEE and not declared.mantissa_bits:
        raise InputError(f"{specials} needs a mantissa bit, to tell NaN from Inf")
    if declared.has_gap and not declared.mantissa_bits:
        raise InputError("with no mantissa bit there are no subnormal codes; leave subnormals out")
    if declared.largest < 1 << declared.mantissa_bits:
        raise InputError(f"{specials} leaves no normal value; add an exponent bit")
