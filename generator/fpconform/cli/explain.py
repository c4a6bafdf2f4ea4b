"""`fpconform explain`."""

from typing import Any

import click

from fpconform.catalog.registry import find_case
from fpconform.cli.options import repeatable
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.explain.command import explained


# A negative VALUE looks like an option.
@click.command("explain", cls=StrictCommand, context_settings={"ignore_unknown_options": True})
@click.argument("op")
@click.argument("src")
@click.argument("dst")
@click.argument("value")
@click.option(
    "--scale",
    metavar="CODE|2^K",
    help="An E8M0 code or power, or another scale's value.  [default: the value 1]",
)
@click.option("--profile", metavar="NAME|FILE", help="Take the answer from this profile.")
@click.option("--rounding", metavar="MODE", help="Use this rounding instead of the operation's.")
@click.option("--seed", metavar="N", help="The seed of stochastic rounding.  [default: 0]")
@click.option("--index", type=int, default=0, metavar="N", help="The predicate of `cmpf`.")
@repeatable("--operand", "NAME=VALUE", "Another operand, such as a product's `y`.")
@click.option("--src2", metavar="FORMAT", help="The format of a product's `y`.  [default: SRC]")
def command(
    value: str, scale: str | None, seed: str | None, operand: tuple[str, ...], **names: Any
) -> int:
    """Show one result step by step.

    VALUE is a decimal (-0.3, inf, nan), a hex float (0x1.dp8) or raw bits (0x43e80000, 0b0110).
    For a block or a product, VALUE may list a row's values, separated by commas.
    """
    show("\n".join(explained(find_case(**names), value, scale, seed, operand)))
    return 0
