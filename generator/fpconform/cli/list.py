"""`fpconform list`."""

import click

from fpconform.api.listing import TOPICS
from fpconform.base.columns import aligned
from fpconform.catalog.selection import Selection
from fpconform.cli.options import select_options
from fpconform.cli.printing import show
from fpconform.cli.strict import StrictCommand
from fpconform.model.profiles.profile import OCP


@click.command("list", cls=StrictCommand)
@click.argument("topic", type=click.Choice([*TOPICS, "cases"]))
@select_options
def command(topic: str, **select: tuple[str, ...]) -> int:
    """List formats, operations, profiles, suites, backends or cases.

    The options apply only to `list cases`, which prints the id of each case that they select.
    """
    selection = Selection(**select)
    if topic == "cases":
        cases = [selected.case for selected in selection.cases([OCP])]
        show("\n".join(case.id for case in cases))
        for line in selection.selected_nothing(cases):
            click.echo(line, err=True)
    elif selection.arguments():
        raise click.UsageError(f"{selection.arguments()[0]} goes with `list cases` only")
    else:
        show(aligned(TOPICS[topic]()))
    return 0
