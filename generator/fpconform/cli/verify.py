"""`fpconform verify`."""

from pathlib import Path
from typing import Any

import click

from fpconform.api.arguments import command_line, pop_selection
from fpconform.api.outputs import Outputs
from fpconform.base.progress import progress_bar
from fpconform.cli.options import repeatable, report_options
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.verify.run import Verification, verify_files


@click.command("verify", cls=StrictCommand)
@click.argument("results", nargs=-1, required=True, type=Path)
@click.option("--case", metavar="ID", help="The case, if the file's name or header lacks its id.")
@repeatable("--profile", "NAME|FILE", "Take the answers from this profile.")
@repeatable(
    "--suite",
    "NAME|FILE",
    "The suite whose cases should have a file, with its inputs.  [default: exhaustive]",
)
@repeatable("--op", "NAME|FILE", "Look for files of this operation only.")
@repeatable("--src", "FORMAT", "Look for files of this source format only.")
@repeatable("--src2", "FORMAT", "Look for files of this format of `y` only.")
@repeatable("--dst", "FORMAT", "Look for files of this result format only.")
@repeatable("--rounding", "MODE|all", "Look for files of this rounding, not of the default one.")
@click.option("--format", "formats", multiple=True, metavar="FILE", help="A format of your own.")
@click.option("--radix", type=click.Choice([2, 10, 16]), help="The base of numbers without 0x.")
@click.option("--any-inputs", is_flag=True, help="Judge the files' own rows, however many.")
@report_options
def command(
    results: tuple[Path, ...],
    case: str | None,
    formats: tuple[str, ...],
    radix: int | None,
    any_inputs: bool,
    **options: Any,
) -> int:
    """Compare results from another machine with the model.

    RESULTS are csv, hex, tf or npz files, or folders of them. Each file holds one case, with the
    operand columns, `result` and perhaps `flags`. RESULTS may also be a log in which the C harness
    recorded many cases.
    """
    given = {"case": case, "format": formats, "radix": radix, "any_inputs": any_inputs, **options}
    selection = pop_selection(options)
    outputs = Outputs(**options)
    record = outputs.start(command_line("verify", results, given), results)
    known = outputs.known_faults()
    request = Verification(results, selection, case, formats, radix, any_inputs)
    with progress_bar("Verifying") as progress:
        report = verify_files(request, known, record, progress)
    return outputs.finish(report, known, show).exit_status
