"""Renders the templates of the HTML pages."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fpconform.templates", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = "{:,}".format
    return environment


def render(template: str, /, **context: Any) -> str:
    text = _environment().get_template(f"{template}.html.j2").render(context)
    return text.encode(errors="replace").decode()  # A backend's text may hold lone surrogates.
