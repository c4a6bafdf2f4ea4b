"""`fpconform diff`."""

from pathlib import Path

import click

from fpconform.check.json_report.document import read_report
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.report.difference import changes


@click.command("diff", cls=StrictCommand)
@click.argument("before", type=Path)
@click.argument("after", type=Path)
def command(before: Path, after: Path) -> int:
    """Say what changed between two --json reports.

    The exit status is 1 if any case changed.
    """
    found = changes(read_report(before), read_report(after))
    for lines in found:
        show("\n".join(lines))
    show(f"Cases that changed: {len(found):,}")
    return int(bool(found))
