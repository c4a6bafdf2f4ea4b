"""`fpconform audit`, from its options to its files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from json import dumps
from pathlib import Path

from fpconform.api.arguments import refuse_conflicts
from fpconform.audit.matrix import Audit
from fpconform.audit.observed import PROFILE_HEADER, profile_name
from fpconform.audit.products import product_requests
from fpconform.audit.run import AuditRequest, run_audit
from fpconform.audit.subject import Subject, split_profile
from fpconform.base.progress import progress_bar
from fpconform.base.saving import OutputFile, require_outputs, save
from fpconform.base.toml_file import SCHEMA
from fpconform.catalog.registry import find_profile
from fpconform.harness.errors import BackendError, InputError
from fpconform.model.format_file import find_formats
from fpconform.model.formats import NARROW
from fpconform.report.html.audit import audit_html

_NO_MODEL = "the answers fit no model, so declare only accumulator_bits, such as 24 for f32 sums"
_JSON_START = rb'\s*\{\s*"schema": ?\d+,\s*"columns":'
_HTML_START = rb"<!doctype html>.*<title>.*: fpconform audit<"


def audit_backends(
    backends: Sequence[str],
    *,
    op: str | None,
    profile: Sequence[str],
    dst: Sequence[str],
    timeout: float,
    json: Path | None,
    html: Path | None,
    title: str | None,
    write_profile: Path | None,
    show: Callable[[Audit], object],
) -> Audit:
    """`show` is given the audit even if the profile then cannot be written."""
    files = report_files(json, html)
    named = list(map(split_profile, backends))
    inputs = [*profile, *(judge for _, judge in named if judge)]
    for file in files:
        file.withdraw(inputs)
    subjects = tuple(
        dict.fromkeys(
            Subject(backend, find_profile(judge) if judge else None) for backend, judge in named
        )
    )
    formats = tuple(dict.fromkeys(kind for name in dst for kind in find_formats(name)))
    profiles = tuple(dict.fromkeys(map(find_profile, profile)))
    refuse_conflicts(
        {
            "--dst takes a narrow format here": not all(kind.is_narrow for kind in formats),
            "--write-profile needs exactly one BACKEND": write_profile and len(subjects) != 1,
            "--title goes with --html": title is not None and not html,
            "--op probes backends, so it takes no --profile": op is not None and profiles,
            "--write-profile with --op takes at most one --dst": (
                write_profile and op is not None and len(formats) > 1
            ),
        }
    )
    if write_profile:
        files.append(profile_file(write_profile))
    require_outputs(files, inputs)

    name = profile_name(write_profile) if write_profile else None
    if op is None:
        request = AuditRequest(subjects, profiles, formats or NARROW, timeout, name)
    else:
        request = AuditRequest(subjects, (), (), timeout, name, product_requests(op, formats))
    with progress_bar("Auditing") as progress:
        audit, profile_text = run_audit(request, progress)
    if json:
        save(json, dumps({"schema": SCHEMA, **asdict(audit)}, indent=1) + "\n")
    if html:
        save(html, audit_html(audit, formats, title))
    show(audit)
    if write_profile:
        if not profile_text:
            probed = any(column.accumulator for column in audit.columns)
            reason = _NO_MODEL if probed else "the backend broke or declined"
            raise BackendError(f"{write_profile} not written: {reason}")
        save(write_profile, profile_text)
    return audit


def report_files(json: Path | None, html: Path | None) -> list[OutputFile]:
    named = ((json, _JSON_START), (html, _HTML_START))
    return [OutputFile(path, "an audit", start) for path, start in named if path]


def profile_file(path: Path) -> OutputFile:
    if path.suffix.lower() != ".toml":
        raise InputError(f"cannot write {path}: --profile reads only files that end in .toml")
    start = re.escape(PROFILE_HEADER.encode())
    return OutputFile(path, "a profile that `fpconform audit` wrote", start)
