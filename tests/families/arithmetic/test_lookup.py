"""A long call is looked up, and gets the answers that short ones compute."""

import numpy as np
import pytest

import fpconform
from fpconform.catalog.registry import find_case
from fpconform.families.arithmetic.lookup import MOST_COMPUTED
from fpconform.harness.answers import differ, take
from model.probes import random_codes, seeded
from naive import FORMATS
from support import one_in
from support.profiles import profile_file

FLUSHING = {"flush_inputs": True, "flush_outputs": "before_rounding"}
CASES = [
    ("fma.flags", "xyz", "f8E5M2", None, FLUSHING, {"rounding": "downward"}),
    ("fma", "xyz", "f8E4M3FN", None, {}, {"rounding": "downward"}),
    ("fma", "xyz", "f4E2M1FN", "f64", FLUSHING, {}),
    ("fma.flags", "xyz", "f8E4M3FNUZ", None, {"invalid_nans": "unless_quiet"}, {}),
    ("minnumf", "xy", "f8E5M2", None, FLUSHING, {}),
    ("fma", "xyz", "f8E8M0FNU", "bf16", {}, {"rounding": "to_odd"}),
    ("divf.flags", "xy", "f6E3M2FN", None, {"pole": "saturate"}, {}),
    ("fma", "xyz", "f6E2M3FN", None, {"signed_zero": "either"}, {}),
    ("cmpf", "xy", "f8E4M3", "i8", FLUSHING, {"index": 11}),
    ("subf", "xy", "f8E5M3FNU", "f32", {}, {}),
    ("tanh", "x", "f8E3M4", None, {}, {}),
    ("fma.flags", "xyz", "f8E4M3FN", None, FLUSHING | {"subnormal_flag": "always"}, {}),
    ("fma.flags", "xyz", "f8E5M2", None, {"subnormal_flag": "used"}, {}),
]


def assert_looked_up_as_computed(op, src, dst, operands, **options):
    whole = fpconform.expected(op, src, dst, **operands, **options)
    length = len(operands["x"])
    assert length > MOST_COMPUTED
    for start in range(0, length, MOST_COMPUTED):
        rows = slice(start, start + MOST_COMPUTED)
        some = {name: values[rows] for name, values in operands.items()}
        assert not differ(
            take(whole, rows), fpconform.expected(op, src, dst, **some, **options)
        ).any()


@pytest.mark.parametrize(("op", "names", "src", "dst", "switches", "options"), one_in(2, CASES))
def test_random_rows(tmp_path, op, names, src, dst, switches, options):
    random = seeded(op, src)
    operands = {name: random_codes(FORMATS[src], random, MOST_COMPUTED + 1) for name in names}
    profile = profile_file(tmp_path, src, switches)
    assert_looked_up_as_computed(op, src, dst or src, operands, profile=profile, **options)


@pytest.mark.parametrize(
    ("op", "names", "src", "dst", "switches", "options"),
    one_in(2, [case for case in CASES if case[1] == "xyz" and case[2] != "f4E2M1FN"]),
)
def test_the_answers_of_a_sweep(tmp_path, op, names, src, dst, switches, options):
    case = find_case(op, src, dst or src, profile_file(tmp_path, src, switches), **options)
    count = 1 << case.source.bits
    for addends in (range(3), range(count // 2 - 2, count // 2 + 1), range(count - 3, count)):
        z, y, x = np.indices((len(addends), count, count), np.uint8).reshape(3, -1)
        assert len(x) <= MOST_COMPUTED
        computed = case.evaluate({"x": x, "y": y, "z": z + addends.start})
        assert not differ(case.operation.enumeration(case)(addends), computed).any()


def test_two_profiles_of_one_name_share_no_table(tmp_path):
    x = np.ones(MOST_COMPUTED + 1, np.uint8)
    found = []
    for flush in (False, True):
        folder = tmp_path / str(flush)
        folder.mkdir()
        profile = profile_file(folder, "e2m1", {"flush_inputs": flush})
        found.append(
            fpconform.expected("fma", "e2m1", "e2m1", x, y=x, z=x, profile=profile).bits[0]
        )
    assert found == [2, 0]


@pytest.mark.long
@pytest.mark.parametrize("switches", [{}, FLUSHING])
@pytest.mark.parametrize("op", ["fma", "fma.flags"])
def test_every_triple(tmp_path, op, switches):
    operands = dict(zip("xyz", np.indices((256,) * 3, np.uint8).reshape(3, -1), strict=True))
    profile = profile_file(tmp_path, "e5m2", switches)
    assert_looked_up_as_computed(op, "e5m2", "e5m2", operands, profile=profile, rounding="downward")
