"""The pytest form: a test module, a copy of the harness and the cases' columns."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fpconform import harness
from fpconform.backends.finding import registered_backends
from fpconform.base.templates import Files, render
from fpconform.base.toml_file import SCHEMA
from fpconform.harness.frequencies import TRIAL_PREFIX
from fpconform.render.data_files import data_file, data_files, in_folder
from fpconform.render.forms import Form, Options, Rendered, width_of
from fpconform.vectors.table import Table

_TEMPLATES = ("conftest.py", "pytest.ini", "test_conformance.py")


class PytestSuite(Form):
    entry_points = ("pytest/cases.json",)

    def render_case(self, table: Table, options: Options) -> Rendered:
        """harness/suite/stored.py reads what this writes."""
        case, layout = table.case.for_backend, table.case.layout.calls
        trials = table.replay.trials.columns if table.replay.trials else {}
        columns = {TRIAL_PREFIX + name: data_file(values) for name, values in trials.items()}
        columns |= data_files(table)
        baseline = options.baseline
        summary = {
            **vars(case),
            "coverage": table.coverage.value,
            **asdict(layout),
            "columns": {
                name: [file.name, file.value_size, file.shape] for name, file in columns.items()
            },
            "editions": table.editions,
            "checked": table.checked,
            "width": width_of(table),
            "seeded": table.replay.seeded,
            "supported": {
                route: baseline.shapes_of(case.id, route) for route in baseline.routes_of(case.id)
            },
            "known": {
                key.route: asdict(replace(known, intervals=()))
                for key, known in baseline.known.items()
                if key.coverage == table.coverage.value
            },
        }
        return in_folder("pytest/data", columns.values(), summary)

    def render_suite(self, summaries: Sequence[Any], options: Options) -> Files:
        command = options.command
        files = {
            f"pytest/{name}": render(f"pytest/{name}", command=command, above=False)
            for name in _TEMPLATES
        }
        files["test_options/conftest.py"] = render(
            "pytest/conftest.py", command=command, above=True
        )
        for name, path in _copied_modules().items():
            source = path.read_text(encoding="utf-8")
            files[f"pytest/{name}"] = render("copy.py", command=command, source=source)
        files["pytest/cases.json"] = _cases_json(summaries, options).encode()
        return files


def _cases_json(summaries: Sequence[Any], options: Options) -> str:
    """The text of cases.json, with one line for each case."""
    about = {"not_tested": options.not_tested, "has_baseline": options.baseline.is_given}
    header = json.dumps({"schema": SCHEMA, "count": len(summaries), **about})
    cases = ",\n".join(map(json.dumps, summaries))
    return header.removesuffix("}") + ', "cases": [\n' + cases + "\n]}\n"


def _copied_modules() -> dict[str, Path]:
    """The harness and the default backend, neither of which imports fpconform."""
    folder = Path(harness.__file__).parent
    modules = sorted(folder.rglob("*.py"))
    default = find_spec(registered_backends()["ml_dtypes"].module)
    assert default
    assert default.origin
    return {
        **{f"fpconform_harness/{path.relative_to(folder)}": path for path in modules},
        "ml_dtypes_backend.py": Path(default.origin),
    }
