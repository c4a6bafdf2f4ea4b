"""What the tools made of one function, without what may vary between right compilers.

That is the names of values and registers, the order of independent operations, and punctuation.
"""

import hashlib
import re
from collections.abc import Iterator

FUNCTION = re.compile(
    r"^(?: *(?:func|llvm)\.func @|define .*?@|\.visible \.func .*?|(?=\w+:))(\w+)[(:]", re.MULTILINE
)
VALUE = re.compile(r"%[\w.]+")
DEFINITION = re.compile(r"\s*(%[\w.]+) = (.*)")
RETURN = re.compile(r"^\s*(?:(?:llvm\.)?return|ret) .*%", re.MULTILINE)
CONVERSION = re.compile(r"\s*\w*(cvt|mfma|wmma)")
MARKER = re.compile(r"\s*; (?:def (\w+)|use) (\S+)")
AMD_REGISTER = re.compile(r"\bv(?:\d+|\[\d+:\d+\])")
ENCODING = re.compile(r"_(e32|e64|sdwa)\b")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def function_at(output: str, line: int) -> str | None:
    """The name of the function that has this line of a tool's output, if any has."""
    names = FUNCTION.findall("\n".join(output.split("\n")[:line]))
    return names[-1] if names else None


def essence(output: str, function: str) -> list[str]:
    """A line for each result of a function of MLIR or LLVM IR, or each conversion in assembly."""
    _, *parts = FUNCTION.split(output)
    if function not in parts[::2]:
        return []
    text = parts[2 * parts[::2].index(function) + 1]
    body = text.splitlines()[1:]
    return list(_data_flow(body) if RETURN.search(text) else _conversions(body))


def _data_flow(body: list[str]) -> Iterator[str]:
    """The lines that return values. Each value is named by a digest of how it was computed."""
    names: dict[str, str] = {}

    def plain(text: str) -> str:
        named = VALUE.sub(lambda found: names.get(found[0], found[0]), text)
        return " ".join(re.findall(r"[\w.+-]+", named))

    for line in body:
        if defined := DEFINITION.match(line):
            names[defined[1]] = digest(plain(defined[2]))
        elif RETURN.match(line):
            yield plain(line)


def _conversions(body: list[str]) -> Iterator[str]:
    """Each AMD register is named by what it holds, which the test's inline assembly says."""
    holds: dict[str | None, str] = {}
    for line in body:
        marker = MARKER.match(line)
        if marker and marker[1]:
            holds[marker[2]] = marker[1]
        elif marker:
            yield f"use {holds.get(marker[2])}"
        elif CONVERSION.match(line):
            destination, *sources = AMD_REGISTER.findall(line) or [None]
            keeps_old = holds.get(destination) == "old"
            rest = ENCODING.sub("", AMD_REGISTER.sub("v", line)).split()
            yield f"{rest} of {[holds.get(source) for source in sources]}, into old: {keeps_old}"
            holds[destination] = "result"
