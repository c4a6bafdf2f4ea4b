"""An instruction's TOML file."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from fpconform.base.origin import Origin
from fpconform.base.toml_file import beside, boolean, known_keys, read_toml, text, whole_number
from fpconform.families.own.instruction import FLAGS_SUFFIX, Instruction, Scale, Unselected
from fpconform.harness.errors import InputError, located, look_up
from fpconform.harness.words import WORD_BITS
from fpconform.model.cases import Operation
from fpconform.model.elementwise import CONVERT, EXTF, TRUNCF
from fpconform.model.format_file import find_formats
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.registers import Groups
from fpconform.model.rounding import Rounding, match_roundings

Choice = TypeVar("Choice", bound=Enum)

# A name becomes part of case ids, where a hyphen would end it. The dot marks a vendor's name.
_NAME = re.compile(r"(?=.{,48}\Z)[a-z][a-z0-9_]*(\.[a-z0-9_]+)+(?<!\.toml)")
_KEYS = (
    *("schema", "name", "src", "dst", "rounding", "elements", "src_width", "dst_width"),
    *("index", "unselected", "scale", "reverse", "relu", "flags"),
)
_MOST_ELEMENTS = 64  # In an operand, with those that the index does not select.
_MOST_INDICES = 64


def read_instruction(name: str, taken: Collection[str]) -> Instruction:
    """FILE.toml.flags names the flags of the instruction in FILE.toml."""
    path = Path(name.removesuffix(FLAGS_SUFFIX))
    with located(path):
        instruction = instruction_from_table(
            read_toml(path), path.stem, lambda pattern: find_formats(beside(path.parent, pattern))
        )
        if instruction.name in taken:
            raise InputError(f"name {instruction.name!r} belongs to a built-in operation")
        instruction = replace(instruction, origin=Origin.of(path))
        if not name.endswith(FLAGS_SUFFIX):
            return instruction
        if not instruction.has_flags:
            raise InputError(f"{instruction.name} has no flags; declare them with flags = true")
        return instruction.flags()


def instruction_from_table(
    table: object, default_name: str, find: Callable[[str], Iterable[Format]]
) -> Instruction:
    """The instruction that a table declares. `find` gives the formats for a name in it."""
    entries = known_keys(table, _KEYS)
    name = text(entries, "name", default_name).lower()
    if not _NAME.fullmatch(name):
        raise InputError(
            f"name {name!r} must be like `acme.cvt_pk`: up to 48 letters, digits, '_' and '.'"
        )
    sources, targets = (_formats(entries, key, find) for key in ("src", "dst"))
    generic = _generic_cast(sources, targets)
    scale = _choice(entries, "scale", Scale.NONE)
    scale_use = ScaleUse.NONE
    if scale is not Scale.NONE:
        if generic is CONVERT:
            raise InputError("a scale goes with a widening or a narrowing, not two narrow formats")
        scale_use = ScaleUse.MULTIPLY if generic is EXTF else ScaleUse.DIVIDE
    instruction = Instruction(
        name=name,
        summary=f"{_listed(sources)} to {_listed(targets)}",
        sources=sources,
        targets=targets,
        roundings=_roundings(entries, generic),
        scale_use=scale_use,
        scale_formats=(F32 if scale in (Scale.F32, Scale.F32_EXPONENT) else F8E8M0FNU,),
        count=whole_number(entries, "elements", range(1, _MOST_ELEMENTS + 1)),
        source_width=_width(entries, "src_width", sources),
        target_width=_width(entries, "dst_width", targets),
        groups=_groups(entries.get("index", {})),
        scale=scale,
        unselected=_choice(entries, "unselected", Unselected.KEPT),
        reverse=boolean(entries, "reverse", default=False),
        relu=boolean(entries, "relu", default=False),
        has_flags=boolean(entries, "flags", default=False),
    )
    _refuse_impossible(instruction)
    return instruction


def instruction_table(instruction: Operation) -> dict[str, Any]:
    """The instruction as a table that `instruction_from_table` reads."""
    assert isinstance(instruction, Instruction)
    widths = {"src_width": instruction.source_width, "dst_width": instruction.target_width}
    return {
        "src": [source.name for source in instruction.sources],
        "dst": [target.name for target in instruction.targets],
        "rounding": [rounding.value for rounding in instruction.roundings],
        "elements": instruction.count,
        **{key: width for key, width in widths.items() if width},
        "index": instruction.groups._asdict(),
        "unselected": instruction.unselected.value,
        "scale": instruction.scale.value,
        "reverse": instruction.reverse,
        "relu": instruction.relu,
        **({"flags": True} if instruction.has_flags else {}),
    }


def _generic_cast(sources: tuple[Format, ...], targets: tuple[Format, ...]) -> Operation:
    for cast in (EXTF, TRUNCF, CONVERT):
        if any(cast.accepts(source, target) for source in sources for target in targets):
            return cast
    raise InputError("src and dst must differ, and one of them must be narrow")


def _listed(formats: Iterable[Format]) -> str:
    return " or ".join(kind.name for kind in formats)


def _names(entries: Mapping[str, Any], key: str, default: str | None = None) -> list[str]:
    items = entries.get(key)
    if not isinstance(items, list):
        return [text(entries, key, default)]
    if not items or not all(isinstance(item, str) for item in items):
        raise InputError(f"{key} must be a name or a list of names, not {items!r}")
    return items


def _formats(
    entries: Mapping[str, Any], key: str, find: Callable[[str], Iterable[Format]]
) -> tuple[Format, ...]:
    formats = tuple(dict.fromkeys(kind for name in _names(entries, key) for kind in find(name)))
    for kind in formats:
        if not kind.is_float:
            raise InputError(f"{key} has {kind.name}, which is not a float")
        if kind.bits > WORD_BITS:
            raise InputError(f"{key} has {kind.name}, which does not fit a {WORD_BITS}-bit word")
    if len({kind.is_narrow for kind in formats}) > 1:
        raise InputError(f"{key} mixes narrow and wide formats; declare one instruction for each")
    return formats


def _roundings(entries: Mapping[str, Any], generic: Operation) -> tuple[Rounding, ...]:
    names = _names(entries, "rounding", Rounding.NEAREST_EVEN.value)
    roundings: list[Rounding] = []
    for name in names:
        possible = [mode for mode in match_roundings(name) if mode in generic.roundings]
        if not possible:
            raise InputError(f"there is no rounding {name} from {generic.summary}")
        roundings += possible
    return tuple(dict.fromkeys(roundings))


def _width(entries: Mapping[str, Any], key: str, formats: Iterable[Format]) -> int | None:
    allowed = range(max(kind.bits for kind in formats), WORD_BITS + 1)
    return whole_number(entries, key, allowed) if key in entries else None


def _groups(table: object) -> Groups:
    with located("[index]"):
        entries = known_keys(table, Groups._fields)
        allowed = range(1, _MOST_INDICES + 1)
        return Groups(**{key: whole_number(entries, key, allowed) for key in entries})


def _choice(entries: Mapping[str, Any], key: str, default: Choice) -> Choice:
    choices = {choice.value: choice for choice in type(default)}
    return look_up(f"value of {key}", text(entries, key, default.value), choices)


def _refuse_impossible(instruction: Instruction) -> None:
    groups = instruction.groups
    if instruction.has_flags and instruction.name.endswith(FLAGS_SUFFIX):
        raise InputError(f"with flags = true the name cannot end in {FLAGS_SUFFIX}, which is added")
    if (indices := math.prod(groups)) > _MOST_INDICES:
        raise InputError(f"[index] makes {indices:,} indices; the most is {_MOST_INDICES}")
    elements = instruction.count * max(groups.source, groups.destination)
    if elements > _MOST_ELEMENTS:
        raise InputError(f"an operand has {elements:,} elements; the most is {_MOST_ELEMENTS}")
    if groups.scale > 1 and instruction.scale is not Scale.E8M0:
        raise InputError('the index can select a scale only with scale = "e8m0"')
    if groups.destination == 1 and instruction.unselected is Unselected.ZERO:
        raise InputError("unselected needs an [index] that selects a destination")
