"""The cases of a generated pytest suite: cases.json, and their columns in data/."""

import gzip
import json
import zlib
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
from .returned import Encoding, NanRange, ResultLayout


class StoredColumn(NamedTuple):
    file: str
    value_size: int
    shape: list[int]

    def read(self, folder: Path) -> Bits:
        """Undo what fpconform's render/data_files.py does."""
        try:
            differences = gzip.decompress((folder / "data" / self.file).read_bytes())
            planes = np.frombuffer(differences, np.uint8).cumsum(dtype=np.uint8)
            rows = np.ascontiguousarray(planes.reshape(-1, self.shape[0]).T)
            return rows.view(f"<u{self.value_size}").reshape(self.shape)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"data/{self.file}: {error}; generate the suite again") from None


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

    supported: Mapping[str, list[str]]
    """The routes on which the baseline has it as supported, each with a product's shapes."""

    seeded: int | None
    folder: Path
    stored_columns: Mapping[str, StoredColumn]

    def columns(self) -> dict[str, Bits]:
        columns = {name: each.read(self.folder) for name, each in self.stored_columns.items()}
        if np.count_nonzero(columns["match"] != Match.UNSPECIFIED.value) != self.checked:
            raise InputError(f"the data of {self.case.id} does not match cases.json")
        return columns


class StoredSuite(NamedTuple):
    cases: list[StoredCase]
    not_tested: list[str]
    has_baseline: bool


@cache
def read_suite(folder: Path) -> StoredSuite:
    document = json.loads((folder / "cases.json").read_bytes())
    cases = [_stored_case(entry, folder) for entry in document["cases"]]
    if not cases or document.get("count") != len(cases):
        raise InputError(f"{folder / 'cases.json'} has lost cases; generate the suite again")
    return StoredSuite(cases, document["not_tested"], document["has_baseline"])


def _stored_case(entry: Mapping[str, Any], folder: Path) -> StoredCase:
    names = CaseNames(*(entry[name] for name in CaseNames._fields))
    results = entry["results"]
    encodings = {name: _encoding(*results[name]) for name in ("encoding", "scale") if results[name]}
    return StoredCase(
        BackendCase.of(names, entry["saturates"], entry["settings"]),
        tuple(entry["operands"]),
        ResultLayout(**{**results, **encodings}),
        entry["wave"],
        entry["block"],
        entry["checked"],
        {route: Known(**known) for route, known in entry["known"].items()},
        entry["supported"],
        entry["seeded"],
        folder,
        {name: StoredColumn(*each) for name, each in entry["columns"].items()},
    )


def _encoding(nans: list[int], sign_mask: int) -> Encoding:
    return Encoding(NanRange(*nans), sign_mask)
