"""Decides which columns of a file are results, and of which cases."""

from collections.abc import Container, Iterator, Mapping
from string import digits

from fpconform.base.hex_text import quote
from fpconform.harness.errors import first_few
from fpconform.model.cases import Case
from fpconform.model.layout import Column
from fpconform.vectors.pairs import pair_of
from fpconform.verify.npz import NpzResults
from fpconform.verify.records import FLAGS, RESULT
from fpconform.verify.text import ANSWER_NAMES, TextResults, fields_of

ResultsFile = NpzResults | TextResults

_MOST_COLUMNS_NAMED = 12


def judged_columns(
    case: Case, file: ResultsFile, have_files: Container[str]
) -> tuple[dict[str, Case], dict[str, str]]:
    """By name: the case of each judged column, and why each other column of results is not judged.

    `have_files` holds the ids of the cases that have a file of their own.
    """
    own = {RESULT: case}
    names = file.names(columns_of(own))
    heading = next((name for name in names if "flag" in name), None)
    if not heading:
        return own, {}
    pair = pair_of(case)
    if not pair:
        return own, {heading: f"{case.operation.name} has no flags"}
    if FLAGS not in names:
        return own, {heading: f"name it {FLAGS}, and give it TestFloat's bits"}

    other, name = pair.flags, FLAGS
    if case == pair.flags:
        own, other, name = {FLAGS: case}, pair.result, RESULT
    if name not in names:
        return own, {}
    if other.id in have_files:
        return own, {name: f"{other.operation.name} has a file of its own"}
    if other.unsupported_reason:
        return own, {name: other.unsupported_reason}
    return {RESULT: pair.result, FLAGS: pair.flags}, {}


def columns_of(judged: Mapping[str, Case]) -> dict[str, Column]:
    """The operands, which the cases share, and the results of each."""
    operands = next(iter(judged.values())).layout.operands
    return {**operands, **{name: case.layout.output for name, case in judged.items()}}


def column_warnings(
    file: ResultsFile, judged: Mapping[str, Case], not_judged: Mapping[str, str]
) -> Iterator[str]:
    for name, reason in not_judged.items():
        yield f"column {name!r} is not judged: {reason}"
    columns = columns_of(judged)
    known = {*fields_of(columns), *columns, *(f"{name}0" for name in columns), *not_judged}
    ignored = [name for name in dict.fromkeys(file.names(columns)) if name not in known]
    # A vector file's own columns come last, since a packed case has dozens of them.
    ignored.sort(key=lambda name: name.rstrip(digits) in ANSWER_NAMES)
    if ignored:
        yield f"ignored columns: {first_few(list(map(quote, ignored)), _MOST_COLUMNS_NAMED)}"
