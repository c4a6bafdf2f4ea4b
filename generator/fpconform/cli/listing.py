"""`fpconform list`."""

from typing import TYPE_CHECKING

import click

from fpconform.cli.options import select_options

if TYPE_CHECKING:
    from fpconform.catalog.selection import Selection


@click.command("list")
@click.argument(
    "topic", type=click.Choice(["formats", "ops", "profiles", "suites", "backends", "cases"])
)
@select_options
def list_names(topic: str, selection: "Selection") -> int:
    """List what there is. The options choose among cases."""
    from fpconform.api.listing import TOPICS, aligned
    from fpconform.model.profiles.profile import OCP

    if topic == "cases":
        click.echo("\n".join(each.case.id for each in selection.cases([OCP])))
    elif selection.arguments():
        raise click.UsageError(f"{selection.arguments()[0]} goes with `list cases` only")
    else:
        click.echo(aligned(TOPICS[topic]()))
    return 0
