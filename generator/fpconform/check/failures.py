"""Describes wrong answers as intervals of inputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fpconform.catalog.registry import family_of
from fpconform.check.results import MOST_FAILURES, Failure
from fpconform.check.symptoms import capped, symptoms
from fpconform.diagnosis.causes import diagnose
from fpconform.diagnosis.position import POSITION_DEPENDENT
from fpconform.harness.answers import Match, under_own_scales
from fpconform.harness.arrays import Bits, Mask, hex_code, run_starts
from fpconform.harness.frequencies import WRONG_FREQUENCY, Miss
from fpconform.harness.returned import block_place
from fpconform.harness.running import SEED_IGNORED, Answers
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.vectors.table import Table


def describe(
    case: Case,
    inputs: tuple[int, int],
    got: int,
    answer: tuple[int, int, int],
    scale: int | None = None,
    **details: Any,
) -> Failure:
    """A failure from its first and last input, and the answer's bits, match and other."""
    target, match = case.layout.format_at(details.get("element")), Match(answer[1])
    codes = {
        "first": (case.conversion.source, inputs[0]),
        "last": (case.conversion.source, inputs[1]),
        "got": (target, got),
        "expected": (target, answer[0]),
    }
    if match in (Match.EITHER, Match.WITHIN):
        codes["other"] = (target, answer[2])
    bits: dict[str, Any] = {name: kind.hex(code) for name, (kind, code) in codes.items()}
    if scale is not None:
        codes["scale"] = (case.conversion.scale_format, scale)
    values = {name: decimal(*code) for name, code in codes.items()}
    return Failure(**bits, match=match.name.lower(), decimal=values, **details)


def table_failures(
    table: Table, answers: Answers, positional: Mask | None
) -> tuple[tuple[Failure, ...], bool]:
    """The intervals to list for a table with wrong answers, and whether there are more."""
    got, wrong = answers.got, answers.wrong
    if not wrong.any():
        return (), False
    case, layout = table.case, table.case.layout
    if layout.leading_scale:
        table = replace(table, answer=under_own_scales(table.answer, got))

    def by_element(values: Bits) -> Bits:
        return values.reshape(table.rows, -1)

    # An interval runs down the rows of one element.
    elements, rows = np.nonzero(by_element(wrong).T)
    answer = table.answer
    fields = (got, answer.bits, answer.match, answer.other, answers.wrong_at_first)
    results = [by_element(values)[rows, elements] for values in fields]
    others = [by_element(values)[rows] for name, values in table.operands.items() if name != "x"]
    gaps = rows - np.arange(len(rows))
    starts = run_starts(elements, gaps, *results, *(each for block in others for each in block.T))
    stops = np.append(starts[1:], len(rows))
    sources = case.operation.element_operands(case, table.operands)
    scales = by_element(sources["scale"])[rows, elements][starts] if "scale" in sources else None
    kinds = symptoms(case, results[0][starts], results[1][starts], scales, elements[starts])
    by_row = np.argsort(rows[starts], kind="stable")
    kept = by_row[capped(kinds[by_row], MOST_FAILURES)]

    intervals = np.zeros(got.shape, np.int32)
    by_element(intervals)[rows, elements] = np.repeat(np.arange(len(starts)) + 1, stops - starts)
    listed, named = (kept + 1).tolist(), {}
    if answers.ignores_seeds and table.replay.seeded is not None:
        named[int(intervals.flat[table.replay.seeded])] = SEED_IGNORED
        intervals.flat[table.replay.seeded] = 0
    diagnosed = _causes(table, got, intervals, listed, positional)
    causes = [named.get(number, cause) for number, cause in zip(listed, diagnosed, strict=True)]

    several = bool(layout.results.row_shape)
    failures = []
    for start, stop, kind, cause in zip(
        starts[kept], stops[kept], kinds[kept], causes, strict=True
    ):
        row, element = int(rows[start]), int(elements[start])
        first, last = by_element(sources["x"])[[row, rows[stop - 1]], element].tolist()
        bits, expected, match, other, _ = (int(values[start]) for values in results)
        failures.append(
            describe(
                case,
                (first, last),
                bits,
                (expected, match, other),
                int(by_element(sources["scale"])[row, element]) if "scale" in sources else None,
                count=int(stop - start),
                operands=_operands(table, row),
                element=element if several else None,
                part=block_place(element) if layout.leading_scale else None,
                lane=row % layout.wave if layout.wave > 1 else None,
                cause=cause,
                symptom=int(kind),
            )
        )
    return tuple(failures), len(starts) > MOST_FAILURES


def trial_failures(table: Table, misses: Sequence[Miss]) -> tuple[Failure, ...]:
    if not misses or not (trials := table.trials):
        return ()
    case, answer = table.case, trials.answer
    of_trials = replace(table, operands=trials.operands, answer=answer)
    inputs = case.operation.element_operands(case, trials.operands)["x"]
    failures = []
    for place, got, frequency in misses:
        row, element = divmod(place, case.layout.elements)
        x, operands = int(inputs.flat[place]), _operands(of_trials, row)
        del operands["seed"]
        bits, match, other = (int(each.flat[place]) for each in vars(answer).values())
        failure = describe(case, (x, x), got, (bits, match, other), count=1, operands=operands)
        failures.append(
            replace(
                failure,
                element=element if case.layout.results.row_shape else None,
                cause=WRONG_FREQUENCY if frequency else None,
                frequency=frequency or "under some seeds it gives neither neighbour",
            )
        )
    return tuple(failures)


def _causes(
    table: Table, got: Bits, intervals: Bits, listed: list[int], positional: Mask | None
) -> list[str | None]:
    hypotheses = family_of(table.case).faults(table.case)
    if positional is None or not positional.any():
        return diagnose(hypotheses, table, got, intervals, listed)
    # Each of those results is right somewhere, so the other hypotheses take it as right.
    rest = np.where(positional, 0, intervals)
    causes = diagnose(hypotheses, table, np.where(positional, table.answer.bits, got), rest, listed)
    has_rest = np.isin(listed, rest)
    return [
        cause if is_diagnosed else POSITION_DEPENDENT
        for cause, is_diagnosed in zip(causes, has_rest, strict=True)
    ]


def _operands(table: Table, row: int) -> dict[str, str]:
    """A row's operands. `x` is among them where it holds more than the failing input."""
    layout = table.case.layout
    return {
        name: " ".join(hex_code(value, column.bits) for value in table.operands[name][row].flat)
        for name, column in layout.operands.items()
        if name != "x" or layout.packed_bits or column.per_row > 1
    }
