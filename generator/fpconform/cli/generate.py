"""`fpconform generate`."""

from pathlib import Path
from typing import Any

import click

from fpconform.api.arguments import pop_selection
from fpconform.base.plurals import counted
from fpconform.base.progress import progress_bar
from fpconform.base.workers import available_cores
from fpconform.cli.options import (
    jobs_option,
    kernel_option,
    repeatable,
    select_options,
    tool_option,
)
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.render.generate import (
    DEFAULT_FORMS,
    DEFAULT_PIPELINE,
    FORMS,
    Generation,
    find_drift,
    generate,
)

_MOST_DRIFT_LINES = 20


@click.command("generate", cls=StrictCommand)
@select_options
@repeatable("--emit", "FORMS", f"Any of {','.join(FORMS)}.  [default: {','.join(DEFAULT_FORMS)}]")
@click.option(
    "--pipeline",
    default=DEFAULT_PIPELINE,
    metavar="NAME|PASSES",
    help="How MLIR tests are lowered: apfloat, expand, emulate, or passes.  [default: apfloat]",
)
@tool_option
@kernel_option
@click.option("--no-fold", is_flag=True, help="Leave out the MLIR tests of constant folding.")
@click.option("--no-vector", is_flag=True, help="Leave out the MLIR tests on vector types.")
@repeatable(
    "--baseline",
    "FILE",
    "Make the suites accept exactly these faults. `builtin`: LLVM's, in MLIR tests.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if DIR is out of date.")
@jobs_option("one for each core")
@click.option(
    "-o", "--output", "folder", required=True, metavar="DIR", type=Path, help="The folder to write."
)
def command(check: bool, jobs: int | None, folder: Path, **options: Any) -> int:
    """Write vector files and pytest, MLIR and C suites."""
    request = Generation(pop_selection(options), **options)
    workers = jobs or available_cores()
    if check:
        with progress_bar("Comparing") as progress:
            problems = find_drift(request, folder, workers, progress)
        for problem in problems[:_MOST_DRIFT_LINES]:
            show(problem)
        state = f"out of date in {len(problems):,} files" if problems else "up to date"
        show(f"{folder} is {state}")
        return int(bool(problems))

    with progress_bar("Generating") as progress:
        done = generate(request, folder, workers, progress)
    for path in done.set_aside:
        click.echo(f"A generated file had been edited. Your version is now {path}", err=True)
    unmatched = request.selection.selected_nothing(done.selected)
    for line in (*unmatched, *request.lacking_forms(), *request.notes()):
        click.echo(line, err=True)
    show(f"Wrote {counted(len(done.selected), 'case')} as {done.files:,} files in {folder}")
    return 0
