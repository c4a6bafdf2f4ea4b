"""`fpconform audit`."""

import shutil
from typing import Any

import click

from fpconform.api.auditing import audit_backends
from fpconform.audit.matrix import Audit
from fpconform.audit.terminal import audit_lines
from fpconform.cli.options import file_option, repeatable, timeout_option, title_option
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand

_WIDTH_OF_A_FILE = (160, 24)


@click.command("audit", cls=StrictCommand)
@click.argument("backends", nargs=-1, metavar="[BACKEND[@PROFILE]]...")
@click.option("--op", metavar="NAME", help="Report this product's accumulator, as for `dot`.")
@repeatable("--profile", "NAME|FILE", "Add a column for a profile.")
@repeatable("--dst", "FORMAT", "Only this narrow format; with `--op`, that of the elements.")
@timeout_option
@file_option("--json", "Write the audit as JSON.")
@file_option("--html", "Write the audit as one HTML page.")
@title_option
@file_option("--write-profile", "Write one backend's switches as a profile.")
def command(backends: tuple[str, ...], **options: Any) -> int:
    """Compare overflow, Inf, NaN and other edges, side by side.

    A backend is judged by the PROFILE after its @, or else by the one that it declares.
    With no BACKEND and no --profile, every available backend is audited.
    """
    return audit_backends(backends, **options, show=_show).exit_status


def _show(audit: Audit) -> None:
    width = shutil.get_terminal_size(_WIDTH_OF_A_FILE).columns
    show("\n".join(audit_lines(audit, width)))
