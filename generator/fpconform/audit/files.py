"""The report files that an audit writes."""

from pathlib import Path

from fpconform.base.saving import OutputFile

_JSON_START = rb'\s*\{\s*"schema": ?\d+,\s*"columns":'
_HTML_START = rb"<!doctype html>.*<title>.*: fpconform audit<"


def report_files(json: Path | None, html: Path | None) -> list[OutputFile]:
    named = ((json, _JSON_START), (html, _HTML_START))
    return [OutputFile(path, "an audit", start) for path, start in named if path]
