"""The cases of a generated pytest suite: cases.json, and a table for each in data/."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .answers import Match
from .arrays import Bits
from .calling import BackendCase, CaseNames
from .errors import InputError
from .known import Known
from .returned import NanRange, ResultLayout


@dataclass(frozen=True)
class StoredCase:
    case: BackendCase
    operands: tuple[str, ...]
    layout: ResultLayout
    wave: int
    block: int
    checked: int

    known: Mapping[str, Known]
    """The baseline's entry for each route."""

    supported: tuple[str, ...]
    """The routes on which the baseline has it as supported."""

    seeded: int | None
    path: Path

    def columns(self) -> dict[str, Bits]:
        with np.load(self.path, allow_pickle=False) as data:
            columns = dict(data)
        if np.count_nonzero(columns["match"] != Match.UNSPECIFIED.value) != self.checked:
            raise InputError(f"data/{self.path.name} does not match cases.json")
        return columns


class StoredSuite(NamedTuple):
    cases: list[StoredCase]
    not_tested: list[str]


@cache
def read_suite(folder: Path) -> StoredSuite:
    document = json.loads((folder / "cases.json").read_bytes())
    cases = [_stored_case(entry, folder) for entry in document["cases"]]
    if not cases or document.get("count") != len(cases):
        raise InputError(f"{folder / 'cases.json'} has lost cases; generate the suite again")
    return StoredSuite(cases, document["not_tested"])


def _stored_case(entry: Mapping[str, Any], folder: Path) -> StoredCase:
    names = CaseNames(*(entry[name] for name in CaseNames._fields))
    results = entry["results"]
    nans = {name: NanRange(*results[name]) for name in ("nans", "scale_nans") if results[name]}
    return StoredCase(
        BackendCase.of(names, entry["saturates"], entry["settings"]),
        tuple(entry["operands"]),
        ResultLayout(**{**results, **nans}),
        entry["wave"],
        entry["block"],
        entry["checked"],
        {route: Known(**known) for route, known in entry["known"].items()},
        tuple(entry["supported"]),
        entry["seeded"],
        folder / "data" / f"{names.id}.npz",
    )
