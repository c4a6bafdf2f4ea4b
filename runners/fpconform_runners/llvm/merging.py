"""Joins modules of LLVM IR whose definitions have the same names."""

import re
from collections.abc import Sequence

_NAME = r"@([\w.$]+)"
_DEFINED = re.compile(rf"^(?:define .*?)?{_NAME}(?:\(| = (?!external))", re.MULTILINE)
_DECLARATION = re.compile(rf"^declare .*?{_NAME}\(.*\n", re.MULTILINE)
_ONCE_IN_A_MODULE = re.compile(r"^(source_filename|!llvm\.module\.flags) = .*\n", re.MULTILINE)
_NUMBERED = re.compile(r"([#!])(\d+)\b")


def prefix(number: int) -> str:
    """The prefix of the names that the module with this number defines."""
    return f"kernel{number}."


def merge(modules: Sequence[str]) -> str:
    declared: dict[str, str] = {}
    bodies = []
    for number, module in enumerate(modules):
        own = _set_apart(_ONCE_IN_A_MODULE.sub("", module), number, len(modules))
        declared |= {found[1]: found[0] for found in _DECLARATION.finditer(own)}
        bodies.append(_DECLARATION.sub("", own))
    return "\n".join([*bodies, *declared.values()])


def _set_apart(module: str, number: int, count: int) -> str:
    """The module, with names, attribute groups and metadata that none of the others has."""
    names = {name: f"@{prefix(number)}{name}" for name in _DEFINED.findall(module)}
    renamed = re.sub(_NAME, lambda found: names.get(found[1], found[0]), module)
    return _NUMBERED.sub(lambda found: f"{found[1]}{int(found[2]) * count + number}", renamed)
