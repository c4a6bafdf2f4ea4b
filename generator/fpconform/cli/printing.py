"""Writes to the terminal."""

import click


def show(text: str) -> None:
    click.echo(text.encode(errors="replace"))  # A backend's text may hold lone surrogates.
