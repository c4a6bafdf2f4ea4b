"""The report that --json writes."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from fpconform.check.results import Result
from fpconform.vectors.files import SCHEMA


def json_text(backend: str, results: Sequence[Result]) -> str:
    document = {"schema": SCHEMA, "backend": backend, "cases": [asdict(each) for each in results]}
    return json.dumps(document, indent=1) + "\n"
