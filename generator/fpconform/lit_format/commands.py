"""Runs every RUN line of a test, where lit stops at the first that fails."""

import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lit.Test import Test
from lit.TestRunner import getTempPaths

RUN_LINE = re.compile(r"^(?://|;) RUN:(.*)", re.MULTILINE)
MOST_SECONDS = 300


class Failed(NamedTuple):
    """The command at which a RUN line stopped."""

    run: int
    """The RUN line's number, from 0."""

    words: list[str]
    given: str
    errors: str
    status: int


def failed_commands(test: Test, source: str) -> Iterator[Failed]:
    """The commands that fail. The tests use only pipes, redirections and `|| true`."""
    script = "\n".join(RUN_LINE.findall(source)).replace("\\\n", " ")
    paths = {"%s": test.getSourcePath(), "%t": getTempPaths(test)[1] + ".tmp"}
    for run, line in enumerate(script.splitlines()):
        for pattern, text in test.config.substitutions:
            line = re.sub(pattern, text, line)
        words = shlex.split(line.rstrip().removesuffix("|| true"))
        words = [re.sub("%[st]", lambda found: paths[found[0]], word) for word in words]
        commands = [list(part) for is_pipe, part in groupby(words, "|".__eq__) if not is_pipe]
        if failed := _run_pipeline(run, commands, test.config.environment):
            yield failed


def _run_pipeline(
    run: int, commands: list[list[str]], environment: Mapping[str, str]
) -> Failed | None:
    redirections = [_take_redirections(words) for words in commands]
    for files in redirections:
        for operator in files.keys() - {"<"}:
            files[operator].write_text("")  # The next line must not read an earlier one's.

    text = ""
    for words, files in zip(commands, redirections, strict=True):
        if "<" in files:
            text = ""
            with suppress(FileNotFoundError):
                text = files["<"].read_text(encoding="utf-8", errors="replace")
        status, printed, errors = _run_command(words, text, environment)
        for operator, output in {">": printed, "2>": errors}.items():
            if operator in files:
                files[operator].write_text(output, encoding="utf-8")
        # A command whose messages are kept for FileCheck is meant to fail.
        if status and "2>" not in files:
            return Failed(run, words, text, errors, status)
        text = printed
    return None


def _take_redirections(words: list[str]) -> dict[str, Path]:
    """Remove the redirections from `words`. Returns their files, by operator."""
    files: dict[str, Path] = {}
    for operator in ("<", ">", "2>"):
        if operator in words:
            place = words.index(operator)
            files[operator] = Path(words[place + 1])
            del words[place : place + 2]
    return files


def _run_command(
    words: list[str], text: str, environment: Mapping[str, str]
) -> tuple[int, str, str]:
    try:
        done = subprocess.run(
            words,
            input=text,
            capture_output=True,
            check=False,
            env=environment,
            encoding="utf-8",
            errors="replace",
            timeout=MOST_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return 1, "", f"error: {type(error).__name__}"
    return done.returncode, done.stdout, done.stderr
