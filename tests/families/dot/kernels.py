"""Runs kernels that take only some shapes, on tables that are built once."""

from functools import cache, partial

from families.dot.tables import table
from fpconform.backends.calling import call
from fpconform.check import compare
from fpconform.harness.calling import Support
from fpconform.harness.running import Answers

shared_table = cache(table)


def multiples_of(tile):
    return lambda shape: not any(size % tile for size in shape)


def answers_of(backend, calls, takes):
    """The backend declines each shape that it does not take."""
    declined = {own.shape: "declined" for own in calls.calls if not takes(own.shape)}
    answers = Answers(calls.vectors)
    caller = partial(call, backend, calls.case)
    answers.run(caller, Support(None, declined), calls.replay, lambda: None)
    assert not answers.error
    return answers


def failures_of(calls, answers):
    result = compare.judge(calls, answers, "main")
    assert not result.annotation_errors
    return result.failures


def causes_of(calls, answers):
    return {cause for failure in failures_of(calls, answers) for cause in failure.causes}
