"""The zoo's matrix products are caught and named, whichever shapes they take."""

import re
from dataclasses import replace

import numpy as np
import pytest

from families.dot.kernels import answers_of, causes_of, failures_of, multiples_of, shared_table
from fpconform.catalog.registry import build_table, find_profile
from support import one_in
from zoo.products import PRODUCT_FAULTS
from zoo.products.parts import MX, PLAIN

CANNOT_ACT = {
    16: {"has_a_path_for_few_columns_that_does_not_decode_scales", "launches_whole_tiles_of_n"},
    128: {
        "has_a_path_for_few_columns_that_does_not_decode_scales",
        "launches_whole_tiles_of_n",
        "leaves_old_scales_in_the_padding",
        "loops_over_whole_steps_of_k",
        "expects_aligned_rows",
        "expects_rows_of_scales_in_whole_words",
        "stores_whole_tiles_of_each_row",
    },
}
"""For each tile, the faults that need a size which is no multiple of it."""

NOT_IN_SMOKE = {
    "has_a_path_for_few_columns_that_does_not_decode_scales",
    "leaves_old_scales_in_the_padding",
    "never_moves_on_from_the_first_tile_of_scales",
}


def acts(name, tile):
    return name not in CANNOT_ACT.get(tile, ())


def run(name, tile=1, *, bug=True, coverage="exhaustive"):
    fault = PRODUCT_FAULTS[name]
    calls = shared_table(fault.case_id, coverage)
    return calls, answers_of(fault.backend(bug), calls, multiples_of(tile))


@pytest.mark.parametrize("name", one_in(13, PRODUCT_FAULTS))
def test_a_fault_is_caught_and_named(name):
    failures = failures_of(*run(name))
    assert failures
    causes = PRODUCT_FAULTS[name].causes
    assert {cause for failure in failures for cause in failure.causes} == set(causes)
    assert not causes or sum(not failure.causes for failure in failures) < len(failures) / 10


@pytest.mark.parametrize("name", one_in(13, PRODUCT_FAULTS))
def test_it_passes_once_mended(name):
    _, answers = run(name, bug=False)
    assert answers.counts.checked
    assert not answers.wrong_count


@pytest.mark.parametrize("name", one_in(13, PRODUCT_FAULTS))
def test_a_kernel_for_aligned_shapes_is_caught_wherever_the_fault_acts(name):
    for tile in CANNOT_ACT:
        assert bool(run(name, tile)[1].wrong_count) == acts(name, tile)


@pytest.mark.parametrize("name", one_in(13, sorted(set(PRODUCT_FAULTS) - NOT_IN_SMOKE)))
def test_the_smoke_inputs_catch_it_too(name):
    assert run(name, coverage="smoke")[1].wrong_count


@pytest.mark.parametrize(
    "name",
    ["multiplies_subnormals_as_zero", "widens_the_weights_by_shifting"],
)
def test_misread_codes_are_named_without_the_first_call(name):
    fault = PRODUCT_FAULTS[name]
    calls = shared_table(PLAIN)
    answers = answers_of(fault.backend(), calls, lambda shape: shape == (128, 128, 128))
    assert calls.calls[0].shape in answers.declined
    assert causes_of(calls, answers) == set(fault.causes)


ADVISED = [name for name, fault in PRODUCT_FAULTS.items() if "passes" in "".join(fault.causes)]


@pytest.mark.parametrize("name", one_in(len(ADVISED), ADVISED))
def test_a_backend_does_pass_the_profile_that_its_cause_names(name):
    fault = PRODUCT_FAULTS[name]
    calls = shared_table(fault.case_id)
    if switch := re.search(r"(\w+) = (\d+)", fault.causes[-1]):
        profile = calls.case.profile.extend("ocp", "", **{switch[1]: int(switch[2])})
    else:
        profile = find_profile(re.search("`(.*)`", fault.causes[-1])[1])
    looser = build_table(replace(calls.case, profile=profile), calls.coverage)

    def backend(case, x, **operands):
        with np.errstate(all="ignore"):
            return fault.function(True, x, **operands)

    assert not answers_of(backend, looser, multiples_of(1)).wrong_count


def test_a_term_lost_from_long_sums_is_not_put_down_to_precision():
    """The bound of a narrower accumulator would hide it."""
    right = PRODUCT_FAULTS["writes_nothing"].backend(bug=False)

    def backend(case, x, y):
        x[:, 300:301] = 0
        return right(case, x, y=y)

    calls = shared_table(PLAIN, "smoke")
    answers = answers_of(backend, calls, multiples_of(1))
    assert answers.wrong_count
    assert not causes_of(calls, answers)


def test_random_answers_have_no_cause():
    random = np.random.default_rng(0)

    def backend(case, x, y, **scales):
        return random.integers(1 << 32, size=(len(x), len(y)), dtype=np.uint32)

    calls = shared_table(MX, "smoke")
    answers = answers_of(backend, calls, multiples_of(1))
    assert answers.wrong_count
    assert not causes_of(calls, answers)
