"""Runs one table through a backend, and groups the wrong answers into intervals."""

import numpy as np

from fpconform.backends.finding import Function
from fpconform.check.failures import table_failures
from fpconform.check.pictures.marking import table_picture
from fpconform.check.results import NOTHING_SPECIFIED, Result, Status
from fpconform.diagnosis.position import position_dependent
from fpconform.harness.answers import rejects, take
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calling import DeclinedError, call
from fpconform.harness.digest import digest_runs, digest_text
from fpconform.harness.errors import BackendError
from fpconform.harness.replay import replay_calls
from fpconform.model.cases import Case
from fpconform.vectors.table import Table


def ask_support(function: Function, case: Case) -> None:
    """Raise `DeclinedError` before any table is built for a case that the backend lacks."""
    columns = case.layout.operands.items()
    rows = case.layout.wave
    call(function, case, {name: np.zeros(each.shape(rows), each.dtype) for name, each in columns})


def run_table(function: Function, table: Table, route: str) -> Result:
    case, nans = table.case, table.case.layout.result_format.nans

    def answers(rows: Bits) -> Bits:
        # Indexing copies the operands, and a backend may reuse its output buffer.
        return call(function, case, {name: x[rows] for name, x in table.operands.items()}).copy()

    got = answers(np.arange(table.rows))
    calls = replay_calls(table)
    try:
        replayed = np.concatenate([answers(rows) for rows in calls])
    except DeclinedError:
        raise BackendError("declined a replay of inputs that it had answered") from None

    # A result counts once. It takes its first wrong answer, from the main call or a replay.
    rows = np.concatenate(calls)
    right_at_first = ~rejects(table.answer, got, nans)
    newly_wrong = rejects(take(table.answer, rows), replayed, nans) & right_at_first[rows]
    places = np.arange(got.size).reshape(got.shape)[rows][newly_wrong]
    places, first = np.unique(places, return_index=True)
    got.flat[places] = replayed[newly_wrong][first]
    moved = np.zeros(got.shape, np.bool_)
    moved.flat[places] = True
    positional = position_dependent(answers, table, ~right_at_first, calls, replayed)
    return judge(table, got, route, moved, positional)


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
    places = np.flatnonzero(wrong)
    failures, truncated = table_failures(table, got, wrong, moved, positional)
    return Result(
        **case.names._asdict(),
        route=route,
        coverage=coverage,
        status=Status.FAIL if failures else Status.PASS,
        checked=table.checked,
        wrong=len(places),
        unspecified=table.unspecified,
        failures=failures,
        truncated=truncated,
        digest=digest_text(digest_runs(places, places + 1, got[wrong], nans)),
        picture=table_picture(table, got, wrong),
    )
