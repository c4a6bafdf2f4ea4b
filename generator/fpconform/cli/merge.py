"""`fpconform merge`."""

from pathlib import Path
from typing import Any

import click

from fpconform.api.outputs import Outputs
from fpconform.check.combine import merge_shards
from fpconform.check.json_report import read_report
from fpconform.cli.options import report_options
from fpconform.cli.printing import show_report


@click.command("merge")
@click.argument("reports", nargs=-1, required=True, type=Path)
@report_options
def command(reports: tuple[Path, ...], **options: Any) -> int:
    """Join the --json reports of all the shards of one run."""
    outputs = Outputs(**options)
    merged = merge_shards([(path, read_report(path)) for path in reports])
    return show_report(outputs.finish(merged, outputs.known_faults()))
