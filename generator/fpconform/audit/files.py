"""The files that an audit writes."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from fpconform.audit.matrix import Audit
from fpconform.base.saving import OutputFile
from fpconform.base.toml_file import SCHEMA
from fpconform.harness.errors import InputError

PROFILE_HEADER = "# Written by `fpconform audit --write-profile`, which may replace it."

_JSON_START = rb'\s*\{\s*"schema": ?\d+,\s*"columns":'
_HTML_START = rb"<!doctype html>.*<title>.*: fpconform audit<"


def report_files(json: Path | None, html: Path | None) -> list[OutputFile]:
    named = ((json, _JSON_START), (html, _HTML_START))
    return [OutputFile(path, "an audit", start) for path, start in named if path]


def profile_file(path: Path) -> OutputFile:
    if path.suffix.lower() != ".toml":
        raise InputError(f"cannot write {path}: --profile reads only files that end in .toml")
    start = re.escape(PROFILE_HEADER.encode())
    return OutputFile(path, "a profile that `fpconform audit` wrote", start)


def audit_json(audit: Audit) -> str:
    return json.dumps({"schema": SCHEMA, **asdict(audit)}, indent=1) + "\n"
