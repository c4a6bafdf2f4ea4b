"""Reads the TOML files that users write: suites, profiles, formats and baselines."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fpconform.base.decoding import decode_text
from fpconform.harness.errors import InputError, proper_spelling

SCHEMA = 1
"""The version of every file format but the baseline's."""

SIZE_LIMIT = 1 << 20

_PIECE = 1 << 20


def is_toml(name: object) -> bool:
    """Whether it names a TOML file, or one of the things that such a file declares."""
    return split_choice(name)[0].removesuffix(".flags").lower().endswith(".toml")


def split_choice(name: object) -> tuple[str, int | None]:
    """FILE.toml@N names one of the things that a file declares."""
    found = re.fullmatch(r"(.*\.toml)@(-?\d{1,9})", str(name), re.IGNORECASE | re.DOTALL)
    return (found[1], int(found[2])) if found else (str(name), None)


def beside(folder: Path, name: str) -> str:
    """Resolve a name that a file in `folder` gives. Only a TOML file's name changes."""
    return str(folder / name) if is_toml(name) else name


def read_limited(path: str | os.PathLike[str], size_limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # In pieces, since `read` would take memory for the whole limit at once.
            pieces = iter(partial(file.read, _PIECE), b"")
            content = b"".join(islice(pieces, size_limit // _PIECE + 1))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(content) > size_limit:
        raise InputError(f"larger than the limit of {size_limit >> 20} MiB")
    return content


def read_toml(path: str | os.PathLike[str], size_limit: int = SIZE_LIMIT) -> dict[str, Any]:
    content = read_limited(path, size_limit)
    try:
        return tomllib.loads(decode_text(content, "strict"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValueError:  # Python's own limit on the digits of an integer.
        raise InputError("not valid TOML: it has an integer of thousands of digits") from None


def known_keys(table: object, keys: Collection[str]) -> dict[str, Any]:
    """A table's entries under the proper spelling of their keys. Any other key is an error."""
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of keys, not {table!r}")
    entries: dict[str, Any] = {}
    for written, value in table.items():
        key = proper_spelling("key", written, keys)
        if key in entries:
            raise InputError(f"{key} is given twice")
        entries[key] = value
    require_schema(entries.pop("schema", 1))
    return entries


def require_schema(schema: object, newest: int = SCHEMA) -> None:
    if type(schema) is not int or schema < 1:
        raise InputError(f"schema must be the number {newest}, not {schema!r}")
    if schema > newest:
        raise InputError(f"its schema is {schema}: this fpconform is too old for it")


def text(entries: Mapping[str, Any], key: str, default: str | None = None) -> str:
    value = entries.get(key, default)
    if value is None:
        raise InputError(f"{key} is missing")
    if not isinstance(value, str):
        raise InputError(f"{key} must be a string, not {value!r}")
    return value.strip()


def whole_number(entries: Mapping[str, Any], key: str, allowed: range) -> int:
    if key not in entries:
        raise InputError(f"{key} is missing")
    value = entries[key]
    if type(value) is not int or value not in allowed:
        raise InputError(f"{key} must be from {allowed[0]} to {allowed[-1]}, not {value!r}")
    return value


def boolean(entries: Mapping[str, Any], key: str, *, default: bool) -> bool:
    value = entries.get(key, default)
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}")
    return value
