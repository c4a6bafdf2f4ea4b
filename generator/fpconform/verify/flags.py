"""Decides which columns of a file are results, and of which cases."""

from collections.abc import Container
from typing import NamedTuple

from fpconform.model.cases import Case
from fpconform.model.layout import Column
from fpconform.vectors.files import field_names
from fpconform.vectors.pairs import pair_of
from fpconform.verify.records import FLAGS, RESULT, ResultsFile, result_columns


class Judged(NamedTuple):
    cases: dict[str, Case]
    """By the name of the column that holds their results."""

    not_judged: dict[str, str]
    """Why a column of flags or results is left out, by its name."""


def judged_columns(case: Case, file: ResultsFile, have_files: Container[str]) -> Judged:
    """`have_files` holds the ids of the cases that have a file of their own."""
    names = file.names(result_columns(case.layout))
    heading = next((name for name in names if "flag" in name), None)
    if not heading:
        return Judged({RESULT: case}, {})
    pair = pair_of(case)
    if not pair:
        return _without(heading, f"{case.operation.name} has no flags", {RESULT: case})
    if FLAGS not in names:
        return _without(heading, f"name it {FLAGS}, and give it TestFloat's bits", {RESULT: case})

    own, other, name = {RESULT: case}, pair.flags, FLAGS
    if case == pair.flags:
        own, other, name = {FLAGS: case}, pair.result, RESULT
    if name not in names:
        return Judged(own, {})
    if other.id in have_files:
        return _without(name, f"{other.operation.name} has a file of its own", own)
    if other.unsupported_reason:
        return _without(name, other.unsupported_reason, own)
    return Judged({RESULT: pair.result, FLAGS: pair.flags}, {})


def ignored_columns(file: ResultsFile, columns: dict[str, Column]) -> list[str]:
    """The names of the file's columns that are none of these."""
    read = {field for name, each in columns.items() for field in field_names(name, each.per_row)}
    read |= {*columns, *(f"{name}0" for name in columns)}
    return [name for name in file.names(columns) if name not in read]


def _without(heading: str, reason: str, cases: dict[str, Case]) -> Judged:
    return Judged(cases, {heading: reason})
