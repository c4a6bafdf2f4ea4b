"""Runs a case of a generated pytest suite, and says in words what was wrong."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .answers import Expected, Match, under_own_scales
from .arrays import Bits, Operands, hex_code
from .calling import Function, call_function, zeros_like_wave
from .errors import BackendError
from .frequencies import TRIAL_PREFIX, WRONG_FREQUENCY, Miss, Trials
from .products import SHAPES, Product, ProductAnswers, Shape, ask_shapes, split
from .replay import ReplayPlan
from .returned import block_place
from .running import SEED_IGNORED, Answers
from .stored import StoredCase

_MOST_LINES = 10

_Call = Callable[[Operands], Bits]


class Trial(NamedTuple):
    answers: Answers | ProductAnswers
    wrong_lines: list[str]
    declined_shapes: Sequence[Shape] = ()


class StoredTable(NamedTuple):
    operands: Operands
    answer: Expected
    replay: ReplayPlan


def try_case(function: Function, stored: StoredCase, columns: Mapping[str, Bits]) -> Trial:
    """Raises `DeclinedError` if the backend does not support the case."""
    call = partial(call_function, function, stored.case, layout=stored.layout)
    operands, answer = _vectors(stored, columns)
    if stored.layout.is_product:
        return _try_products(call, stored, split(columns[SHAPES], stored.block, operands, answer))
    trials = None
    if (quarters := columns.get(f"{TRIAL_PREFIX}quarters")) is not None:
        trials = Trials(*_vectors(stored, columns, TRIAL_PREFIX), quarters)
    replay = ReplayPlan(columns["spread"], columns["calls"], stored.wave, stored.seeded, trials)
    return _try_table(call, stored, StoredTable(operands, answer, replay))


def _vectors(
    stored: StoredCase, columns: Mapping[str, Bits], prefix: str = ""
) -> tuple[Operands, Expected]:
    bits, match = columns[f"{prefix}expected"], columns[f"{prefix}match"]
    answer = Expected(bits, match, columns.get(f"{prefix}other", np.zeros_like(bits)))
    return {name: columns[prefix + name] for name in stored.operands}, answer


def _try_table(call: _Call, stored: StoredCase, table: StoredTable) -> Trial:
    answers = Answers(table, stored.layout)
    try:
        for_zeros = call(zeros_like_wave(table.operands, stored.wave)).copy()
    except BackendError as error:
        answers.error = error
    else:
        answers.run(call, for_zeros)
    misses = [_miss_line(stored, table, miss) for miss in answers.misses[:_MOST_LINES]]
    return Trial(answers, _wrong_rows(stored, table, answers) + misses)


def _try_products(call: _Call, stored: StoredCase, products: Sequence[Product]) -> Trial:
    answers = ProductAnswers(products, stored.layout.encoding)
    try:
        declined = ask_shapes(call, (each.operands for each in products))
    except BackendError as error:
        answers.error = error
    else:
        answers.run(call, declined)
    return Trial(answers, _wrong_products(answers, products), list(answers.declined))


def _wrong_rows(stored: StoredCase, table: StoredTable, answers: Answers) -> list[str]:
    """The first runs of consecutive inputs with the same other operands, answer and expectation."""
    if stored.layout.scale:
        table = table._replace(answer=under_own_scales(table.answer, answers.got))
    runs: list[tuple[int, int, str]] = []
    for place in np.flatnonzero(answers.wrong):
        row = int(place) // stored.layout.elements
        details = _details(stored, table, int(place), int(answers.got.flat[place]))
        if answers.ignores_seeds and place == stored.seeded:
            details += f": {SEED_IGNORED}"
        if runs and runs[-1][1:] == (row - 1, details):
            runs[-1] = (runs[-1][0], row, details)
        elif len(runs) < _MOST_LINES:
            runs.append((row, row, details))
        else:
            break
    lines = []
    for first, last, details in runs:
        start, end = (_row_text(table.operands["x"], row) for row in (first, last))
        inputs = f"= {start}" if first == last else f"in {start}..{end}"
        lines.append(f"  x {inputs}{details}")
    return lines


def _miss_line(stored: StoredCase, table: StoredTable, miss: Miss) -> str:
    trials = table.replay.trials
    assert trials
    operands = {name: values for name, values in trials.operands.items() if name != "seed"}
    x = _row_text(operands["x"], miss.place // stored.layout.elements)
    of_trials = table._replace(operands=operands, answer=trials.answer)
    line = f"  x = {x}{_details(stored, of_trials, miss.place, miss.got)}"
    return f"{line}: {WRONG_FREQUENCY}, {miss.frequency}" if miss.frequency else line


def _details(stored: StoredCase, table: StoredTable, place: int, got: int) -> str:
    row, element = divmod(place, stored.layout.elements)
    others = list(table.operands.items())[1:]
    parts = [f", {name} {_row_text(values, row)}" for name, values in others]
    if stored.layout.scale:
        parts.append(f", {block_place(element)}")
    elif stored.layout.elements > 1:
        parts.append(f", element {element}")
    if stored.wave > 1:
        parts.append(f", lane {row % stored.wave}")
    return f"{''.join(parts)}: {_got_and_expected(got, table.answer, place)}"


def _wrong_products(answers: ProductAnswers, products: Sequence[Product]) -> list[str]:
    """The first wrong result of each of the first calls that have any."""
    lines = []
    for number, product in enumerate(products):
        if len(places := np.flatnonzero(answers.wrong[product.places])):
            place = int(places[0])
            row, column = divmod(place, product.shape.n)
            got = int(answers.got[product.places][place])
            lines.append(
                f"  call {number} ({product.shape}), {len(places):,} wrong, first at row {row}, "
                f"column {column}: {_got_and_expected(got, product.answer, place)}"
            )
    return lines[:_MOST_LINES]


def _got_and_expected(got: int, answer: Expected, place: int) -> str:
    wanted = hex(answer.bits.flat[place])
    if answer.match.flat[place] == Match.ANY_NAN:
        wanted = "NaN"
    elif answer.match.flat[place] == Match.EITHER:
        wanted += f" or {answer.other.flat[place]:#x}"
    elif answer.match.flat[place] == Match.WITHIN:
        wanted = f"a number from {wanted} to {answer.other.flat[place]:#x}"
    return f"got {got:#x}, expected {wanted}"


def _row_text(column: Bits, row: int) -> str:
    return " ".join(hex_code(value, 8 * column.itemsize) for value in column[row].flat)
