"""Reads baseline files. Schema 1 has a table for each entry, and schema 2 one for each fault."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from fpconform.base.toml_file import known_keys, read_toml, require_schema, text
from fpconform.baseline.braces import expand
from fpconform.baseline.entries import BASELINE_SCHEMA, Answered, Baseline, Key
from fpconform.harness.errors import InputError, located
from fpconform.harness.known import CONDITION, Known

_SIZE_LIMIT = 16 << 20
_MOST_SUPPORTED = 1 << 20
_DIGEST = re.compile("0x[0-9a-f]{16}")
_SHAPE = re.compile(r"\d+x\d+(x\d+)?")
_CASE_KEYS = (*Key._fields, "error", "wrong", "digest", "unjudged", "rows", "intervals")
_TABLES = {1: ("known",), 2: ("fault", "supported")}

_Entry = tuple[Key, Known]


def read_baselines(paths: Sequence[str | os.PathLike[str]]) -> Baseline:
    # By condition. The empty one is for the tables that have none.
    known: dict[str, dict[Key, Known]] = defaultdict(dict)
    supported: dict[str, set[Answered]] = defaultdict(set)
    for path in paths:
        with located(path):
            tables = _tables(read_toml(path, _SIZE_LIMIT))
            for number, table in enumerate(tables.get("known", []), 1):
                with located(f"[[known]] number {number}"):
                    _add_entries(known[""], _read_known(table))
            for number, table in enumerate(tables.get("fault", []), 1):
                with located(f"[[fault]] number {number}"):
                    entries = known_keys(table, ("reason", "versions", "link", "only", "cases"))
                    _add_entries(known[_condition(entries)], _read_fault(entries))
            for number, table in enumerate(tables.get("supported", []), 1):
                with located(f"[[supported]] number {number}"):
                    entries = known_keys(table, ("routes", "shapes", "only", "cases"))
                    _add_supported(supported[_condition(entries)], entries)
    parts = {
        condition: Baseline(known[condition], frozenset(supported[condition]))
        for condition in sorted({"", *known, *supported})
    }
    return replace(parts.pop(""), only=parts, is_given=bool(paths))


def _condition(entries: Mapping[str, Any]) -> str:
    written = text(entries, "only", "")
    condition = " ".join(re.sub("<|>=", r" \g<0> ", written).split())
    if condition and not CONDITION.fullmatch(condition):
        raise InputError(f'only must be like "LLVM < 23" or "LLVM >= 23", not {written!r:.80}')
    return condition


def _tables(document: Mapping[str, Any]) -> dict[str, list[Any]]:
    schemas = [value for key, value in document.items() if key.lower() == "schema"]
    rest = {key: value for key, value in document.items() if key.lower() != "schema"}
    if len(schemas) != 1:
        raise InputError(f"not a baseline: it needs `schema = {BASELINE_SCHEMA}`, then its tables")
    require_schema(schemas[0], BASELINE_SCHEMA)
    tables = known_keys(rest, _TABLES[schemas[0]])
    for name, value in tables.items():
        if not isinstance(value, list):
            raise InputError(f"not a baseline: {name} must be [[{name}]] tables")
    return tables


def _add_entries(known: dict[Key, Known], entries: Iterable[_Entry]) -> None:
    for key, entry in entries:
        if key in known:
            raise InputError(f"{' '.join(key)} is given twice")
        known[key] = entry


def _add_supported(supported: set[Answered], entries: Mapping[str, Any]) -> None:
    routes = _texts(entries, "routes")
    shapes = [shape.lower() for shape in _texts(entries, "shapes")] if entries.get("shapes") else []
    if malformed := [shape for shape in shapes if not _SHAPE.fullmatch(shape)]:
        raise InputError(f'a shape must be like "16x8x32", not {malformed[0]!r:.80}')
    for pattern in _texts(entries, "cases"):
        cases = expand(pattern)
        if len(supported) + len(cases) * len(routes) * (1 + len(shapes)) > _MOST_SUPPORTED:
            raise InputError(f"it has more than the limit of {_MOST_SUPPORTED:,} cases and shapes")
        supported.update(map(Answered._make, product(cases, routes, ["", *shapes])))


def _read_known(table: object) -> list[_Entry]:
    entries = known_keys(table, (*_CASE_KEYS, "reason"))
    return _read_case(entries, Known(text(entries, "reason")))


def _read_fault(entries: Mapping[str, Any]) -> list[_Entry]:
    versions = _texts(entries, "versions") if entries.get("versions") else ()
    fault = Known(text(entries, "reason"), versions=versions, link=text(entries, "link", ""))
    if not isinstance(entries.get("cases"), list):
        raise InputError("cases must be a list of tables, as --write-baseline writes them")
    found = []
    for number, line in enumerate(entries["cases"], 1):
        with located(f"case number {number}"):
            found += _read_case(known_keys(line, _CASE_KEYS), fault)
    return found


def _read_case(entries: Mapping[str, Any], fault: Known) -> list[_Entry]:
    error = entries.get("error", False)
    if not isinstance(error, bool | str):
        raise InputError(f"error must be true or the start of its text, not {error!r}")
    entry = replace(fault, error=bool(error), signature=error if isinstance(error, str) else "")
    has_answers = entries.keys() & {"wrong", "digest", "intervals"}
    if error is True and has_answers:
        raise InputError("an entry with `error = true` has no wrong answers to list")
    if has_answers or not error:
        entry = _with_answers(entries, entry)
    case, coverage = text(entries, "case"), text(entries, "coverage")
    return [(Key(case, route, coverage), entry) for route in _texts(entries, "route")]


def _with_answers(entries: Mapping[str, Any], entry: Known) -> Known:
    wrong, intervals = _count(entries, "wrong"), entries.get("intervals", [])
    rows = _count(entries, "rows") if "rows" in entries else None
    digest = _digest(entries, "digest")
    unjudged = _digest(entries, "unjudged") if "unjudged" in entries else None
    if not isinstance(intervals, list) or not all(map(_is_interval, intervals)):
        raise InputError("intervals must be a list of tables, as --write-baseline writes them")
    return replace(
        entry, wrong=wrong, digest=digest, unjudged=unjudged, rows=rows, intervals=tuple(intervals)
    )


def _is_interval(item: object) -> bool:
    return isinstance(item, dict) and all(type(value) in (str, int) for value in item.values())


def _count(entries: Mapping[str, Any], key: str) -> int:
    count = entries.get(key)
    if type(count) is not int or not 0 < count < 1 << 63:
        raise InputError(f"{key} must be a positive number, not {count!r}")
    return count


def _digest(entries: Mapping[str, Any], key: str) -> int:
    digest = text(entries, key).lower()
    if not _DIGEST.fullmatch(digest):
        raise InputError(f"{key} must be 0x and 16 hex digits, not {digest!r}")
    return int(digest, 16)


def _texts(entries: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """A string, or a list of them."""
    values = entries.get(key)
    listed = values if isinstance(values, list) and values else [values]
    return tuple(text({key: value}, key) for value in listed)
