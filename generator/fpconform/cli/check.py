"""`fpconform check`."""

from typing import Any

import click

from fpconform.api.checking import check_backend
from fpconform.cli.options import (
    jobs_option,
    kernel_option,
    repeatable,
    report_options,
    select_options,
    timeout_option,
    tool_option,
)
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand


@click.command("check", cls=StrictCommand)
@click.argument("backend")
@select_options
@repeatable("--route", "NAME", "Only this route of the backend.")
@click.option(
    "--pipeline",
    metavar="NAME|PASSES",
    help="For the backend mlir: apfloat, expand, emulate, or your own passes.",
)
@tool_option
@kernel_option
@click.option(
    "--cpu",
    metavar="NAME",
    help="Compile for only this processor.  [default: each level that this one can run]",
)
@click.option(
    "--sweep",
    is_flag=True,
    help="Run every input of up to 32 bits, as well as the tables.",
)
@repeatable("--scale", "CODE|all", "The E8M0 scales of a sweep.  [default: 0,127,254]")
@jobs_option("1")
@click.option("--shard", default="1/1", metavar="I/N", help="Do share I of N, counted from 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--resume", is_flag=True, help="Continue the interrupted run in the --json file.")
@timeout_option
@report_options
def command(backend: str, **options: Any) -> int:
    """Compare a backend with the model.

    \b
    BACKEND is the implementation under test, in one of these forms:
      NAME              A name from `fpconform list backends`.
      FILE.py:FUNCTION  A Python function. MODULE:FUNCTION also works.
      FILE.c:FUNCTION   A scalar function in C, C++ or a shared library.
      FILE.c, FILE.so   A source or library that defines `fpconform_backend`.
      exec:COMMAND      A program that answers on its standard output.
    """
    return check_backend(backend, **options, show=show).exit_status
