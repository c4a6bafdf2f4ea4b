"""The Jinja environment of the generated suites."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# What would end a comment or continue its line, and what lit or FileCheck would act on.
_UNPRINTABLE = re.compile(r"[^ -~]|\\")
_MEANINGFUL = re.compile(r"(\*(?=/)|/(?=\*)|\?(?=\?)|[A-Z]{3}[-A-Z0-9_{}]*(?=[:.]))")


def comment(text: str) -> str:
    """`text`, made safe for one line of a comment in any of the generated languages."""
    return _MEANINGFUL.sub(r"\1 ", _UNPRINTABLE.sub("_", text))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fpconform.templates", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = comment
    return environment


def render(template: str, /, **context: Any) -> bytes:
    """Render templates/`template`.j2."""
    return _environment().get_template(f"{template}.j2").render(context).encode()
