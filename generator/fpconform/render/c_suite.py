"""The C form: one harness, a table of cases, and columns in files that cases share."""

import hashlib
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpconform.model.cases import CaseNames
from fpconform.model.formats import FORMATS, NanRange
from fpconform.model.layout import WORD_BITS
from fpconform.render.c_amdgpu import device_backend, needs_device_backend
from fpconform.render.forms import Files, Form, Options, Rendered
from fpconform.render.jinja import render
from fpconform.vectors.replay import LANES, short_calls, spread
from fpconform.vectors.table import Table, little_endian

_SOURCES = (
    "Makefile",
    "cases.c",
    "compare.c",
    "compare.h",
    "crash.c",
    "data.c",
    "example_backend.c",
    "fpconform.h",
    "harness.h",
    "main.c",
    "report.c",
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
    columns: list[_Column]


class CSuite(Form):
    entry_points = ("c/Makefile", "c/cases.c")

    def render_case(self, table: Table, options: Options) -> Rendered:
        waves = spread(table)
        calls = [LANES * len(waves), *short_calls(len(waves))]
        plan = {"spread": waves.astype(np.uint32), "calls": np.array(calls, np.uint32)}
        files, columns = {}, []
        for name, values in {**table.columns, **plan}.items():
            content = little_endian(values).tobytes()
            file = f"{hashlib.sha256(content).hexdigest()[:_NAME_DIGITS]}.bin"
            files[f"c/data/{file}"] = content
            bits = WORD_BITS if name in plan else table.column_bits(name)
            checksum = zlib.crc32(content)
            columns.append(_Column(name, bits, len(values), values[0].size, file, checksum))
        layout = table.case.layout
        summary = _Case(
            table.case.names,
            layout.wave,
            layout.packed_bits,
            layout.output.per_row,
            layout.result_format.nans,
            columns,
        )
        return Rendered(files, summary)

    def render_suite(self, summaries: Sequence[_Case], options: Options) -> Files:
        context = {"command": options.command, "cases": summaries, "formats": FORMATS.values()}
        amdgpu = needs_device_backend(each.names for each in summaries)
        files = {f"c/{name}": render(f"c/{name}", amdgpu=amdgpu, **context) for name in _SOURCES}
        return {**files, **device_backend(options.command)} if amdgpu else files
