"""Writes TOML values on one line. TOML libraries wrap arrays and tables as they see fit."""

import json
from collections.abc import Mapping


def toml_pairs(values: Mapping[str, object]) -> list[str]:
    return [f"{key} = {toml_value(value)}" for key, value in values.items()]


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(toml_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    # JSON's strings are TOML's, but for DEL and for surrogates.
    written = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return written.encode(errors="replace").decode()
