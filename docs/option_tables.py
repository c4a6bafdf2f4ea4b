"""Rewrites the option tables of reference/commands.md from the click commands.

A table lies between `<!-- options COMMAND... -->` and `<!-- end -->`. It lists the options that
all of those commands share, in the first one's words, except the ones that an earlier table has
listed for them.
"""

import re
from pathlib import Path

import click

from fpconform.cli.main import fpconform

PAGE = Path(__file__).parent / "reference" / "commands.md"
_TABLE = re.compile(r"(<!-- options ([a-z ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEADER = ["| Option | Effect |", "|---|---|"]


def _row(option: click.Option, context: click.Context) -> str:
    spelling, text = option.get_help_record(context) or (option.opts[0], "")
    text = re.sub(r"\[default: (.*?)\]", r"Default: \1.", text)
    text = re.sub(r"\[x>=.*?\]", "", text).replace("[required]", "Required.")
    if option.multiple:
        spelling += "..."
    cells = (f"`{spelling}`", " ".join(text.split()))
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _rows_by_command() -> dict[str, dict[str, str]]:
    """Each command's rows, by option."""
    context = click.Context(fpconform)
    rows = {}
    for name in fpconform.list_commands(context):
        command = fpconform.get_command(context, name)
        assert command
        options = [param for param in command.params if isinstance(param, click.Option)]
        shown = [option for option in options if not option.hidden]
        rows[name] = {option.opts[0]: _row(option, context) for option in shown}
    return rows


def with_current_tables(page: str) -> str:
    """The page with its tables rewritten. Raises `ValueError` if an option is in none of them."""
    unlisted = _rows_by_command()

    def table(found: re.Match[str]) -> str:
        names = found[2].split()
        shared = {
            option: row
            for option, row in unlisted[names[0]].items()
            if all(option in unlisted[name] for name in names)
        }
        for name in names:
            unlisted[name] = {key: row for key, row in unlisted[name].items() if key not in shared}
        return found[1] + "\n".join(["", *_HEADER, *shared.values(), "", found[3]])

    page = _TABLE.sub(table, page)
    if lacking := [name for name, rows in unlisted.items() if rows]:
        raise ValueError(f"{PAGE.name} needs a table of options for {', '.join(lacking)}")
    return page


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8", newline="\n")
