"""The C form: one harness, a table of cases, and columns in files that cases share."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fpconform.base.templates import render
from fpconform.families.amd.device import device_backend, needs_device_backend
from fpconform.families.ptx.device import cuda_backend, needs_cuda_backend
from fpconform.harness.arrays import Bits
from fpconform.harness.replay import LANES, short_calls, spread
from fpconform.model.cases import CaseNames
from fpconform.model.formats import FORMATS, Format, NanRange
from fpconform.render.c.baseline import Entry, baseline_entries
from fpconform.render.c.sweep import step_columns
from fpconform.render.forms import Files, Form, Options, Rendered
from fpconform.vectors.table import Table, little_endian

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
    wave: int
    packed_bits: int
    out_per_row: int
    nans: NanRange
    formats: tuple[Format, Format]
    columns: list[_Column]
    step_columns: list[_Column]
    known: list[Entry]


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
        waves = spread(table)
        calls = [LANES * len(waves), *short_calls(len(waves))]
        plan = {"spread": waves.astype(np.uint32), "calls": np.array(calls, np.uint32)}
        files: dict[str, bytes] = {}
        layout = table.case.layout
        summary = _Case(
            table.case.names,
            layout.wave,
            layout.packed_bits,
            layout.output.per_row,
            layout.result_format.nans,
            (table.case.source, table.case.target),
            _store(table, {**table.columns, **plan}, files),
            _store(table, step_columns(table.case), files),
            baseline_entries(table, options.baseline),
        )
        return Rendered(files, summary)

    def render_suite(self, summaries: Sequence[_Case], options: Options) -> Files:
        context = {"command": options.command, "cases": summaries, "formats": _formats(summaries)}
        amdgpu = needs_device_backend(each.names for each in summaries)
        cuda = needs_cuda_backend(each.names for each in summaries)
        devices = {"amdgpu": amdgpu, "cuda": cuda}
        return {
            **{f"c/{name}": render(f"c/{name}", **devices, **context) for name in _SOURCES},
            **(device_backend(options.command) if amdgpu else {}),
            **(cuda_backend(options.command) if cuda else {}),
        }


def _formats(cases: Sequence[_Case]) -> list[Format]:
    """The built-in formats, and any others that the cases use."""
    used = (each for case in cases for each in case.formats)
    return list(dict.fromkeys([*FORMATS.values(), *used]))
