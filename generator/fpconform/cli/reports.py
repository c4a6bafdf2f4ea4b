"""`fpconform merge` and `fpconform diff`."""

from pathlib import Path

import click

from fpconform.cli.reporting import Outputs, report_options


@click.command()
@click.argument("reports", nargs=-1, required=True, type=Path)
@report_options
def merge(reports: tuple[Path, ...], outputs: Outputs) -> int:
    """Join the --json reports of all the shards of one run."""
    from fpconform.check.combine import merge_shards
    from fpconform.check.json_report import read_report

    return outputs.finish(merge_shards([(path, read_report(path)) for path in reports]))


@click.command()
@click.argument("before", type=Path)
@click.argument("after", type=Path)
def diff(before: Path, after: Path) -> int:
    """Say what changed between two --json reports. Exits with 1 if anything did."""
    from fpconform.check.json_report import read_report
    from fpconform.report.difference import changes

    found = changes(read_report(before), read_report(after))
    for lines in found:
        click.echo("\n".join(lines))
    click.echo(f"Cases that changed: {len(found):,}")
    return int(bool(found))
