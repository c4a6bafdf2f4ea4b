"""`fpconform verify`."""

from pathlib import Path

import click

from fpconform.cli.reporting import Outputs, report_options


@click.command()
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
def verify(
    results: tuple[Path, ...],
    case: str | None,
    profile: str | None,
    suite: str | None,
    formats: tuple[str, ...],
    outputs: Outputs,
) -> int:
    """Compare results from another machine with the model.

    RESULTS are csv, hex or npz files, one for each case, with the operand columns and `result`.
    """
    from fpconform.base.progress import progress_bar
    from fpconform.check.results import Report
    from fpconform.verify.run import verify_files

    known = outputs.known_faults()
    with progress_bar("Verifying") as progress:
        found = verify_files(results, case, profile, suite, formats, progress)
    return outputs.finish(Report("results files", found), known)
