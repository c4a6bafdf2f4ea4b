"""The `fpconform` command. Commands import what they need when they run, so --help is quick."""

import signal
import sys

import click

from fpconform.cli.audit import audit
from fpconform.cli.check import check
from fpconform.cli.explain import explain
from fpconform.cli.generate import generate
from fpconform.cli.listing import list_names
from fpconform.cli.reports import diff, merge
from fpconform.cli.reproduce import reproduce
from fpconform.cli.verify import verify
from fpconform.harness.errors import BackendError, InputError

_BAD_INPUT = 2
_BROKEN_BACKEND = 3


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fpconform")
def fpconform() -> None:
    """A conformance suite for 4-, 6- and 8-bit floats.

    Exit status: 0 conforms; 1 wrong results, a stale baseline or drift; 2 bad usage or input;
    3 the backend crashed, hung or answered malformed data, or nothing was checked.
    """


for command in (generate, check, verify, audit, explain, reproduce, merge, diff, list_names):
    fpconform.add_command(command)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = fpconform.main(prog_name="fpconform", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = _BAD_INPUT
    except (click.ClickException, InputError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"fpconform: {' '.join(message.split())}", err=True)
        status = _BAD_INPUT
    except BackendError as error:
        click.echo(f"fpconform: {error}", err=True)
        status = _BROKEN_BACKEND
    except click.Abort:
        click.echo("fpconform: interrupted", err=True)
        status = 128 + signal.SIGINT
    sys.exit(status)
