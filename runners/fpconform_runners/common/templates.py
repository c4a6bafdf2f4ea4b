"""Renders the templates that lie beside the runners."""

from typing import Any

import jinja2

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("fpconform_runners", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, /, **context: Any) -> str:
    """Render fpconform_runners/`template`.j2."""
    return _ENVIRONMENT.get_template(f"{template}.j2").render(context)
