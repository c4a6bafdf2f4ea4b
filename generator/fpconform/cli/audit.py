"""`fpconform audit`."""

import shutil
from pathlib import Path

import click

from fpconform.api.arguments import refuse_conflicts
from fpconform.audit.files import report_files
from fpconform.audit.json_report import audit_json
from fpconform.audit.observed import profile_name, require_replaceable
from fpconform.audit.run import AuditRequest, run_audit
from fpconform.audit.terminal import audit_lines
from fpconform.base.progress import progress_bar
from fpconform.base.saving import OutputFile, require_outputs, save
from fpconform.catalog.registry import find_profile
from fpconform.check.results import Exit
from fpconform.cli.options import file_option, repeatable, timeout_option
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.model.format_file import find_formats
from fpconform.model.formats import NARROW
from fpconform.report.html.audit import audit_html

_WIDTH_OF_A_FILE = (160, 24)


@click.command("audit", cls=StrictCommand)
@click.argument("backends", nargs=-1, metavar="[BACKEND]...")
@repeatable("--profile", "NAME|FILE", "Add a column for a profile.")
@repeatable("--dst", "FORMAT", "Only this narrow format.")
@timeout_option
@file_option("--json", "Write the audit as JSON.")
@file_option("--html", "Write the audit as one HTML page.")
@file_option("--write-profile", "Write one backend's switches as a profile.")
def command(
    backends: tuple[str, ...],
    profile: tuple[str, ...],
    dst: tuple[str, ...],
    timeout: float,
    json: Path | None,
    html: Path | None,
    write_profile: Path | None,
) -> int:
    """Compare overflow, Inf, NaN and other edges, side by side.

    With no BACKEND and no --profile, every available backend is audited.
    """
    files = report_files(json, html)
    for file in files:
        file.withdraw(profile)
    backends = tuple(dict.fromkeys(backends))
    formats = tuple(dict.fromkeys(each for name in dst for each in find_formats(name))) or NARROW
    profiles = tuple(dict.fromkeys(map(find_profile, profile)))
    refuse_conflicts(
        {
            "--dst takes a narrow format here": not all(each.is_narrow for each in formats),
            "--write-profile needs exactly one BACKEND": write_profile and len(backends) != 1,
        }
    )
    if write_profile:
        require_replaceable(write_profile)
        files.append(OutputFile(write_profile, "a profile", rb""))
    require_outputs(files, profile)

    name = profile_name(write_profile) if write_profile else None
    with progress_bar("Auditing") as progress:
        outcome, observed = run_audit(
            AuditRequest(backends, profiles, formats, timeout, name), progress
        )
    if json:
        save(json, audit_json(outcome))
    if html:
        save(html, audit_html(outcome))
    width = shutil.get_terminal_size(_WIDTH_OF_A_FILE).columns
    show("\n".join(audit_lines(outcome, width)))
    if write_profile:
        if not observed:
            click.echo(
                f"fpconform: {write_profile} not written: the backend broke or declined", err=True
            )
            return Exit.BROKEN
        save(write_profile, observed)
    return outcome.exit_status
