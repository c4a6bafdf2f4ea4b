"""Runs the calls of a matrix product through a backend, and turns its answers into a result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from fpconform.backends.calling import call
from fpconform.base.workers import leave_word
from fpconform.catalog.registry import family_of
from fpconform.check.compare import counted
from fpconform.check.failures import describe
from fpconform.check.results import MOST_FAILURES, Failure, Result
from fpconform.check.symptoms import symptoms
from fpconform.harness.arrays import Bits, Mask, occurrence, run_starts
from fpconform.harness.calling import Function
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
    answers = ProductAnswers(table.products, table.case.target.encoding)
    backend = partial(call, function, table.case)
    answers.run(backend, declined, lambda so_far: leave_word(_counts(table, so_far, route)))
    return judge_products(table, answers, route)


def judge_products(table: ProductTable, answers: ProductAnswers, route: str) -> Result:
    result = _counts(table, answers, route)
    if result.wrong:
        failures = tuple(_failures(table, answers))
        listed = sum(failure.count for failure in failures)
        result = replace(result, failures=failures, truncated=listed < result.wrong)
    return result.ending_in(answers.error) if answers.error else result.unless_nothing_checked()


def _counts(table: ProductTable, answers: ProductAnswers, route: str) -> Result:
    declined = {str(shape): reason for shape, reason in answers.declined.items()}
    result = counted(table, answers, route)
    shapes = tuple(answers.shapes)
    return replace(result, inputs=len(answers.answered), shapes=shapes, declined_shapes=declined)


def _failures(table: ProductTable, answers: ProductAnswers) -> Iterator[Failure]:
    """Runs of a call's wrong results that have the same cause, answer and expectation."""
    answer, got = table.answer, answers.got
    places = np.flatnonzero(answers.wrong)
    calls = np.searchsorted([each.places.stop for each in table.products], places, side="right")
    causes = family_of(table.case).product_causes(table.case, answers)
    kinds = _cause_numbers(causes, places)
    gaps = places - np.arange(len(places))
    starts = run_starts(gaps, calls, kinds, got[places], answer.bits[places], answer.match[places])
    counts = np.diff(starts, append=len(places))

    # One run of each cause is kept first. Then each cause's calls take turns.
    is_repeat = occurrence(kinds[starts]) > 0
    turns = occurrence(kinds[starts] * len(table.products) + calls[starts])
    for run in np.sort(np.lexsort([turns, is_repeat])[:MOST_FAILURES]):
        first, number = int(places[starts[run]]), int(calls[starts[run]])
        cause = "; ".join(each for each, explained in causes.items() if explained[first])
        failure = _failure(table, got, number, range(first, first + int(counts[run])))
        yield replace(failure, cause=cause or None)


def _failure(table: ProductTable, got: Bits, number: int, places: range) -> Failure:
    """A run of wrong results in the call that has this number."""
    case, answer, product = table.case, table.answer, table.products[number]
    first, last = places[0], places[-1]
    row, column = divmod(first - product.places.start, product.shape.n)
    terms = _terms_text(case, product, row, column)
    failure = describe(
        case,
        (0, 0),  # No result has one input, so its place stands for that below.
        int(got[first]),
        (int(answer.bits[first]), int(answer.match[first]), int(answer.other[first])),
        count=len(places),
        element=column,
        symptom=int(symptoms(case, got[[first]], answer.bits[[first]], None)[0]),
        call=number,
        row=row,
        where=f"call {number} ({product.shape}), row {row}, column {column}: {terms}",
    )
    values = failure.decimal | {"first": str(first), "last": str(last)}
    return replace(failure, first=hex(first), last=hex(last), decimal=values)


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
