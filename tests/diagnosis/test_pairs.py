"""Two faults in one backend are both named."""

import random
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from diagnosis.outcomes import causes_of, default_table, named
from fpconform.harness.answers import wrong_results
from support.judging import judge
from zoo import FAULTS
from zoo.quantisers import ANOTHER

PAIRS = 100
AT_LEAST = "double rounding through a type with at least"
# Each is true of the other, and is all that shows of it beside some faults.
PARTS = {
    "overflow policy: Inf saturates": "overflow policy: saturates",
    "rounding up to the least normal value gives zero": "flushed subnormal outputs",
    f"{AT_LEAST} 4 mantissa bits": f"{AT_LEAST} 5 mantissa bits",
    "ties round away from zero in subnormal results": "ties round away from zero",
    "wrong bias: written with 0": f"{ANOTHER}twice it",
    "scale 0 misread as zero": "scale cast to f16",
}


def table_of(name):
    return default_table(FAULTS[name].case_id)


@cache
def answers(name):
    """A fault's answers, and where they are wrong."""
    table = table_of(name)
    got = FAULTS[name].backend()(table.case.names, **table.operands)
    got = got.astype(table.answer.bits.dtype)
    return got, wrong_results(table.answer, got, table.case.layout.results)


def together(first, second):
    """The first fault's wrong answers, and elsewhere the second's. A block follows its scale."""
    (got, wrong), (other, also_wrong) = answers(first), answers(second)
    if table_of(first).case.layout.leading_scale:
        by_scale = wrong[:, :1] | (~also_wrong[:, :1] & wrong.any(axis=1, keepdims=True))
        wrong = np.where(got[:, :1] == other[:, :1], wrong, by_scale)
    return np.where(wrong, got, other)


def random_pairs(seed):
    """Faults of two kinds in one case, unless together they answer just as one fault does."""
    names = [name for name in FAULTS if FAULTS[name].kind != "Position"]
    names = [name for name in names if not table_of(name).case.layout.packed_bits]
    pairs = list(permutations(names, 2))
    random.Random(seed).shuffle(pairs)
    for first, second in pairs:
        one, other = FAULTS[first], FAULTS[second]
        if one.case_id == other.case_id and one.kind != other.kind:
            got = together(first, second)
            alone = [answers(name)[0] for name in names if FAULTS[name].case_id == one.case_id]
            if not any(np.array_equal(got, single) for single in alone):
                yield first, second


def is_among(cause, causes):
    """A cause may leave open which of several it is."""
    kind, *alternatives = cause.split(" or ")
    return any(own.startswith(kind) or own.endswith(tuple(alternatives)) for own in causes)


def naming(first, second):
    """Whether both are named, and the causes that are neither's."""
    found = named(causes_of(judge(table_of(first), together(first, second))))
    own = [FAULTS[first].causes, FAULTS[second].causes]
    both = all(any(is_among(cause, causes) for cause in found) for causes in own)
    others = [cause for cause in found if not is_among(cause, own[0] + own[1])]
    return both, [cause for cause in others if PARTS.get(cause) not in own[0] + own[1]]


@pytest.mark.slow
def test_eight_in_ten_pairs_are_both_named_and_none_is_misnamed():
    pairs = list(random_pairs(seed=1))[:PAIRS]
    outcomes = {pair: naming(*pair) for pair in pairs}
    assert {pair: others for pair, (_, others) in outcomes.items() if others} == {}
    assert sum(both for both, _ in outcomes.values()) >= 0.8 * PAIRS
