"""What is added to a verdict: failures, causes and a picture. An error here loses nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fpconform.backends.calling import Bound, call
from fpconform.backends.processors import split_route
from fpconform.base.workers import leave_word
from fpconform.catalog.registry import family_of
from fpconform.check.failure import Failure, Needs
from fpconform.check.listing import Listing, list_failures, trial_failures
from fpconform.check.pictures.marking import table_picture
from fpconform.check.profiles.others import allowed_by_others
from fpconform.check.results import Result
from fpconform.diagnosis.causes import Diagnosis
from fpconform.diagnosis.patterns import find_patterns
from fpconform.diagnosis.position import POSITION_DEPENDENT, Positional, position_dependent
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import describe_exception
from fpconform.harness.running import Answers
from fpconform.mlir.llvm import INVERTED
from fpconform.mlir.loop import ROUND_TRIP
from fpconform.model.cases import Case
from fpconform.vectors.table import Table


class Settled(NamedTuple):
    """A worker's last word once the verdict is in. The verdict then survives the worker."""

    result: Result


_last: list[tuple[Result, Answers]] = []
"""The latest annotation. A case's routes follow each other, and most have the same fault."""


@contextmanager
def after_verdict(errors: list[str]) -> Iterator[None]:
    """Note an error in `errors`, and go on."""
    try:
        yield
    except Exception as error:
        errors.append(describe_exception(error))


def with_errors(result: Result, errors: Sequence[str]) -> Result:
    distinct = dict.fromkeys([*result.annotation_errors, *errors])
    return replace(result, annotation_errors=tuple(distinct))


def annotated(result: Result, table: Table, answers: Answers, backend: Bound | None) -> Result:
    """The result with its annotations. `backend` gets further calls, as for faults of position."""
    for earlier, earlier_answers in _last:
        if earlier.route != result.route and _answers_alike(earlier_answers, answers):
            result = replace(
                result,
                failures=earlier.failures,
                allowed_by=earlier.allowed_by,
                picture=earlier.picture,
                annotation_errors=earlier.annotation_errors,
            )
            return _for_route(result)
    result = _annotated(result, table, answers, backend)
    _last[:] = [(result, answers)]
    return _for_route(result)


def _annotated(result: Result, table: Table, answers: Answers, backend: Bound | None) -> Result:
    errors: list[str] = []
    with after_verdict(errors):
        listing, of_trials = list_failures(table, answers), trial_failures(table, answers.misses)
        result = replace(result, failures=(*listing.failures.values(), *of_trials))
        leave_word(Settled(result))
        positional = position_dependent(backend, table, answers) if backend else None
        failures = _with_causes(listing, table, answers.got, positional)
        result = replace(result, failures=(*failures, *of_trials))
    with after_verdict(errors):
        result = replace(result, picture=table_picture(table, answers.got, answers.wrong))
    with after_verdict(errors):
        result = replace(result, allowed_by=allowed_by_others(table, answers))
    if backend and not answers.error:
        with after_verdict(errors):
            result = _retraced(result, table.case, backend)
    return with_errors(result, errors)


def _retraced(result: Result, case: Case, backend: Bound) -> Result:
    """Adds the causes that lie in the backend's other operations, by each interval's first row."""
    retrace, failures = family_of(case).retrace, result.failures
    if not (retrace and failures):
        return result
    leave_word(Settled(result))
    rows = [{"x": (failure.first,), **failure.operands} for failure in failures]
    operands = {
        name: np.array([row[name][0].bits for row in rows], column.dtype)
        for name, column in case.layout.operands.items()
    }
    got = np.array([failure.got.bits for failure in failures], case.layout.output.dtype)
    for cause, has_it in retrace(case, operands, got, partial(call, backend.function)):
        failures = tuple(
            replace(failure, causes=(*failure.causes, cause), pattern=None)
            if is_explained
            else failure
            for failure, is_explained in zip(failures, has_it, strict=True)
        )
    return replace(result, failures=failures)


def _answers_alike(first: Answers, second: Answers) -> bool:
    """Whether two routes gave every call of one table the same answers."""
    if first.table.answer is not second.table.answer or first.error or second.error:
        return False
    arrays = [
        [route.got, route.wrong, route.expected.match, *route.replayed] for route in (first, second)
    ]
    same_seeds = (first.ignores_seeds, first.misses) == (second.ignores_seeds, second.misses)
    return same_seeds and all(map(np.array_equal, *arrays))


def _for_route(result: Result) -> Result:
    if split_route(result.route)[0] != ROUND_TRIP:
        return result
    return replace(result, failures=tuple(map(_after_round_trip, result.failures)))


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    """The causes of each listed interval, or else its pattern."""
    diagnoses = dict.fromkeys(listed, Diagnosis())
    diagnoser = family_of(table.case).diagnose
    if diagnoser and intervals.any():
        diagnoses = dict(zip(listed, diagnoser(table, got, intervals, listed), strict=True))
    present = np.array(listed)[np.isin(listed, intervals)].tolist()
    if left := [number for number in present if not diagnoses[number].causes]:
        # Whether an interval has a cause is known only for the listed ones.
        if len(left) < len(present):
            intervals = np.where(np.isin(intervals, left), intervals, 0)
        for number, pattern in find_patterns(table, got, intervals, left).items():
            diagnoses[number] = diagnoses[number]._replace(pattern=pattern)
    return list(diagnoses.values())


def _after_round_trip(failure: Failure) -> Failure:
    """The round trip's kernel inverts a code where the trip differs from its two separate steps."""
    got = failure.got
    is_inverted = (got.bits ^ failure.expected.bits) == (1 << got.width) - 1
    return replace(failure, causes=(INVERTED,), pattern=None) if is_inverted else failure


def _with_causes(
    listing: Listing, table: Table, got: Bits, positional: Positional | None
) -> Iterator[Failure]:
    intervals, listed = listing.intervals, list(listing.failures)
    if positional:
        # Each of those results is right somewhere, so the other hypotheses take it as right.
        intervals = np.where(positional.results, 0, intervals)
        got = np.where(positional.results, table.answer.bits, got)
    diagnoses = diagnose(replace(table, answer=listing.expected), got, intervals, listed)
    remains = np.isin(listed, intervals)
    for failure, diagnosis, is_diagnosed in zip(
        listing.failures.values(), diagnoses, remains, strict=True
    ):
        if failure.needs is Needs.SEEDS:
            yield failure
        elif not is_diagnosed or (positional and positional.is_typical and not diagnosis.causes):
            yield replace(failure, causes=(POSITION_DEPENDENT,), needs=Needs.POSITION)
        else:
            yield with_diagnosis(failure, diagnosis)


def with_diagnosis(failure: Failure, diagnosis: Diagnosis) -> Failure:
    failure = replace(failure, causes=diagnosis.causes, pattern=diagnosis.pattern)
    if failure.where and diagnosis.detail:
        return replace(failure, where=f"{failure.where}: {diagnosis.detail}")
    return replace(failure, block=diagnosis.detail or None)
