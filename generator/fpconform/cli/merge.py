"""`fpconform merge`."""

from pathlib import Path
from typing import Any

import click

from fpconform.api.arguments import command_line
from fpconform.api.outputs import Outputs
from fpconform.check.json_report.document import read_report
from fpconform.check.merge import merge_reports
from fpconform.cli.options import report_options
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand


@click.command("merge", cls=StrictCommand)
@click.argument("reports", nargs=-1, required=True, type=Path)
@report_options
def command(reports: tuple[Path, ...], **options: Any) -> int:
    """Join the --json reports of one build.

    REPORTS may be the shards of one run, or runs of different cases.
    """
    outputs = Outputs(**options)
    record = outputs.start(command_line("merge", reports, options), reports)
    merged = merge_reports([(path, read_report(path)) for path in reports], record)
    known = outputs.known_faults().for_tools(merged.run.tools)
    return outputs.finish(merged, known, show).exit_status
