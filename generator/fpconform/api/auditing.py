"""`fpconform audit`, from its options to its files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fpconform.api.arguments import refuse_conflicts
from fpconform.audit.files import audit_json, profile_file, report_files
from fpconform.audit.matrix import Audit
from fpconform.audit.observed import profile_name
from fpconform.audit.run import AuditRequest, run_audit
from fpconform.base.progress import progress_bar
from fpconform.base.saving import require_outputs, save
from fpconform.catalog.registry import find_profile
from fpconform.harness.errors import BackendError
from fpconform.model.format_file import find_formats
from fpconform.model.formats import NARROW
from fpconform.report.html.audit import audit_html


def audit_backends(
    backends: Sequence[str],
    *,
    profile: Sequence[str],
    dst: Sequence[str],
    timeout: float,
    json: Path | None,
    html: Path | None,
    write_profile: Path | None,
    show: Callable[[Audit], object],
) -> Audit:
    """`show` is given the audit even if the profile then cannot be written."""
    files = report_files(json, html)
    for file in files:
        file.withdraw(profile)
    backends = tuple(dict.fromkeys(backends))
    formats = tuple(dict.fromkeys(kind for name in dst for kind in find_formats(name))) or NARROW
    profiles = tuple(dict.fromkeys(map(find_profile, profile)))
    refuse_conflicts(
        {
            "--dst takes a narrow format here": not all(kind.is_narrow for kind in formats),
            "--write-profile needs exactly one BACKEND": write_profile and len(backends) != 1,
        }
    )
    if write_profile:
        files.append(profile_file(write_profile))
    require_outputs(files, profile)

    name = profile_name(write_profile) if write_profile else None
    request = AuditRequest(backends, profiles, formats, timeout, name)
    with progress_bar("Auditing") as progress:
        audit, profile_text = run_audit(request, progress)
    if json:
        save(json, audit_json(audit))
    if html:
        save(html, audit_html(audit))
    show(audit)
    if write_profile:
        if not profile_text:
            raise BackendError(f"{write_profile} not written: the backend broke or declined")
        save(write_profile, profile_text)
    return audit
