"""Judges a file that must have just the rows of its case's table."""

from dataclasses import replace
from typing import NamedTuple

from fpconform.catalog.registry import build_table
from fpconform.catalog.suites import DEFAULT_SUITE, built_in_suites, find_suite
from fpconform.check.compare import judge
from fpconform.check.results import TOO_FEW_SEEDS, Result
from fpconform.harness.arrays import Rows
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
from fpconform.verify.rows import table_order


class Verdict(NamedTuple):
    result: Result

    lacking: int
    """The specified results that the file may lack, since TestFloat's form has no row for them."""


def judge_whole(case: Case, coverage: Coverage, records: Records, column: str) -> Verdict:
    """`column` names the results."""
    whole = build_table(case, coverage)
    try:
        table, every_row = completed(whole, records, column)
        order = table_order(table, every_row)
    except InputError as error:
        raise InputError(f"{error}{_suite_hint(case, records, column)}") from None
    result = _judge_rows(table, every_row, order, column)
    lacking = whole.checked - table.checked
    if lacking and not table.checked:
        result = replace(result, reason="TestFloat's form has none of its rows")
    return Verdict(replace(result, unspecified=max(result.unspecified - lacking, 0)), lacking)


def _judge_rows(table: Table, records: Records, order: Rows, column: str) -> Result:
    case = table.case
    answers = Answers(table, case.layout.results)
    try:
        got = case.layout.results.read(records.columns[column][order], table.rows)
    except BackendError as error:
        answers.error = error
        return judge(table, answers, MAIN_ROUTE)
    answers.add_table(got)
    if table.replay.seeded is None:
        return judge(table, answers, MAIN_ROUTE)
    ignored = ignores_seeds(case, table.operands, table.answer, got)
    if ignored:
        answers.blame_seeds(table.replay.seeded)
    result = judge(table, answers, MAIN_ROUTE)
    return replace(result, reason=TOO_FEW_SEEDS) if ignored is None else result


def _suite_hint(case: Case, records: Records, column: str) -> str:
    """The end of a message that names the option that would accept these rows."""
    for name in (DEFAULT_SUITE, *built_in_suites()):
        if coverage := coverage_in(find_suite(name), case):
            try:
                table_order(*completed(build_table(case, coverage), records, column))
            except InputError:
                continue
            return f"; its rows are exactly those of the {name} suite: pass --suite {name}"
    return "; for inputs of your own, pass --any-inputs"
