"""One call of an operation that is no plain conversion: its operands, its results, and why."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from fpconform.catalog.registry import family_of
from fpconform.explain.reading import read_scale, read_value
from fpconform.explain.rounding import rounding_lines
from fpconform.explain.terminal import Line, answer_text, clause_text, input_lines, result_lines
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.errors import InputError, first_few, located, proper_spelling
from fpconform.harness.returned import block_place
from fpconform.harness.shapes import Shape, extents
from fpconform.model.cases import Case
from fpconform.model.exact import UNKNOWN
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.numbers import value_of
from fpconform.model.policy import SWITCHES
from fpconform.model.policy.declaration import Switch

_MOST_VALUES_SHOWN = 32
_BETWEEN_VALUES = re.compile(r"\s*,\s*|\s+")  # A report's operands have spaces.


def call_lines(case: Case, given: Mapping[str, str]) -> Iterator[Line]:
    """`given` has each operand's values, between commas or spaces. A matrix has one row."""
    columns = case.layout.operands
    texts = {name: "1" for name in columns if name.endswith("scale")}
    texts |= {name: "2^0" for name in texts if case.format_of(name) == F8E8M0FNU}
    texts |= {proper_spelling("operand", name, columns): text for name, text in given.items()}
    if missing := [name for name in columns if name not in texts]:
        raise InputError(f"{case.operation.name} needs --operand {missing[0]}=VALUE")
    words = {name: _BETWEEN_VALUES.split(texts[name].strip()) for name in columns}
    shape = Shape(1, 1, max(len(words[name]) for name in columns if not name.endswith("scale")))
    operands = {}
    for name, column in columns.items():
        kind = case.format_of(name)
        if not kind:
            raise InputError(f"{case.operation.name} cannot be explained: {name} has no format")
        is_power = kind == F8E8M0FNU and name.endswith("scale")
        read = [
            (read_scale(word), False) if is_power else read_value(word, kind)
            for word in words[name]
        ]
        codes = [code for code, _ in read]
        size = extents(column.axes, shape) if column.axes else column.shape(1)
        with located(name):
            if column.is_vector and shape.k < column.per_row:  # Zeros fill the rest of a group.
                rest = column.per_row - shape.k
                operands[name] = np.pad(_filled(codes, (1, shape.k), kind), [(0, 0), (0, rest)])
            else:
                operands[name] = _filled(codes, size, kind)
        yield from _operand_lines(name, kind, words[name], read)
    family = family_of(case)
    if family.explain:
        yield from family.explain(case, operands)
    conversion, exact = family.exact_result(case, operands) or (None, None)
    if conversion and exact and exact.kind[0] != UNKNOWN:
        yield from rounding_lines(case, conversion, exact, operands)
    yield from _clause_lines(case, operands)
    yield from result_lines(case, lambda other: _results(other, operands))


def _filled(codes: list[int], size: tuple[int, ...], kind: Format) -> Bits:
    """The codes as an array of this size. A single code fills all of it."""
    wanted = int(np.prod(size))
    if len(codes) not in (1, wanted):
        choices = f"one value or {wanted}" if wanted > 1 else "one value"
        raise InputError(f"give {choices}, not {len(codes)}")
    return np.resize(np.array(codes, kind.dtype), size)


def _operand_lines(
    name: str, kind: Format, words: list[str], read: list[tuple[int, bool]]
) -> Iterator[Line]:
    if name == "x" and len(read) == 1:
        ((code, was_rounded),) = read
        yield from input_lines(kind, code, words[0] if was_rounded else None)
        return
    values = [f"{kind.hex(code)} ({value_of(kind, code)})" for code, _ in read]
    yield name, first_few(values, _MOST_VALUES_SHOWN)
    if rounded := [word.strip() for word, (_, is_near) in zip(words, read, strict=True) if is_near]:
        listed = first_few(rounded, _MOST_VALUES_SHOWN)
        yield "note", f"rounded to the nearest {kind.name}: {listed}"


def _results(case: Case, operands: Operands) -> str:
    """All the answers, with equal neighbours joined."""
    layout, answers = case.layout, case.answers(operands)
    texts = []
    for part, (name, answer) in enumerate(zip(layout.calls.results, answers, strict=True)):
        places = np.arange(answer.bits.size)
        kinds = layout.format_number(places, part)
        own = [answer_text(layout.formats[kinds[at]], answer, at) for at in places.tolist()]
        for text, run in groupby(places.tolist(), own.__getitem__):
            label = [name] if len(answers) > 1 else []
            if len(places) > 1:
                label.append(_places_text(case, list(run)))
            texts.append(f"{', '.join(label)}: {text}" if label else text)
    return "; ".join(texts)


def _places_text(case: Case, places: list[int]) -> str:
    name = block_place if case.layout.leading_scale else "element {}".format
    return " to ".join(dict.fromkeys([name(places[0]), name(places[-1])]))


def _clause_lines(case: Case, operands: Operands) -> Iterator[Line]:
    """The switches for which another value would change an answer."""
    answer = _results(case, operands)
    for name, switch in SWITCHES.items():
        profiles = (case.profile.extend("", "", **{name: other}) for other in _ends(switch))
        changed = (replace(case, profile=profile) for profile in profiles)
        if any(_results(other, operands) != answer for other in changed):
            yield "clause", clause_text(case, name, case.policy.value(name))


def _ends(switch: Switch) -> list[Any]:
    """The switch's named values, and the least and the greatest of its numbers."""
    numbers = sorted(value for value in switch.choices if type(value) is int)
    return [value for value in switch.choices if value not in numbers[1:-1]]
