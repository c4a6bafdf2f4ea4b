"""`fpconform reproduce`."""

from pathlib import Path

import click

from fpconform.check.json_report.document import read_report
from fpconform.cli.strict import StrictCommand
from fpconform.reproduce.program import find_failure, reproducer


@click.command("reproduce", cls=StrictCommand)
@click.argument("report", type=click.Path(path_type=Path))
@click.option("--case", metavar="ID", help="The case.  [default: the first with a failure]")
@click.option("--route", metavar="NAME", help="The route.  [default: the first with a failure]")
@click.option(
    "--failure",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Which of the case's failures, counting from 1.  [default: 1]",
)
@click.option(
    "--as",
    "language",
    type=click.Choice(["python", "mlir", "llvm", "c"]),
    help="The program's language.  [default: the backend's]",
)
def command(
    report: Path, case: str | None, route: str | None, failure: int, language: str | None
) -> int:
    """Print a standalone program that shows one failure.

    REPORT is a file from `fpconform check --json`.
    """
    found = read_report(report)
    text = reproducer(found, *find_failure(found, case, route, failure), language)
    click.echo(text.encode(), nl=False)
    return 0
