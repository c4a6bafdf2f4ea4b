"""Writes to the terminal."""

import click

from fpconform.check.results import Report
from fpconform.check.terminal import report_lines


def show(text: str) -> None:
    click.echo(text.encode(errors="replace"))  # A backend's text may hold lone surrogates.


def show_report(report: Report) -> int:
    """Returns the exit status."""
    show("\n".join(report_lines(report)))
    return report.exit_status
