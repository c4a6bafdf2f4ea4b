"""Renders the templates. Jinja is imported on first use, since `expected` does not need it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from fpconform.harness.arrays import hex_width

if TYPE_CHECKING:
    from jinja2 import Environment

Files = Mapping[str, bytes]
"""Contents by path, with forward slashes, relative to the output folder."""

# What would end a comment or continue its line, and what lit or FileCheck would act on.
_UNPRINTABLE = re.compile(r"[^ -~]|\\")
_MEANINGFUL = re.compile(r"(\*(?=/)|/(?=\*)|\?(?=\?)|[A-Z]{3}[-A-Z0-9_{}]*(?=[:.]))")

# A question mark may start a trigraph. Octal escapes, unlike hex ones, end after three digits.
_C_ESCAPES = {
    **{byte: f"\\{byte:03o}" for byte in (*range(0x20), *range(0x7F, 0x100))},
    **{ord(character): f"\\{character}" for character in '"?\\'},
}


def comment(text: str) -> str:
    """`text`, made safe for one line of a comment in any of the generated languages."""
    return _MEANINGFUL.sub(r"\1 ", _UNPRINTABLE.sub("_", text))


def c_string(text: str | bytes) -> str:
    """A C literal of the text in UTF-8."""
    content = text if isinstance(text, bytes) else text.encode(errors="replace")
    return f'"{content.decode("latin-1").translate(_C_ESCAPES)}"'


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=PackageLoader("fpconform.templates", "."),
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        comment=comment, c_string=c_string, hex_width=hex_width, number="{:,}".format
    )
    return environment


def render(template: str, /, **context: Any) -> bytes:
    """Render templates/`template`.j2. A backend's text may hold lone surrogates."""
    return _environment().get_template(f"{template}.j2").render(context).encode(errors="replace")
