"""Baseline files: the faults that a CI job accepts for now. See docs/reference/files.md."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fpconform.base.toml_file import SCHEMA, known_keys, read_toml, text
from fpconform.harness.errors import InputError, located
from fpconform.harness.known import Known

BUILT_IN = "builtin"
"""The value of --baseline that asks for a backend's own."""

_SIZE_LIMIT = 16 << 20
_ENTRY_KEYS = ("case", "route", "coverage", "reason", "error", "wrong", "digest", "intervals")
_DIGEST = re.compile("0x[0-9a-f]{16}")


class Key(NamedTuple):
    case: str
    route: str
    coverage: str


Baseline = Mapping[Key, Known]


def read_baselines(paths: Iterable[str | os.PathLike[str]]) -> dict[Key, Known]:
    baseline: dict[Key, Known] = {}
    for path in paths:
        with located(path):
            document = read_toml(path, _SIZE_LIMIT)
            tables = known_keys(document, ("schema", "known")).get("known", [])
            if "schema" not in document or not isinstance(tables, list):
                raise InputError("not a baseline: it needs `schema = 1`, then [[known]] tables")
            for number, table in enumerate(tables, 1):
                with located(f"[[known]] number {number}"):
                    entries = known_keys(table, _ENTRY_KEYS)
                    key = Key(*(text(entries, name) for name in Key._fields))
                    if key in baseline:
                        raise InputError(f"{' '.join(key)} is given twice")
                    baseline[key] = _read_known(entries)
    return baseline


def _read_known(entries: Mapping[str, Any]) -> Known:
    reason = text(entries, "reason")
    if entries.get("error") is True:
        if entries.keys() & {"wrong", "digest", "intervals"}:
            raise InputError("an entry with `error = true` has no wrong answers to list")
        return Known(reason, error=True)
    wrong, digest = entries.get("wrong"), text(entries, "digest").lower()
    intervals = entries.get("intervals", [])
    if type(wrong) is not int or not 0 < wrong < 1 << 63:
        raise InputError(f"wrong must be a positive number, not {wrong!r}")
    if not _DIGEST.fullmatch(digest):
        raise InputError(f"digest must be 0x and 16 hex digits, not {digest!r}")
    if not isinstance(intervals, list) or not all(
        isinstance(each, dict) and all(type(value) in (str, int) for value in each.values())
        for each in intervals
    ):
        raise InputError("intervals must be a list of tables, as --write-baseline writes them")
    return Known(reason, wrong, int(digest, 16), tuple(intervals))


def baseline_text(baseline: Baseline) -> str:
    lines = [
        "# Known faults, from `fpconform check --write-baseline`. The reasons are yours to edit.",
        f"schema = {SCHEMA}",
    ]
    for key, known in sorted(baseline.items()):
        lines += ["", "[[known]]", *_pairs({**key._asdict(), "reason": known.reason})]
        if known.error:
            lines.append("error = true")
            continue
        lines += _pairs({"wrong": known.wrong, "digest": f"0x{known.digest:016x}"})
        intervals = [f"  {{ {', '.join(_pairs(each))} }}," for each in known.intervals]
        lines += ["intervals = [", *intervals, "]"]
    return "\n".join(lines) + "\n"


def _pairs(values: Mapping[str, str | int]) -> list[str]:
    # JSON's strings are TOML's, but for DEL and for surrogates.
    return [
        f"{key} = {json.dumps(value, ensure_ascii=False)}".replace("\x7f", "\\u007f")
        .encode(errors="replace")
        .decode()
        for key, value in values.items()
    ]
