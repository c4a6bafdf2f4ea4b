"""`fpconform check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fpconform.cli.options import jobs_option, select_options

if TYPE_CHECKING:
    from fpconform.vectors.selection import Selection


@click.command()
@click.argument("backend")
@select_options
@click.option("--route", multiple=True, metavar="NAME", help="Only this route of the backend.")
@jobs_option("1")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=300,
    metavar="SECONDS",
    help="The longest that one call may take; 0 for no limit.  [default: 300]",
)
@click.option("--json", "json_file", type=Path, metavar="FILE", help="Write the report as JSON.")
def check(
    backend: str,
    selection: "Selection",
    route: tuple[str, ...],
    jobs: int | None,
    timeout: float,
    json_file: Path | None,
) -> int:
    """Compare a backend with the model.

    BACKEND is a name from `fpconform list backends`, FILE.py:FUNCTION or MODULE:FUNCTION.
    """
    from fpconform.check.calling import BackendError
    from fpconform.check.results import Exit, exit_status
    from fpconform.check.run import check_backend
    from fpconform.report.json_report import json_text
    from fpconform.report.progress import progress_bar
    from fpconform.report.saving import require_writable, save
    from fpconform.report.terminal import report_lines
    from fpconform.vectors.workers import Workers

    if json_file:
        require_writable(json_file)
    try:
        with progress_bar("Checking") as progress, Workers(jobs or 1, timeout) as workers:
            results = check_backend(backend, selection, route, workers, progress)
    except BackendError as error:
        click.echo(f"fpconform: {error}", err=True)
        return Exit.BROKEN
    if json_file:
        save(json_file, json_text(backend, results))
    click.echo("\n".join(report_lines(results)))
    return exit_status(results)
