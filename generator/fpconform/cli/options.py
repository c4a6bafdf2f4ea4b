"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_SELECT = {
    "suite": ("NAME|FILE", "A built-in suite or a TOML file.  [default: exhaustive]"),
    "op": ("NAME", "Only this operation, or those matching a pattern."),
    "src": ("FORMAT", "Only this source format."),
    "dst": ("FORMAT", "Only this result format."),
    "profile": ("NAME|FILE", "Take the answers from this profile."),
    "rounding": ("MODE", "Use this rounding instead of each operation's own."),
}


def select_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the repeatable options that choose cases. The command gets them as `selection`."""

    @wraps(command)
    def with_selection(**arguments: Any) -> int:
        from fpconform.catalog.selection import Selection

        selection = Selection(**{name: arguments.pop(name) for name in _SELECT})
        return command(selection=selection, **arguments)

    decorated: Callable[..., int] = with_selection
    for name, (metavar, text) in reversed(_SELECT.items()):
        decorated = click.option(f"--{name}", multiple=True, metavar=metavar, help=text)(decorated)
    return decorated


def jobs_option(default: str) -> Callable[[Callable[..., int]], Callable[..., int]]:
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
