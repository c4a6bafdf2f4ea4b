"""Runs one table through a backend, and groups the wrong answers into intervals."""

from fpconform.backends.calling import call
from fpconform.check.failures import table_failures
from fpconform.check.pictures.marking import table_picture
from fpconform.check.results import NOTHING_SPECIFIED, Result, Status
from fpconform.diagnosis.position import position_dependent
from fpconform.harness.answers import rejects
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calling import Function
from fpconform.harness.digest import digest_table, digest_text
from fpconform.harness.replay import answer_table
from fpconform.vectors.table import Table


def run_table(function: Function, table: Table, route: str) -> Result:
    case, nans = table.case, table.case.layout.result_format.nans

    def answers(rows: Bits) -> Bits:
        # Indexing copies the operands, and a backend may reuse its output buffer.
        return call(function, case, {name: x[rows] for name, x in table.operands.items()}).copy()

    answered = answer_table(answers, table.answer, table.replay, nans)
    moved = answered.wrong & ~answered.wrong_at_first
    return judge(table, answered.got, route, moved, position_dependent(answers, table, answered))


def judge(
    table: Table, got: Bits, route: str, moved: Mask | None = None, positional: Mask | None = None
) -> Result:
    """Compare results with a table.

    `moved` marks those that were wrong only in a replay, and `positional` those that are known to
    depend on their place in a call.
    """
    case, coverage = table.case, table.coverage.value
    if not table.checked:
        return Result.unanswered(case, route, coverage, Status.UNSUPPORTED, NOTHING_SPECIFIED)
    nans = case.layout.result_format.nans
    wrong = rejects(table.answer, got, nans)
    failures, truncated = table_failures(table, got, wrong, moved, positional)
    return Result(
        **case.names._asdict(),
        route=route,
        coverage=coverage,
        status=Status.FAIL if failures else Status.PASS,
        checked=table.checked,
        wrong=int(wrong.sum()),
        unspecified=table.unspecified,
        failures=failures,
        truncated=truncated,
        digest=digest_text(digest_table(got, wrong, nans)),
        picture=table_picture(table, got, wrong),
    )
