"""How each function of a lowering's test fails, as a signature that a baseline can hold.

A file's functions depend on the selection, so each has a signature of its own. It covers every
RUN line: which tool stopped and what it said, or which checks failed and on what output.
"""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lit.Test import Test

from . import LOWERING_COVERAGE, Json
from .commands import Failed, failed_commands
from .essence import digest, essence, function_at
from .results import CRASH

WHOLE_FILE = "lit"
"""The route of a baseline's entry for a file without functions. A function's is `@NAME`."""

FUNCTION = re.compile(r"^(?:\w+\.func |define .*?)(@\w+)\(.*?^}", re.MULTILINE | re.DOTALL)
ERROR = re.compile(r"^(?:(.*?):(\d+):\d+: )?.*\b(?:error|ERROR): (.*)", re.MULTILINE)
# --implicit-check-not has no line in the test, only one in FileCheck's input.
EXCLUDED = re.compile(r"^command line:.*\n.*\n.*\n<stdin>:(\d+):.*", re.MULTILINE)
CHECK_PREFIX = re.compile(r"--check-prefix=(\w+)")
# A test with one function has it for whichever types were selected last.
INTRINSIC = re.compile(r"llvm\.[\w.]+")

Symptom = tuple[str, int, object]
"""A few words, the number of the RUN line, and the details. A signature is a digest of these."""


def routes(source: str) -> dict[str, int]:
    """The route of each function, with the number of its last line."""
    functions = FUNCTION.finditer(source)
    ends = {function[1]: source.count("\n", 0, function.end()) + 1 for function in functions}
    return ends or {WHOLE_FILE: source.count("\n") + 1}


def applicable(known: Json, source: str) -> Json:
    """An entry's routes, less the functions that the selection left out of the test."""
    present = routes(source)
    return {
        route: entry for route, entry in known.items() if route in present or not entry["errors"]
    }


def signatures(test: Test, source: str) -> dict[str, str]:
    """The signature of each function that fails, by route."""
    ends = routes(source)
    symptoms: dict[str, list[Symptom]] = {}
    for failed in failed_commands(test, source):
        for route, (summary, details) in _symptoms(failed, test.getSourcePath(), ends).items():
            symptoms.setdefault(route, []).append((summary, failed.run, details))
    return {route: _signature(symptoms[route]) for route in ends if route in symptoms}


def entry_lines(test: Test, found: Mapping[str, str]) -> str:
    """The end of a failure's output: the lines that a baseline needs to accept it."""
    case = "/".join(test.path_in_suite).removesuffix(".mlir")
    lines = ["", "To accept just this failure, give a baseline's [[fault]] these cases:"]
    for route, signature in found.items():
        key = f'case = "{case}", route = "{route}", coverage = "{LOWERING_COVERAGE}"'
        lines.append(f'  {{ {key}, error = "{signature}" }},')
    return "\n".join(lines) + "\n"


def _signature(symptoms: list[Symptom]) -> str:
    summaries = dict.fromkeys(summary for summary, _, _ in symptoms)
    return f"{', '.join(summaries)} ({digest(json.dumps(symptoms))})"


def _symptoms(failed: Failed, path: str, ends: Mapping[str, int]) -> dict[str, tuple[str, object]]:
    """A few words and the details, for each route that the command failed on."""
    tool = re.sub(r"-\d+$", "", Path(failed.words[0]).name)
    # FileCheck quotes the crashes of other tools. llc may refuse a function by aborting.
    dumped_stack = tool != "FileCheck" and CRASH.search(failed.errors)
    if (failed.status < 0 or dumped_stack) and not failed.errors.startswith("LLVM ERROR"):
        return dict.fromkeys(ends, (f"{tool} crashed", []))
    if tool == "FileCheck":
        prefix = CHECK_PREFIX.search(" ".join(failed.words))
        summary = f"{prefix[1] if prefix else 'CHECK'} failed"
        blamed = _blamed_by_filecheck(failed, path, ends)
        return {route: (summary, _checked_text(failed.given, route)) for route in blamed}
    said = _errors_by_route(failed.errors, path, ends)
    # Unless the tool takes the functions one by one, those that it did not blame went untested too.
    stopped = said if "-split-input-file" in failed.words else ends
    return {route: (f"{tool} failed", sorted(said.get(route, ()))) for route in stopped}


def _blamed_by_filecheck(failed: Failed, path: str, ends: Mapping[str, int]) -> Collection[str]:
    messages = failed.errors.partition("\nInput was:")[0]
    excluded = {f"@{function_at(failed.given, int(line))}" for line in EXCLUDED.findall(messages)}
    if not excluded <= ends.keys():
        return ends.keys()
    others = EXCLUDED.sub("", messages)
    if excluded and not ERROR.search(others):
        return excluded
    return excluded | _errors_by_route(others, path, ends).keys()


def _errors_by_route(errors: str, path: str, ends: Mapping[str, int]) -> dict[str, set[str]]:
    """The messages about each function. One that names no line of the test is about all."""
    said: dict[str, set[str]] = {}
    for file, line, message in ERROR.findall(errors) or [("", "", "")]:
        later = [route for route, end in ends.items() if file == path and int(line) <= end]
        for route in later[:1] or ends:
            said.setdefault(route, set()).add(_general(message))
    return said


def _checked_text(given: str, route: str) -> list[object]:
    """What FileCheck was given: a function's code, or the messages with which a tool refused."""
    messages = sorted({_general(message) for _, _, message in ERROR.findall(given)})
    crashed = not messages and bool(CRASH.search(given))
    return [essence(given, route.removeprefix("@")), messages, crashed]


def _general(message: str) -> str:
    return INTRINSIC.sub("", message).strip()
