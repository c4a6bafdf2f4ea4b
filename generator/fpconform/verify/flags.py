"""Decides which columns of a file are results, and of which cases."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from fpconform.catalog.registry import OPERATIONS
from fpconform.model.cases import Case
from fpconform.verify.records import FLAGS, RESULT, ResultsFile, result_columns


class Judged(NamedTuple):
    cases: dict[str, Case]
    """By the name of the column that holds their results."""

    warning: str | None = None


def judged_columns(case: Case, file: ResultsFile, have_files: Container[str]) -> Judged:
    """`have_files` holds the ids of the cases that have a file of their own."""
    names = file.names(result_columns(case.layout))
    if FLAGS in names and RESULT not in names and case.operation.name.endswith(".flags"):
        return Judged({FLAGS: case})
    heading = next((name for name in names if "flag" in name), None)
    if not heading:
        return Judged({RESULT: case})
    operation = OPERATIONS.get(f"{case.operation.name}.flags")
    flags = operation and replace(case, operation=operation)
    if not flags:
        reason = f"{case.operation.name} has no flags"
    elif FLAGS not in names:
        reason = f"name it {FLAGS}, and give it TestFloat's bits"
    elif flags.obstacle:
        reason = flags.obstacle
    elif flags.id in have_files:
        reason = "the flags have a file of their own"
    else:
        return Judged({RESULT: case, FLAGS: flags})
    return Judged({RESULT: case}, f"column {heading!r} is not judged: {reason}")
