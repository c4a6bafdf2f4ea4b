"""Runs the calls of a matrix product through a backend, and turns its answers into a result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from fpconform.backends.calling import call
from fpconform.base.workers import leave_word
from fpconform.catalog.registry import family_of
from fpconform.check.failures import describe
from fpconform.check.results import MOST_FAILURES, NOTHING_SPECIFIED, Failure, Result, Status
from fpconform.check.symptoms import symptoms
from fpconform.harness.arrays import Bits, Mask, occurrence, run_starts
from fpconform.harness.calling import Function
from fpconform.harness.digest import digest_text
from fpconform.harness.products import (
    SECOND_OPERANDS,
    SHAPES,
    Product,
    ProductAnswers,
    Shape,
    ask_shapes,
    matrices,
)
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import ProductTable

_MOST_TERMS_SHOWN = 2


@lru_cache(maxsize=1)
def _inputs(case: Case, coverage: Coverage) -> Mapping[str, Bits]:
    return family_of(case).inputs(case, coverage)


def declined_shapes(function: Function, case: Case, coverage: Coverage) -> dict[Shape, str]:
    """Raises `DeclinedError` if the backend takes no shape, before any answer is computed."""
    inputs = _inputs(case, coverage)
    operands = {name: inputs[name] for name in case.layout.operands}
    calls = matrices(inputs[SHAPES], case.layout.block, operands)
    return ask_shapes(partial(call, function, case), calls)


def run_products(
    function: Function, table: ProductTable, route: str, declined: dict[Shape, str]
) -> Result:
    answers = ProductAnswers(table.products, table.case.target.nans)
    backend = partial(call, function, table.case)
    answers.run(backend, declined, lambda so_far: leave_word(_counts(table, so_far, route)))
    return judge_products(table, answers, route)


def judge_products(table: ProductTable, answers: ProductAnswers, route: str) -> Result:
    result = _counts(table, answers, route)
    if result.wrong:
        failures = tuple(_failures(table, answers))
        listed = sum(failure.count for failure in failures)
        result = replace(result, failures=failures, truncated=listed < result.wrong)
    elif not result.checked:
        result = replace(result, status=Status.UNSUPPORTED, reason=NOTHING_SPECIFIED)
    return result.ending_in(answers.error) if answers.error else result


def _counts(table: ProductTable, answers: ProductAnswers, route: str) -> Result:
    wrong = answers.wrong_count
    status = Status.FAIL if wrong else Status.PASS
    return replace(
        Result.unanswered(table.case, route, table.coverage.value, status, ""),
        inputs=len(answers.answered),
        checked=answers.checked,
        either=answers.either,
        wrong=wrong,
        unspecified=answers.unspecified,
        truncated=bool(wrong),
        digest=digest_text(answers.digest),
        declined_shapes={str(shape): reason for shape, reason in answers.declined.items()},
    )


def _failures(table: ProductTable, answers: ProductAnswers) -> Iterator[Failure]:
    """Runs of results with the same answer and expectation: first one of each cause and call."""
    case, answer, got = table.case, table.answer, answers.got
    places = np.flatnonzero(answers.wrong)
    calls = np.searchsorted([each.places.stop for each in table.products], places, side="right")
    causes = family_of(case).product_causes(case, answers)
    kinds = _cause_numbers(causes, places)
    gaps = places - np.arange(len(places))
    starts = run_starts(gaps, calls, kinds, got[places], answer.bits[places], answer.match[places])
    counts = np.diff(starts, append=len(places))
    turns = occurrence(kinds[starts] * len(table.products) + calls[starts])
    kept = np.lexsort([turns, occurrence(kinds[starts]) > 0])[:MOST_FAILURES]
    for run in np.sort(kept):
        place, number = int(places[starts[run]]), int(calls[starts[run]])
        product = table.products[number]
        row, column = divmod(place - product.places.start, product.shape.n)
        wanted = (int(answer.bits[place]), int(answer.match[place]), int(answer.other[place]))
        failure = describe(
            case,
            (0, 0),
            int(got[place]),
            wanted,
            count=int(counts[run]),
            element=column,
            cause="; ".join(cause for cause in causes if causes[cause][place]) or None,
            symptom=int(symptoms(case, got[[place]], answer.bits[[place]], None)[0]),
            call=number,
            row=row,
            where=f"call {number} ({product.shape}), row {row}, column {column}: "
            + _terms_text(case, product, row, column),
        )
        ends = {"first": place, "last": place + failure.count - 1}
        values = failure.decimal | {name: str(each) for name, each in ends.items()}
        yield replace(failure, first=hex(ends["first"]), last=hex(ends["last"]), decimal=values)


def _cause_numbers(causes: Mapping[str, Mask], places: Bits) -> Bits:
    """0 for a result that has no cause."""
    numbers = np.zeros(len(places), np.int64)
    for number, explained in enumerate(causes.values(), 1):
        numbers[explained[places]] = number
    return numbers


def _terms_text(case: Case, product: Product, row: int, column: int) -> str:
    """The terms of one result that are not zeros, if they are few."""
    x, y = product.operands["x"][row], product.operands["y"][column]
    terms = np.flatnonzero((x != 0) & (y != 0))
    if not len(terms):
        terms = np.flatnonzero((x != 0) | (y != 0))
    if not 0 < len(terms) <= _MOST_TERMS_SHOWN:
        return f"a sum of {len(terms) or len(x)} terms"
    return " + ".join(_term_text(case, product, row, column, int(k)) for k in terms)


def _term_text(case: Case, product: Product, row: int, column: int, k: int) -> str:
    factors = []
    for name, each in case.layout.operands.items():
        source = each.format or case.source
        place = k // case.layout.block if name.endswith("scale") else k
        code = int(product.operands[name][column if name in SECOND_OPERANDS else row, place])
        factors.append(f"{name} {source.hex(code)} ({decimal(source, code)})")
    return f"{' * '.join(factors)} at k = {k}"
