"""Gives one of MLIR's tools many modules at once, and finds which of them each message is about."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from fpconform_runners.common.compilers import CompilerError, run_compiler

_MARKER = "// -----"
_FLUSH = " " * 8192  # Fills the tool's buffer, so that a crash loses no earlier output.
_MESSAGE = re.compile(r"^(?:within split at )?<stdin>:(\d+)\b.*\b(?:error|warning): ")


def run_split(modules: Sequence[str], *command: str) -> dict[str, str | CompilerError]:
    """Each module's output or error. A module that crashes the tool is left out."""
    answers: dict[str, str | CompilerError] = {}
    while modules:
        outputs, errors = _run_until_crash(command, modules)
        for number, (module, output) in enumerate(zip(modules, outputs, strict=False)):
            # A module with both an output and an error, or neither, is left to run alone.
            if output and number not in errors:
                answers[module] = output
            elif not output and number in errors:
                answers[module] = errors[number]
        modules = modules[len(outputs) + 1 :]
    return answers


def _run_until_crash(
    command: Sequence[str], modules: Sequence[str]
) -> tuple[list[str], dict[int, CompilerError]]:
    """The outputs of the modules that the tool finished, empty for a failure, and the errors."""
    pieces = [f"{modules[0]}\n", *(f"{_MARKER}\n{module}\n" for module in modules[1:])]
    split = [*command, "-split-input-file", f"-output-split-marker={_MARKER}{_FLUSH}"]
    try:
        outputs, errors = _outputs(run_compiler(split, "".join(pieces))), {}
    except CompilerError as error:
        if error.crashed:
            return _outputs(error.stdout)[:-1], {}
        if not (errors := errors_by_piece(error, pieces)):
            raise
        outputs = _outputs(error.stdout)
    # A pass may print markers of its own.
    if len(outputs) != len(modules):
        return [""] * len(modules), {}
    return outputs, errors


def _outputs(printed: bytes) -> list[str]:
    return [output.strip() for output in printed.decode(errors="replace").split(_MARKER)]


def errors_by_piece(error: CompilerError, pieces: Sequence[str]) -> dict[int, CompilerError]:
    """Each piece's errors, by its number. Empty after a crash, or an error with no place."""
    if error.crashed:
        return {}
    starts = list(accumulate((piece.count("\n") for piece in pieces), initial=1))
    lines: dict[int, list[str]] = defaultdict(list)
    number = None
    for line in error.stderr.splitlines(keepends=True):
        if found := _MESSAGE.match(line):
            number = bisect(starts, int(found[1])) - 1
        elif "error: " in line:
            return {}
        if number is not None:
            lines[number].append(line)
    texts = {number: "".join(own) for number, own in lines.items()}
    return {
        number: CompilerError(error.tool, error.status, text)
        for number, text in texts.items()
        if "error: " in text
    }
