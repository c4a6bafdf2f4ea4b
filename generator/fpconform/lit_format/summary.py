"""Ends a run by saying what was not tested, and fails a run that checked nothing.

lit does neither and has no hook for them, so this is an exit handler.
"""

import atexit
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Protocol

from lit.Test import EXCLUDED, SKIPPED, UNSUPPORTED, Test

from . import EXECUTED, Json
from .known import NO_ENTRY_APPLIED
from .routes import NOT_ON_ROUTE

MOST_REASONS_SHOWN = 20


class Suite(Protocol):
    """What the summary needs of the test format."""

    root: Path
    listing: Json

    def entry(self, test: Test) -> Json: ...


_discovered: dict[Suite, list[Test]] = {}


def note_discovered(suite: Suite, test: Test) -> None:
    _discovered.setdefault(suite, []).append(test)


@atexit.register
def _conclude() -> None:
    problems = [_summarize(suite, tests) for suite, tests in _discovered.items()]
    sys.stdout.flush()
    for problem in filter(None, problems):
        print(f"error: {problem}", file=sys.stderr, flush=True)
    if any(problems):
        os._exit(1)  # An exit handler has no other way to set the status.


def _summarize(suite: Suite, tests: list[Test]) -> str | None:
    """Print what was not tested. Returns why the run must fail, if it must."""
    ran = [test for test in tests if test.result and test.result.code not in (EXCLUDED, SKIPPED)]
    if not ran:
        return None
    unsupported = [test for test in ran if test.result.code == UNSUPPORTED]
    reasons = Counter(test.result.output.partition("\n")[0] for test in unsupported)
    if reasons:
        print("\nWhy tests are unsupported (`lit -a` shows it for each):")
    for reason, count in reasons.most_common(MOST_REASONS_SHOWN):
        print(f"{count:6}  {reason}")
    lines = (line for test in ran for line in test.result.output.splitlines())
    left_out = Counter(line for line in lines if line.startswith(NOT_ON_ROUTE))
    for line, count in left_out.most_common(MOST_REASONS_SHOWN):
        print(f"{line} ({count} of the tests)")
    for line in suite.listing["not_tested"]:
        print(f"Not tested: {line}")
    if suite.listing["has_baseline"] and not any(_met_entry(suite, test) for test in ran):
        print(NO_ENTRY_APPLIED)

    if missing := [name for name in suite.listing["tests"] if not (suite.root / name).is_file()]:
        return f"{len(missing)} generated tests are missing, first {missing[0]}"
    if all(map(_checked_nothing, ran)):
        return "nothing was checked"
    # Only the executed tests use the pipeline, so the others cannot vouch for it.
    executed = [test for test in ran if test.path_in_suite[0] in EXECUTED]
    if executed and all(map(_checked_nothing, executed)):
        return "nothing was checked with the pipeline"
    return None


def _met_entry(suite: Suite, test: Test) -> bool:
    return test.result.code != UNSUPPORTED and bool(suite.entry(test))


def _checked_nothing(test: Test) -> bool:
    return bool(test.result.code == UNSUPPORTED or test.result.output.startswith("known error:"))
