"""The replay plan, and the verdicts that come of it."""

import numpy as np
import pytest

from fpconform import expected
from fpconform.harness.calling import Support
from fpconform.harness.calls import CallLayout
from fpconform.harness.errors import LATE_DECLINE, DeclinedError
from fpconform.harness.replay import LANES, ReplayPlan
from fpconform.harness.returned import ResultLayout
from fpconform.harness.running import Answers, Vectors
from fpconform.model.formats import F8E5M2

WANT = expected("truncf", "f16", "e5m2", np.arange(1 << 16, dtype=np.uint16))
PLAN = ReplayPlan.for_answers(WANT, wave=1)
ROW = 0


def answer_table(answers):
    """Run a table whose operand is the row's number."""
    layout = CallLayout({"x": ()}, {"result": ResultLayout(8, F8E5M2.encoding)})
    rows = {"x": np.arange(len(WANT.bits))}
    seen = Answers(Vectors(layout, rows, WANT, [layout.call(rows)], [len(WANT.bits)]))
    seen.run(lambda operands: answers(operands["x"]), Support(WANT.bits[:1]), PLAN, lambda: None)
    return seen


def test_each_replayed_row_meets_every_lane_and_a_short_call():
    long, *others = PLAN.calls()
    assert set(WANT.bits[PLAN.sample]) == set(WANT.bits)
    for lane in range(LANES):
        assert set(long[lane::LANES]) == set(PLAN.sample)
    assert all(len(rows) % 2 for rows in others)
    assert {row for rows in others if len(rows) < 8 for row in rows} == set(PLAN.sample)


def test_calls_hold_whole_waves():
    for rows in ReplayPlan.for_answers(WANT, wave=32).calls():
        assert (rows.reshape(-1, 32) % 32 == np.arange(32)).all()
        assert (np.diff(rows.reshape(-1, 32)) == 1).all()


@pytest.mark.parametrize("at_first", [True, False])
def test_a_wrong_result_counts_once_and_keeps_its_first_wrong_answer(at_first):
    given = []

    def answers(rows):
        got = WANT.bits[rows]
        if ROW in rows and (at_first or len(rows) < len(WANT.bits)):
            given.append(1 + len(given))
            got[rows == ROW] = given[-1]
        return got

    answered = answer_table(answers)
    assert len(given) > 1
    assert np.flatnonzero(answered.wrong).tolist() == [ROW]
    assert (answered.got[ROW], answered.wrong_at_first[ROW]) == (1, at_first)


def test_declining_a_replay_is_an_error():
    def answers(rows):
        if len(rows) < len(WANT.bits):
            raise DeclinedError
        return WANT.bits[rows]

    assert answer_table(answers).error.signature == LATE_DECLINE
