"""The C form: one harness, a table of cases, and columns in files that cases share."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fpconform.backends.shared_library import FIELD_OPERANDS
from fpconform.base.templates import Files, render
from fpconform.catalog.registry import FAMILIES
from fpconform.families import DeviceBackend
from fpconform.harness.arrays import Bits, little_endian
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import LATE_DECLINE
from fpconform.harness.known import SUPPORT_LOST
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.returned import NanRange
from fpconform.harness.running import SEED_IGNORED
from fpconform.model.formats import FORMATS, Format
from fpconform.render.c.baseline import Entry, baseline_entries
from fpconform.render.c.sweep import step_columns
from fpconform.render.forms import Form, Options, Rendered
from fpconform.vectors.table import Table

_SOURCES = (
    "Makefile",
    "baseline.c",
    "cases.c",
    "compare.c",
    "compare.h",
    "crash.c",
    "data.c",
    "example_backend.c",
    "fpconform.h",
    "harness.h",
    "main.c",
    "progress.c",
    "report.c",
    "steps.c",
    "sweep.c",
    "sweep.h",
)
_NAME_DIGITS = 16


class _Column(NamedTuple):
    name: str
    bits: int
    length: int
    per_row: int
    file: str
    crc32: int


class _Case(NamedTuple):
    names: CaseNames
    saturates: bool
    operands: tuple[str, ...]
    wave: int
    packed_bits: int
    out_per_row: int
    nans: NanRange
    formats: tuple[Format, Format]
    columns: list[_Column]
    step_columns: list[_Column]
    known: list[Entry]
    supported: bool
    seeded: int | None


def _store(table: Table, arrays: Mapping[str, Bits], files: dict[str, bytes]) -> list[_Column]:
    """Add each array to `files`, named by its contents."""
    columns = []
    for name, values in arrays.items():
        content = little_endian(values).tobytes()
        file = f"{hashlib.sha256(content).hexdigest()[:_NAME_DIGITS]}.bin"
        files[f"c/data/{file}"] = content
        bits = table.column_bits(name) if name in table.columns else 8 * values.itemsize
        columns.append(_Column(name, bits, len(values), values[0].size, file, zlib.crc32(content)))
    return columns


class CSuite(Form):
    entry_points = ("c/Makefile", "c/cases.c")

    def render_case(self, table: Table, options: Options) -> Rendered:
        plan = {"spread": table.replay.spread, "calls": table.replay.lengths}
        files: dict[str, bytes] = {}
        layout = table.case.layout
        summary = _Case(
            table.case.names,
            table.case.for_backend.saturates,
            tuple(layout.operands),
            layout.wave,
            layout.packed_bits,
            layout.output.per_row,
            layout.result_format.nans,
            (table.case.source, table.case.target),
            _store(table, {**table.columns, **plan}, files),
            _store(table, step_columns(table.case), files),
            baseline_entries(table, options.baseline),
            options.baseline.supports(table.case.id, MAIN_ROUTE),
            table.replay.seeded,
        )
        return Rendered(files, summary)

    def render_suite(self, summaries: Sequence[_Case], options: Options) -> Files:
        devices = _devices({each.names.op for each in summaries})
        operands = (name for each in summaries for name in each.operands)
        context = {
            "command": options.command,
            "cases": summaries,
            "formats": _formats(summaries),
            "field_operands": FIELD_OPERANDS,
            "operands": list(dict.fromkeys([*FIELD_OPERANDS, *operands])),
            "devices": devices,
            "not_tested": options.not_tested,
            "late_decline": LATE_DECLINE,
            "seed_ignored": SEED_IGNORED,
            "support_lost": SUPPORT_LOST,
        }
        files = {f"c/{name}": render(f"c/{name}", **context) for name in _SOURCES}
        for device in devices:
            files |= device.sources(options.command)
        return files


def _devices(operations: set[str]) -> list[DeviceBackend]:
    return [
        family.device
        for family in FAMILIES
        if family.device and any(each.name in operations for each in family.operations)
    ]


def _formats(cases: Sequence[_Case]) -> list[Format]:
    """The built-in formats, and any others that the cases use."""
    used = (each for case in cases for each in case.formats)
    return list(dict.fromkeys([*FORMATS.values(), *used]))
