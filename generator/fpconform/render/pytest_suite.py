"""The pytest form: a test module, its harness and a data file for each case."""

import json
from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np

from fpconform.base.templates import render
from fpconform.harness.replay import LANES, short_calls, spread
from fpconform.render.forms import Files, Form, Options, Rendered
from fpconform.vectors.files import SCHEMA, npz_bytes
from fpconform.vectors.table import Table

_SOURCES = ("conftest.py", "fpconform_harness.py", "pytest.ini", "test_conformance.py")


class PytestSuite(Form):
    entry_points = ("pytest/cases.json",)

    def render_case(self, table: Table, options: Options) -> Rendered:
        layout = table.case.layout
        waves = spread(table)
        calls = [LANES * len(waves), *short_calls(len(waves))]
        replay = {
            "replay_waves": waves.astype(np.uint32),
            "replay_calls": np.array(calls, np.uint32),
        }
        summary = {
            **table.case.names._asdict(),
            "coverage": table.coverage.value,
            "operands": list(layout.operands),
            "result_bits": layout.result_format.bits,
            "float_type": layout.result_format.dtype_name,
            "packed_bits": layout.packed_bits,
            "elements": layout.elements,
            "out_per_row": layout.output.per_row,
            "wave": layout.wave,
            "nan": layout.result_format.nans,
            "checked": table.checked,
            "known": {
                key.route: {
                    "reason": known.reason,
                    "wrong": known.wrong,
                    "digest": hex(known.digest),
                }
                for key, known in options.baseline.items()
                if key.coverage == table.coverage.value
            },
        }
        data = npz_bytes({**table.columns, **replay})
        return Rendered({f"pytest/data/{table.case.id}.npz": data}, summary)

    def render_suite(self, summaries: Sequence[Any], options: Options) -> Files:
        files = {
            f"pytest/{name}": render(f"pytest/{name}", command=options.command) for name in _SOURCES
        }
        files["pytest/ml_dtypes_backend.py"] = render(
            "pytest/ml_dtypes_backend.py", command=options.command, source=_default_backend()
        )
        cases = ",\n".join(map(json.dumps, summaries))
        return files | {
            "pytest/cases.json": f'{{"schema": {SCHEMA}, "cases": [\n{cases}\n]}}\n'.encode()
        }


def _default_backend() -> str:
    """The source of the `ml_dtypes` runner, which imports nothing of fpconform."""
    return (resources.files("fpconform_runners") / "ml_dtypes_backend.py").read_text(
        encoding="utf-8"
    )
