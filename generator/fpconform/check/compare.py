"""Runs one table through a backend, and turns its answers into a result."""

from dataclasses import replace

import numpy as np

from fpconform.backends.calling import Bound
from fpconform.base.workers import leave_word
from fpconform.check.annotation import after_verdict, annotated, with_errors
from fpconform.check.profiles.unspecified import unfitted_switches
from fpconform.check.results import Result, Status
from fpconform.harness.answers import Match, rejects
from fpconform.harness.calling import Support
from fpconform.harness.running import Answers
from fpconform.vectors.table import Table
from fpconform.vectors.widths import width


def run_table(backend: Bound, table: Table, route: str, support: Support) -> Result:
    answers = Answers(table.vectors)
    answers.run(backend, support, table.replay, lambda: leave_word(_so_far(table, answers, route)))
    return judge(table, answers, route, backend)


def judge(table: Table, answers: Answers, route: str, backend: Bound | None = None) -> Result:
    """The verdict, and then its annotations, for which the `backend` may be called again."""
    result = replace(_so_far(table, answers, route), not_nearest=not_nearest(table, answers))
    if result.within:
        result = replace(result, width=width(table.case.layout, answers.answered, answers.expected))
    if answers.answered:
        errors: list[str] = []
        with after_verdict(errors):
            result = replace(result, unfitted_switches=unfitted_switches(table, answers.got))
        result = with_errors(result, errors)
    result = result.ending_in(answers.error) if answers.error else result.unless_nothing_checked()
    return annotated(result, table, answers, backend) if result.wrong else result


def not_nearest(table: Table, answers: Answers) -> int:
    nearest = table.case.operation.nearest(table.case, table.operands)
    if not (nearest and answers.answered):
        return 0
    is_other = rejects(nearest, answers.got, table.case.layout.results.encoding)
    return int(np.count_nonzero(is_other & ~answers.wrong & (table.answer.match == Match.EITHER)))


def _so_far(table: Table, answers: Answers, route: str) -> Result:
    wrong, counts = answers.wrong_count, answers.counts
    status = Status.FAIL if wrong else Status.PASS
    rows = counts.results // table.case.layout.elements
    has_grown = bool(table.earlier_editions)
    return replace(
        Result.unanswered(table.case, route, table.coverage.value, status, ""),
        **vars(counts),
        inputs=len(answers.answered) if table.shapes else rows,
        editions=table.editions if has_grown else (),
        wrong_rows=answers.wrong_rows if has_grown else (),
        wrong=wrong,
        digest=answers.digest,
        unjudged_digest=answers.unjudged_digest if counts.unjudged else None,
        trials=answers.trials_run,
        shapes=tuple(dict.fromkeys(str(call.shape) for call in answers.answered if table.shapes)),
        declined_shapes={str(shape): reason for shape, reason in answers.declined.items()},
    )
