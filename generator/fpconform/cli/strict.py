"""The class of every subcommand."""

from collections import Counter

import click

from fpconform.cli.examples import EXAMPLES, write_examples

_MAY_BE_EMPTY = ("note",)


class StrictCommand(click.Command):
    """A command that drops no option's value. click alone keeps only the last of several."""

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The examples come before the options, which may fill a screen."""
        super().format_help_text(ctx, formatter)
        write_examples(EXAMPLES[str(self.name)], formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, in_order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)  # First, so that --help still answers.
        for option, count in Counter(in_order).items():
            if not isinstance(option, click.Option) or option.is_flag:
                continue
            spelling = max(option.opts, key=len)
            if count > 1 and not option.multiple:
                raise click.UsageError(f"{spelling} takes one value, but is given {count} times")
            given = values[option.name] if option.multiple else [values[option.name]]
            # A variable that is not set, as in --tool "$OPT", must not stand for the default.
            if option.name not in _MAY_BE_EMPTY and not all(map(str.strip, given)):
                raise click.UsageError(f"{spelling} has an empty value")
        return rest
