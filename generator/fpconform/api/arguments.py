"""Takes keyword arguments as the command line takes its options."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from fpconform.catalog.selection import Selection, as_words
from fpconform.check.results import Shard
from fpconform.harness.errors import InputError


def pop_selection(options: dict[str, Any]) -> Selection:
    """Take the selection out of a command's options."""
    return Selection(**{field.name: options.pop(field.name) for field in fields(Selection)})


def as_shard(text: str) -> Shard:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {text!r} is not I/N with I from 1 to N")
    return Shard(int(found[1]), int(found[2]))


def refuse_conflicts(conflicts: Mapping[str, object]) -> None:
    """Raise the first message whose condition holds."""
    for message, found in conflicts.items():
        if found:
            raise InputError(message)


def command_line(name: str, arguments: Iterable[object], options: Mapping[str, Any]) -> str:
    """The command that does the same, for the report. Options that are not set are left out."""
    words = ["fpconform", name, *map(str, arguments)]
    for key, value in options.items():
        option = f"--{key.replace('_', '-')}"
        if value is True:
            words.append(option)
        elif value is not False:
            for word in as_words(value):
                words += [f"{option}={word}"] if word.startswith("-") else [option, word]
    return shlex.join(words)
