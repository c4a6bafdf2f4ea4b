"""The C form: one harness, a table of cases, and columns in files that cases share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

from fpconform.backends.shared_library import FIELD_OPERANDS, setting_texts
from fpconform.base.templates import Files, render
from fpconform.catalog.registry import FAMILIES
from fpconform.families import DeviceBackend, Family
from fpconform.harness.arrays import hex_code
from fpconform.harness.calling import CaseNames
from fpconform.harness.calls import CallLayout
from fpconform.harness.errors import LATE_DECLINE
from fpconform.harness.frequencies import SEED_COUNT, TOLERANCE, WRONG_FREQUENCY
from fpconform.harness.known import (
    NEWLY_TESTED,
    NO_ENTRY_APPLIED,
    OTHER_ELEMENTS,
    REQUIRED,
    SUPPORT_LOST,
)
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.returned import CODES, SCALES
from fpconform.harness.running import SEED_IGNORED
from fpconform.model.formats import FORMATS, Format
from fpconform.render.c import record
from fpconform.render.c.baseline import Entry, answered_calls, baseline_entries
from fpconform.render.c.sweep import step_columns
from fpconform.render.data_files import DataFile, data_file, data_files, in_folder
from fpconform.render.forms import Form, Options, Rendered, width_of
from fpconform.vectors.sweeps import NOTHING_SWEPT
from fpconform.vectors.table import Table

_FREESTANDING = ["baseline", "cases", "compare", "record", "report", "run", "sweep", "text"]
_HEADERS = ["compare", "fpconform", "harness", "hosted", "sweep", "text"]
_HOSTED = ["crash", "data", "gzip", "main", "progress"]
_SOURCES = (
    "CMakeLists.txt",
    "Makefile",
    "example_backend.c",
    *(f"{name}.c" for name in (*_FREESTANDING, *_HOSTED)),
    *(f"{name}.h" for name in _HEADERS),
    *(f"firmware/{name}" for name in ("embed.sh", "example_board.c", "firmware.c", "firmware.h")),
)
_CONFORMS = "The backend conforms in what was tested."
_WORDS = {
    "LATE_DECLINE": LATE_DECLINE,
    "NEWLY_TESTED": NEWLY_TESTED,
    "NO_ENTRY_APPLIED": NO_ENTRY_APPLIED,
    "NOTHING_SWEPT": NOTHING_SWEPT,
    "OTHER_ELEMENTS": OTHER_ELEMENTS,
    "RECORD_PREFIX": record.PREFIX,
    "RECORD_VERSION": str(record.VERSION),
    "REQUIRED": REQUIRED,
    "SEED_IGNORED": SEED_IGNORED,
    "SUPPORT_LOST": SUPPORT_LOST,
    "WRONG_FREQUENCY": WRONG_FREQUENCY,
}


class _Column(NamedTuple):
    name: str
    bits: int
    length: int
    per_row: int
    value_size: int
    file: str = ""
    crc32: int = 0
    values: Sequence[str] = ()
    """In place of a file, for a column that is short enough to stand in the source."""

    @property
    def array(self) -> str:
        """Its name in firmware."""
        return f"fpconform_u{8 * self.value_size}_{self.file.partition('.')[0]}"


class _Case(NamedTuple):
    names: CaseNames
    saturates: bool
    settings: tuple[str, ...]
    calls: CallLayout
    earlier_editions: tuple[int, ...]
    formats: tuple[Format, Format]
    columns: list[_Column]
    step_columns: list[_Column]
    entries: dict[str, Entry]
    supported: bool
    answered_calls: list[int]
    seeded: int | None
    trials: list[_Column]
    stamp: str
    width: tuple[float, str]


def _column(table: Table, name: str, file: DataFile) -> _Column:
    bits = table.column_bits(name) if name in table.columns else 8 * file.value_size
    rows, per_row = file.shape[0], math.prod(file.shape[1:])
    return _Column(name, bits, rows, per_row, file.value_size, file.name, file.crc32)


def _trial_columns(table: Table) -> Iterator[_Column]:
    if not table.replay.trials:
        return
    for name, values in table.replay.trials.columns.items():
        bits = 8 if name == "quarters" else table.column_bits(name)
        codes = [hex_code(code, bits) for code in values.flat]
        yield _Column(name, bits, len(values), values[0].size, values.itemsize, values=codes)


class CSuite(Form):
    entry_points = ("c/Makefile", "c/cases.c")

    def render_case(self, table: Table, options: Options) -> Rendered:
        columns = data_files(table)
        steps = {name: data_file(values) for name, values in step_columns(table.case).items()}
        summary = _Case(
            table.case.names,
            table.case.for_backend.saturates,
            setting_texts(table.case),
            table.case.layout.calls,
            table.earlier_editions,
            (table.case.source, table.case.target),
            [_column(table, name, file) for name, file in columns.items()],
            [_column(table, name, file) for name, file in steps.items()],
            baseline_entries(table, options.baseline),
            options.baseline.supports(table.case.id, MAIN_ROUTE),
            answered_calls(table, options.baseline),
            table.replay.seeded,
            list(_trial_columns(table)),
            f"{table.coverage.value} {record.calls_digest(table)}",
            width_of(table),
        )
        return in_folder("c/data", [*columns.values(), *steps.values()], summary)

    def render_suite(self, summaries: Sequence[_Case], options: Options) -> Files:
        devices = _devices([case.names for case in summaries])
        operands = (name for case in summaries for name in case.calls.operands)
        context = {
            "command": options.command,
            "cases": summaries,
            "settings": list(dict.fromkeys(case.settings for case in summaries)),
            "widths": sorted({case.width for case in summaries} | {(0, "")}),
            "columns": [
                column for case in summaries for column in case.columns + case.step_columns
            ],
            "freestanding": _FREESTANDING,
            "hosted": _HOSTED,
            "codes": CODES,
            "scales": SCALES,
            "conforms": _CONFORMS,
            "words": _WORDS,
            "formats": _formats(summaries),
            "operands": list(dict.fromkeys([*FIELD_OPERANDS, *operands])),
            "most_results": max((len(case.calls.results) for case in summaries), default=1),
            "devices": devices,
            "not_tested": options.not_tested,
            "has_baseline": options.baseline.is_given,
            "trial_seeds": SEED_COUNT,
            "trial_tolerance": TOLERANCE,
        }
        sources = {f"c/{name}": _source(f"c/{name}", context) for name in _SOURCES}
        for device in devices:
            sources |= device.sources(options.command)
        return sources


def _source(path: str, context: Mapping[str, object]) -> bytes:
    """A plain file is copied under the generated header. Any other has a template."""
    plain = files("fpconform.templates") / path
    if plain.is_file():
        return render("c/copy", source=plain.read_text("utf-8"), **context)
    return render(path, **context)


def _devices(cases: Sequence[CaseNames]) -> list[DeviceBackend]:
    """The device backends of the families whose operations or profiles the cases have."""
    operations, profiles = {case.op for case in cases}, {case.profile for case in cases}

    def is_used(family: Family) -> bool:
        has_operation = any(operation.name in operations for operation in family.operations)
        return has_operation or any(profile.name in profiles for profile in family.profiles)

    return [family.device for family in FAMILIES if family.device and is_used(family)]


def _formats(cases: Sequence[_Case]) -> list[Format]:
    """The built-in formats, and any others that the cases use."""
    used = (kind for case in cases for kind in case.formats)
    return list(dict.fromkeys([*FORMATS.values(), *used]))
