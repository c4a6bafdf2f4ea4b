"""Says in words what was wrong in a case of a generated pytest suite."""

import numpy as np

from ..answers import Expected, Match
from ..arrays import Bits, Operands, hex_code
from ..calls import CallLayout
from ..frequencies import WRONG_FREQUENCY
from ..intervals import matrix_place, wrong_intervals
from ..replay import ReplayPlan
from ..returned import block_place
from ..running import SEED_IGNORED, Answers

_MOST_LINES = 10


def wrong_lines(answers: Answers, plan: ReplayPlan) -> list[str]:
    """A line for each of the first intervals, and for each of the first trials that missed."""
    return [*_interval_lines(answers, plan), *_trial_lines(answers, plan)]


def _interval_lines(answers: Answers, plan: ReplayPlan) -> list[str]:
    if not answers.wrong.any():
        return []
    table, expected, intervals = answers.table, answers.expected, wrong_intervals(answers)
    lines = []
    for number in np.sort(intervals.in_turn()[:_MOST_LINES]):
        first, last = int(intervals.first[number]), int(intervals.last[number])
        if table.layout.has_matrices:
            inputs = str(matrix_place(table.calls, first))
        else:
            inputs = _rows_text(table.layout, table.operands, first, last)
        line = f"  {inputs}: {_got_and_expected(int(answers.got.flat[first]), expected, first)}"
        is_seeded = answers.ignores_seeds and first == plan.seeded
        lines.append(f"{line}: {SEED_IGNORED}" if is_seeded else line)
    return lines


def _trial_lines(answers: Answers, plan: ReplayPlan) -> list[str]:
    if not (trials := plan.trials):
        return []
    operands = {name: values for name, values in trials.operands.items() if name != "seed"}
    lines = []
    for place, got, frequency in answers.misses[:_MOST_LINES]:
        inputs = _rows_text(answers.table.layout, operands, place, place)
        line = f"  {inputs}: {_got_and_expected(got, trials.answer, place)}"
        lines.append(f"{line}: {WRONG_FREQUENCY}, {frequency}" if frequency else line)
    return lines


def _rows_text(layout: CallLayout, operands: Operands, first: int, last: int) -> str:
    """The inputs of the results from one place to another."""
    result = layout.first_result
    row, element = divmod(first, result.elements)
    x, last_row = operands["x"], last // result.elements
    parts = [f"x = {_row_text(x, row)}"]
    if last_row > row and x.ndim == 1 and x[row] < x[last_row]:
        parts = [f"x in {_row_text(x, row)}..{_row_text(x, last_row)}"]
    elif last_row > row:
        parts[0] += f" and {last_row - row} more rows"
    parts += [f"{name} {_row_text(operands[name], row)}" for name in operands if name != "x"]
    if result.scale:
        parts.append(block_place(element))
    elif result.elements > 1:
        parts.append(f"element {element}")
    if layout.wave > 1:
        parts.append(f"lane {row % layout.wave}")
    return ", ".join(parts)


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
