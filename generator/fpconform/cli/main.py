"""The `fpconform` command. A subcommand is imported when it runs, so that --help is quick."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module

import click

from fpconform.cli.examples import EXAMPLES, write_examples
from fpconform.harness.errors import BackendError, InputError, unknown

_BAD_INPUT = 2
_BROKEN = 3

# Each is `command` in a module of this package. A test holds the summaries to their docstrings.
COMMANDS = {
    "generate": "Write vector files and pytest, MLIR and C suites.",
    "check": "Compare a backend with the model.",
    "verify": "Compare results from another machine with the model.",
    "audit": "Compare overflow, Inf, NaN and other edges, side by side.",
    "explain": "Show one result step by step.",
    "reproduce": "Print a standalone program that shows one failure.",
    "merge": "Join the --json reports of one build.",
    "diff": "Say what changed between two --json reports.",
    "list": "List formats, operations, profiles, suites, backends or cases.",
}

_WITH_WORKERS = ("check", "audit", "list")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.UsageError(str(unknown("command", cmd_name, COMMANDS)))
        command: click.Command = import_module(f"fpconform.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        words = list(ctx.args)
        try:
            return super().invoke(ctx)
        except click.UsageError:
            if ctx.invoked_subcommand:
                from fpconform.cli.stale_reports import withdraw_reports  # It is slow to import.

                withdraw_reports(ctx.invoked_subcommand, words)
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))
        write_examples([EXAMPLES[name][0] for name in COMMANDS], formatter)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fpconform")
def fpconform() -> None:
    """A conformance suite for 4-, 6- and 8-bit floats.

    It compares a backend, which is the library, compiler or chip under test, with an exact model.
    `fpconform COMMAND --help` gives a command's options and more examples.

    \b
    Exit status:
      0  The backend conforms, or the command did its job.
      1  Results are wrong, a baseline is stale, or files or reports differ.
      2  The usage or the input is bad.
      3  The backend crashed, hung or answered malformed data, nothing was
         checked, or fpconform itself failed.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line. Returns its exit status."""
    return _status_of(
        lambda: int(fpconform.main(arguments, prog_name="fpconform", standalone_mode=False))
    )


def _status_of(action: Callable[[], int]) -> int:
    try:
        return action()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _BAD_INPUT
    except click.ClickException as error:
        return _complain(error.format_message(), _BAD_INPUT)
    except InputError as error:
        return _complain(str(error), _BAD_INPUT)
    except BackendError as error:
        return _complain(str(error), _BROKEN)
    except (click.Abort, KeyboardInterrupt):
        return _complain("interrupted", 128 + signal.SIGINT)
    except SystemExit:  # click's answer to a closed pipe, with 1.
        return 128 + signal.SIGPIPE
    except MemoryError:
        return _complain("out of memory", _BROKEN)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _complain(f"{place}{error.strerror or error}", _BAD_INPUT)
    except Exception:  # Python would exit with 1, which means wrong results.
        with suppress(OSError):
            traceback.print_exc()
        return _complain("internal error: nothing is known of the backend", _BROKEN)


def _complain(message: str, status: int) -> int:
    with suppress(OSError):
        click.echo(f"fpconform: {' '.join(message.split())}", err=True)
    return status


def _open_closed_streams() -> None:
    """Otherwise the next file to be opened would get the number of stdout or stderr."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    for descriptor, name in enumerate(("stdout", "stderr"), 1):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(descriptor, "w"))


def _import_command(name: str) -> int:
    """Import a command without the garbage collector, which would take a fifth of the time."""
    if name in COMMANDS:
        gc.disable()
        import_module(f"fpconform.cli.{name}")
        gc.freeze()
        gc.enable()
    return 0


def main() -> None:
    _open_closed_streams()
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    status = _status_of(lambda: _import_command(name))
    if name in _WITH_WORKERS and not status:
        from fpconform.base.workers import fork_spare_worker  # --help does without it.

        fork_spare_worker()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    status = status or run()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # It has been reported. Python would try again, and exit with 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
