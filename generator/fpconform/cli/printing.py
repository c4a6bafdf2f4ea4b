"""Writes to the terminal."""

import click

from fpconform.harness.errors import InputError


def show(text: str) -> None:
    try:
        click.echo(text.encode(errors="replace"))  # A backend's text may hold lone surrogates.
    except BrokenPipeError:
        pass  # The reader has seen enough, as `head` does. The exit status stands.
    except OSError as error:
        raise InputError(f"cannot write to stdout: {error.strerror}") from None
