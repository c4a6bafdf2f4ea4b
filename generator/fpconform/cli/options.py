"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

Decorator = Callable[[Callable[..., int]], Callable[..., int]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def repeatable(name: str, metavar: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=text)


def file_option(name: str, text: str) -> Decorator:
    return click.option(name, type=Path, metavar="FILE", help=text)


select_options = _together(
    repeatable("--suite", "NAME|FILE", "A built-in suite or a TOML file.  [default: exhaustive]"),
    repeatable("--op", "NAME|FILE", "Only this operation, or those matching a pattern."),
    repeatable("--src", "FORMAT", "Only this source format."),
    repeatable("--src2", "FORMAT", "Only matrix products whose `y` has this format."),
    repeatable("--dst", "FORMAT", "Only this result format."),
    repeatable("--profile", "NAME|FILE", "Take the answers from this profile."),
    repeatable("--rounding", "MODE|all", "Use this rounding instead of each operation's own."),
)
"""The fields of a `Selection`."""

title_option = click.option(
    "--title", metavar="TEXT", help="The HTML page's title, such as your product's name."
)

report_options = _together(
    repeatable("--baseline", "FILE", "Accept exactly these faults. `builtin`: the backend's own."),
    file_option(
        "--write-baseline", "Record the faults found. Other entries, reasons and comments are kept."
    ),
    file_option("--json", "Write the report as JSON."),
    file_option("--junit", "Write the report as JUnit XML."),
    file_option("--html", "Write the report as one HTML page, with pictures."),
    click.option(
        "--require-all", is_flag=True, help="Fail a case that is unsupported or has no results."
    ),
    repeatable("--note", "TEXT", "A line of your own for the report."),
    title_option,
)
"""The fields of `Outputs`."""


def jobs_option(default: str) -> Decorator:
    return click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"Worker processes.  [default: {default}]",
    )


timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=300,
    metavar="SECONDS",
    help="The longest that one call may take; 0 for no limit.  [default: 300]",
)

kernel_option = click.option(
    "--kernel",
    metavar="FILE",
    help="Your own `func.func @kernel`, in place of the arith operation.",
)

tool_option = click.option(
    "--tool", metavar="PATH", help="Your own *-opt, to run the pipeline in place of mlir-opt."
)
