"""Judges a file that must have just the rows of its case's table, in some release."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from fpconform.backends.calling import as_returned
from fpconform.catalog.registry import build_table, earlier_tables
from fpconform.catalog.suites import DEFAULT_SUITE, built_in_suites, find_suite
from fpconform.check.compare import judge
from fpconform.check.results import Result
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import BackendError, InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.running import Answers
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import ignores_seeds
from fpconform.vectors.table import Table
from fpconform.verify.coverage import coverage_in
from fpconform.verify.left_out import completed
from fpconform.verify.records import Records
from fpconform.verify.rows import results_of_calls, table_order


class Verdict(NamedTuple):
    result: Result

    left_out: int = 0
    """The specified results that the file lacks, since TestFloat's form has no row for them."""

    newer: int = 0
    """The specified results that the file lacks, since the table has grown after it was made."""


def judge_whole(case: Case, coverage: Coverage, records: Records, column: str) -> Verdict:
    """Judge the results in `column` against the edition of the table that the file is for."""
    latest = build_table(case, coverage)
    try:
        edition, table, values = _find_edition(latest, records, column)
    except InputError as error:
        raise InputError(f"{error}{_suite_hint(case, records, column)}") from None
    result, left_out = _judge_values(table, values), edition.checked - table.checked
    if left_out and not table.checked:
        result = replace(result, reason="TestFloat's form has none of its rows")
    result = replace(result, unspecified=max(result.unspecified - left_out, 0))
    return Verdict(result, left_out, latest.checked - edition.checked)


def _find_edition(latest: Table, records: Records, column: str) -> tuple[Table, Table, Bits]:
    """The table that the file is for, and what `_paired` gives for it."""
    try:
        return latest, *_paired(latest, records, column)
    except InputError:
        for edition in earlier_tables(latest):
            with suppress(InputError):
                return edition, *_paired(edition, records, column)
        raise


def _paired(table: Table, records: Records, column: str) -> tuple[Table, Bits]:
    """The table with no answers for rows that the file may lack, and the results in its order."""
    if table.shapes:
        return table, results_of_calls(table, records, column)
    table, every_row = completed(table, records, column)
    return table, every_row.columns[column][table_order(table, every_row)]


def _judge_values(table: Table, values: Bits) -> Result:
    answers = Answers(table.vectors)
    try:
        for call in table.calls:
            returned = as_returned(call.returned(values[call.places]))
            answers.add(call, table.case.layout.calls.read(returned, call.operands))
    except BackendError as error:
        answers.error = error
    if answers.error or table.replay.seeded is None:
        return judge(table, answers, MAIN_ROUTE)
    ignored = ignores_seeds(table.case, table.operands, table.answer, answers.got)
    if ignored:
        answers.blame_seeds(table.replay.seeded)
    result = judge(table, answers, MAIN_ROUTE)
    return result.with_too_few_seeds() if ignored is None else result


def _suite_hint(case: Case, records: Records, column: str) -> str:
    """The end of a message that names the option that would accept these rows."""
    for name in (DEFAULT_SUITE, *built_in_suites()):
        if coverage := coverage_in(find_suite(name), case):
            with suppress(InputError):
                _find_edition(build_table(case, coverage), records, column)
                return f"; its rows are exactly those of the {name} suite: pass --suite {name}"
    return "" if case.layout.matrices else "; for inputs of your own, pass --any-inputs"
