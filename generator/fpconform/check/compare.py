"""Runs one table through a backend, and turns its answers into a result."""

from dataclasses import replace
from functools import partial

from fpconform.backends.calling import call
from fpconform.base.workers import leave_word
from fpconform.check.failures import table_failures, trial_failures
from fpconform.check.pictures.marking import table_picture
from fpconform.check.results import Result, Status
from fpconform.diagnosis.position import position_dependent
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calling import Function
from fpconform.harness.digest import digest_text
from fpconform.harness.products import ProductAnswers
from fpconform.harness.running import Answers
from fpconform.vectors.table import Table


def run_table(function: Function, table: Table, route: str, for_zeros: Bits) -> Result:
    answers = Answers(table, table.case.layout.results)
    backend = partial(call, function, table.case)
    answers.run(backend, for_zeros, lambda so_far: leave_word(_counts(table, so_far, route)))
    return judge(table, answers, route, position_dependent(backend, table, answers))


def judge(table: Table, answers: Answers, route: str, positional: Mask | None = None) -> Result:
    """`positional` marks the results that are known to depend on their place in a call."""
    result = _counts(table, answers, route)
    if result.wrong:
        failures, truncated = table_failures(table, answers, positional)
        failures += trial_failures(table, answers.misses)
        picture = table_picture(table, answers.got, answers.wrong)
        result = replace(result, failures=failures, truncated=truncated, picture=picture)
    return result.ending_in(answers.error) if answers.error else result.unless_nothing_checked()


def _counts(table: Table, answers: Answers, route: str) -> Result:
    return replace(
        counted(table, answers, route),
        inputs=answers.counts.results // table.case.layout.elements,
        unjudged_digest=digest_text(answers.unjudged_digest) if answers.counts.unjudged else None,
        trials=answers.trials_run,
    )


def counted(table: Table, answers: Answers | ProductAnswers, route: str) -> Result:
    """The counts and the digest of the answers so far, with no failures listed."""
    wrong = answers.wrong_count
    status = Status.FAIL if wrong else Status.PASS
    return replace(
        Result.unanswered(table.case, route, table.coverage.value, status, ""),
        **vars(answers.counts),
        wrong=wrong,
        truncated=bool(wrong),
        digest=digest_text(answers.digest),
    )
