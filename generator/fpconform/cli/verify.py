"""`fpconform verify`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fpconform.api.arguments import command_line
from fpconform.api.outputs import Outputs
from fpconform.base.progress import progress_bar
from fpconform.cli.options import report_options
from fpconform.cli.printing import show
from fpconform.verify.run import verify_files


@click.command("verify")
@click.argument("results", nargs=-1, required=True, type=Path)
@click.option("--case", metavar="ID", help="The case, if the file's name or header lacks its id.")
@click.option("--profile", metavar="NAME|FILE", help="Take the answers from this profile.")
@click.option(
    "--suite",
    metavar="NAME|FILE",
    help="The suite whose inputs each file must hold.  [default: exhaustive]",
)
@click.option("--format", "formats", multiple=True, metavar="FILE", help="A format of your own.")
@report_options
def command(
    results: tuple[Path, ...],
    case: str | None,
    profile: str | None,
    suite: str | None,
    formats: tuple[str, ...],
    **options: Any,
) -> int:
    """Compare results from another machine with the model.

    RESULTS are csv, hex or npz files, one for each case, with the operand columns and `result`.
    """
    outputs = Outputs(**options)
    given = {"case": case, "profile": profile, "suite": suite, "format": formats, **options}
    record = outputs.start(command_line("verify", results, given), results)
    known = outputs.known_faults()
    with progress_bar("Verifying") as progress:
        report = verify_files(results, case, profile, suite, formats, progress)
    return outputs.finish(replace(report, run=record), known, show).exit_status
