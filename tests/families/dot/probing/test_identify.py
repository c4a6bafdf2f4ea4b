"""The probes recover each unit that the model can hold, and claim none for other adders."""

from random import Random

import numpy as np
import pytest

from families.dot.probing import adders
from families.dot.probing.adders import HOPPER, ROUNDINGS, Unit
from families.dot.test_tensor_cores import UNITS, as_backend
from fpconform.backends.calling import call
from fpconform.families.dot.probing import PROBES

pytestmark = pytest.mark.slow

FP8 = ("f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ")
SQUARE = 16


def identify(backend, src="f8E4M3FN", dst="f32"):
    cases = PROBES.cases("dot", None)
    case = next(case for case in cases if (case.source.name, case.target.name) == (src, dst))
    return PROBES.identify(case, lambda operands: call(backend, case, operands))


def members(found):
    return found.fraction_bits, found.result_bits, found.group, found.rounding, found.promotion


def near_the_diagonal(backend):
    """The probes read no other results, and MMA-Sim would take half a minute for them."""

    def function(case, x, y):
        results = np.zeros((len(x), len(y)), np.uint32)
        for start in range(0, len(x), SQUARE):
            some = slice(start, start + SQUARE)
            results[some, some] = backend(case, x[some], y[some])
        return results

    return function


@pytest.mark.parametrize(
    ("name", "wanted"),
    [("ada", (13, 13, 16)), ("hopper", (13, 13, 32)), ("blackwell", (25, 23, 32))],
)
def test_a_tensor_core_is_recovered_and_named(name, wanted):
    found = identify(near_the_diagonal(as_backend(UNITS[name])))
    assert members(found) == (*wanted, "toward_zero", None)
    assert found.equals == (name,)
    assert found.switches["accumulator_bits"] == wanted[1] + 1


def test_cdna3_is_measured_but_fits_no_model():
    found = identify(near_the_diagonal(as_backend(UNITS["cdna3"])), "f8E4M3FNUZ")
    assert (found.confirmed, found.switches, set(members(found))) == (False, {}, {None})
    assert (found.measured["group"], found.measured["inner_bits"]) == (16, 24)


@pytest.mark.parametrize(
    ("adder", "src", "wanted"),
    [
        (adders.f32_loop, "f8E4M3FN", (23, 23, 1, "nearest_even", None)),
        (adders.exact, "f8E5M2", ("exact", 23, "all", "nearest_even", None)),
        (HOPPER._replace(promotion=64), "f8E5M2", (13, 13, 32, "toward_zero", 64)),
    ],
    ids=["f32 loop", "f64", "promotion"],
)
def test_a_common_accumulator_is_recovered(adder, src, wanted):
    found = identify(adders.backend(adder), src)
    assert members(found) == wanted
    is_unit = isinstance(adder, Unit)
    assert found.switches["dot_fraction_bits"] == (13 if is_unit else "exact")
    assert found.equals == (("hopper",) if is_unit else ())


def another_unit_for_dense_rows(x, y):
    is_dense = np.count_nonzero(x) > x.size / 2
    return HOPPER._replace(fraction_bits=14 if is_dense else 13)(x, y)


@pytest.mark.parametrize(
    "adder", [adders.split_k, adders.pairwise, adders.one_unit_too_far, another_unit_for_dense_rows]
)
def test_another_adder_fits_no_model(adder):
    found = identify(adders.backend(adder))
    assert (found.confirmed, found.switches, set(members(found))) == (False, {}, {None})


def test_members_that_a_bf16_result_hides_are_not_guessed():
    found = identify(adders.backend(Unit(4, 18, 23, "upward")), dst="bf16")
    assert members(found) == (18, None, 4, None, None)
    assert 23 in found.untold["result_bits"]
    assert "upward" in found.untold["rounding"]
    assert not {"dot_fraction_bits", "dot_result_bits", "dot_rounding"} & set(found.switches)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.long] * (seed >= 4)) for seed in range(100)]
)
def test_a_random_unit_is_recovered(seed):
    random = Random(seed)
    group = random.choice((1, 2, 3, 5, 8, 12, 24, 48, 100, 127, 128)[2 if seed < 4 else 0 :])
    fraction_bits = random.randint(4, 33)
    unit = Unit(
        group,
        fraction_bits,
        random.randint(4, min(fraction_bits + 1, 23)),
        random.choice(list(ROUNDINGS)),
        list(ROUNDINGS)[seed % 3],
        ("operands", "product")[seed % 2],
        random.choice((None, group * random.randint(2, 256 // group))),
    )
    src, dst = random.choice(FP8), random.choice(("f32", "bf16"))
    found = identify(adders.backend(unit, src=[src]), src, dst)

    told = {name.removeprefix("dot_"): value for name, value in found.switches.items()}
    told |= {"fraction_bits": found.fraction_bits, "promotion": found.promotion}
    for name, value in unit._asdict().items():
        assert value in found.untold.get(name, [told.get(name)]), (name, unit, found)
    # Only a term's cut in a group of 1, or a bit that the next step cuts, can stay hidden.
    assert not found.untold or group == 1 or unit.result_bits > fraction_bits
