"""The cases of a generated pytest suite: cases.json, and their columns in data/."""

import gzip
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..answers import Expected, Match
from ..arrays import Bits, Operands
from ..calling import BackendCase
from ..calls import CallLayout
from ..errors import InputError
from ..frequencies import TRIAL_PREFIX, Trials
from ..known import Known
from ..replay import NO_REPLAYS, ReplayPlan
from ..returned import Encoding, NanRange, ResultLayout
from ..running import Vectors
from ..shapes import SHAPES, Axes, Axis, Shape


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
    layout: CallLayout
    checked: int
    editions: list[int]

    width: tuple[float, str]
    """How wide the case's ranges are, and the summary's line for that."""

    known: Mapping[str, Known]
    """The baseline's entry for each route."""

    supported: Mapping[str, list[str]]
    """The routes on which the baseline has the case as supported, each with the shapes answered."""

    seeded: int | None
    folder: Path
    columns: Mapping[str, StoredColumn]

    def table(self) -> tuple[Vectors, ReplayPlan]:
        columns = {name: column.read(self.folder) for name, column in self.columns.items()}
        if np.count_nonzero(columns["match"] != Match.UNSPECIFIED.value) != self.checked:
            raise InputError(f"the data of {self.case.id} does not match cases.json")
        operands, answer = self._vectors(columns)
        shapes = list(map(Shape._make, columns[SHAPES].tolist())) if SHAPES in columns else []
        calls = self.layout.split(operands, shapes)
        return Vectors(self.layout, operands, answer, calls, self.editions), self._replay(columns)

    def _vectors(self, columns: Mapping[str, Bits], prefix: str = "") -> tuple[Operands, Expected]:
        bits, match = columns[f"{prefix}expected"], columns[f"{prefix}match"]
        answer = Expected(bits, match, columns.get(f"{prefix}other", np.zeros_like(bits)))
        return {name: columns[prefix + name] for name in self.layout.operands}, answer

    def _replay(self, columns: Mapping[str, Bits]) -> ReplayPlan:
        if "spread" not in columns:
            return NO_REPLAYS
        trials = None
        if (quarters := columns.get(f"{TRIAL_PREFIX}quarters")) is not None:
            trials = Trials(*self._vectors(columns, TRIAL_PREFIX), quarters)
        return ReplayPlan(
            columns["spread"], columns["calls"], self.layout.wave, self.seeded, trials
        )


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
    return StoredCase(
        BackendCase(**{field.name: entry[field.name] for field in fields(BackendCase)}),
        CallLayout(
            {name: _axes(axes) for name, axes in entry["operands"].items()},
            {name: _result(result) for name, result in entry["results"].items()},
            entry["wave"],
        ),
        entry["checked"],
        entry["editions"],
        tuple(entry["width"]),
        {route: Known(**known) for route, known in entry["known"].items()},
        entry["supported"],
        entry["seeded"],
        folder,
        {name: StoredColumn(*column) for name, column in entry["columns"].items()},
    )


def _result(entry: Mapping[str, Any]) -> ResultLayout:
    encodings = {name: _encoding(*entry[name]) for name in ("encoding", "scale") if entry[name]}
    return ResultLayout(**{**entry, **encodings, "axes": _axes(entry["axes"])})


def _axes(axes: list[list[Any]]) -> Axes:
    return tuple(map(Axis._make, axes))


def _encoding(nans: list[int], *masks: int) -> Encoding:
    return Encoding(NanRange(*nans), *masks)
