"""No result of a case contradicts a cause. The zoo's own kernels say what each cause would do."""

import random
import re

import numpy as np
import pytest

from families.dot.kernels import answers_of, causes_of, shared_table
from families.dot.tables import reals
from support import one_in
from zoo.products import PRODUCT_FAULTS
from zoo.products.float_scales import BLOCK, ROW
from zoo.products.parts import MX, NVFP4, PLAIN

STALE = "leaves_old_scales_in_the_padding"

CONDITIONS = {
    "at most": lambda size, number: size <= number,
    "at least": lambda size, number: size >= number,
    "no multiple of": lambda size, number: size % number,
    "a multiple of": lambda size, number: not size % number,
}


def is_among(shape, conditions):
    clauses = re.findall(r"([MNK]) is (\D+) (\d+)", conditions)
    assert bool(clauses) == bool(conditions)
    return all(
        CONDITIONS[words](getattr(shape, size.lower()), int(number))
        for size, words, number in clauses
    )


def exact_faults(case_id):
    """Those whose one cause says just what they answer, in every shape."""
    return {
        fault.causes[0]: fault
        for name, fault in PRODUCT_FAULTS.items()
        if fault.case_id == case_id and len(fault.causes) == 1 and name != STALE
        if not re.search("passes|where", fault.causes[0])
    }


def assert_uncontradicted(calls, answers, fault, conditions):
    """Whatever the fault alone gets wrong in these shapes, the backend gets wrong in that way."""
    shapes = {own.shape for own in answers.answered if is_among(own.shape, conditions)}
    alone = answers_of(fault.backend(), calls, shapes.__contains__)
    assert alone.wrong_count
    got, predicted = (reals(own.got[alone.wrong], "f32") for own in (answers, alone))
    np.testing.assert_allclose(got, predicted, rtol=2.0**-10)


def mixture(dice, first, second):
    """A kernel with the first fault in some shapes, and in the others the second or none."""
    axis, limit, is_upper = dice.randrange(3), dice.choice([7, 33, 96]), dice.random() < 0.5
    other = second.backend(bug=dice.random() < 0.7)

    def backend(case, x, y, **scales):
        size = (len(x), len(y), x.shape[1])[axis] // (3 if axis == 2 else 1)
        return (first.backend() if (size > limit) == is_upper else other)(case, x, y=y, **scales)

    return backend


@pytest.mark.parametrize("seed", one_in(5, range(8, 16)))
def test_a_mixture_of_faults_gets_only_causes_that_hold(seed):
    dice = random.Random(seed)
    case_id = (PLAIN, MX, ROW, BLOCK)[seed % 4]
    calls, faults = shared_table(case_id), exact_faults(case_id)
    taken = {own.shape for own in calls.calls if dice.random() < 0.6 and own.shape.m < 256}
    backend = mixture(dice, *dice.sample(list(faults.values()), 2))
    answers = answers_of(backend, calls, taken.__contains__)
    causes = causes_of(calls, answers)
    assert causes
    for cause in causes:
        name, _, conditions = cause.partition(", where ")
        assert name in faults, causes
        assert_uncontradicted(calls, answers, faults[name], conditions)


def is_sampled(shape):
    return shape.m in (7, 16, 32) or shape == (128, 128, 128)


ALONE = [(case_id, cause) for case_id in (PLAIN, MX, BLOCK) for cause in exact_faults(case_id)]


@pytest.mark.parametrize(("case_id", "cause"), one_in(len(ALONE), ALONE[::2]))
def test_one_right_result_rules_a_cause_out_for_its_shape(case_id, cause):
    calls, fault = shared_table(case_id), exact_faults(case_id)[cause]
    faulty = answers_of(fault.backend(), calls, is_sampled)
    # The first wrong result of a wide call is read from within the operands, whatever the stride.
    failing = [own for own in calls.calls if faulty.wrong[own.places].any()]
    mended = max(failing, key=lambda own: own.shape.n)
    place = mended.places.start + np.argmax(faulty.wrong[mended.places])
    got = faulty.got.copy()
    got[place] = calls.answer.bits[place]
    faulty.add(mended, got[mended.places])
    named = [own.partition(", where ") for own in causes_of(calls, faulty)]
    assert not any(name == cause and is_among(mended.shape, where) for name, _, where in named)


def stale_causes(backend):
    calls = shared_table(NVFP4)
    answers = answers_of(backend, calls, lambda shape: shape.k < 128 and shape.m <= 128)
    assert answers.wrong_count
    return causes_of(calls, answers)


def test_stale_nans_are_named_with_the_shapes_that_have_them():
    fault = PRODUCT_FAULTS[STALE]

    def backend(case, x, y, **scales):
        return fault.backend(bug=len(y) > 7)(case, x, y=y, **scales)

    (cause,) = stale_causes(backend)
    assert cause.partition(", where ")[2].startswith("N is at least")


def test_stray_nans_are_not_put_down_to_padding():
    right = PRODUCT_FAULTS[STALE].backend(bug=False)

    def backend(case, x, **operands):
        result = right(case, x, **operands)
        if min(result.shape) > 1:
            np.fill_diagonal(result, 0x7FC00000)
        return result

    assert not stale_causes(backend)
