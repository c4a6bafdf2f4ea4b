"""Two faults in one backend are both named."""

import random
from itertools import permutations

import numpy as np
import pytest

from diagnosis.outcomes import causes_of, default_table, named
from fpconform.harness.answers import wrong_results
from support.judging import judge
from zoo import FAULTS

PAIRS = 60


def answers(name):
    """A fault's answers, and where they are wrong."""
    table = default_table(FAULTS[name].case_id)
    got = FAULTS[name].backend()(table.case.names, **table.operands)
    got = got.astype(table.answer.bits.dtype).reshape(table.answer.bits.shape)
    return got, wrong_results(table.answer, got, table.case.layout.results)


def both(first, second):
    """The first fault's wrong rows, and the second one's others. None if that hides the second."""
    (got, wrong), (other, also_wrong) = answers(first), answers(second)
    spoilt = wrong.reshape(len(wrong), -1).any(axis=1)
    if also_wrong[~spoilt].sum() < 2:
        return None
    return np.where(spoilt.reshape(-1, *[1] * (got.ndim - 1)), got, other)


@pytest.mark.slow
def test_eight_in_ten_pairs_are_both_named_and_none_is_misnamed():
    plain = [
        name for name in FAULTS if not default_table(FAULTS[name].case_id).case.layout.packed_bits
    ]
    plain = [name for name in plain if FAULTS[name].kind != "Position"]
    pairs = [
        pair for pair in permutations(plain, 2) if len({FAULTS[name].case_id for name in pair}) == 1
    ]
    random.Random(1).shuffle(pairs)
    tried, both_named, misnamed = 0, 0, {}
    for pair in pairs:
        if tried == PAIRS or (got := both(*pair)) is None:
            continue
        found = named(causes_of(judge(default_table(FAULTS[pair[0]].case_id), got)))
        own = [set(FAULTS[name].causes) for name in pair]
        tried += 1
        both_named += all(found & causes for causes in own)
        if others := found.difference(*own):
            misnamed[pair] = others
    assert misnamed == {}
    assert both_named >= 0.8 * PAIRS
