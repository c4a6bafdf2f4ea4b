"""Exception flags against the naive model, and in step tables."""

from itertools import product

import numpy as np
import pytest

import fpconform
from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table
from model import probes
from model.probes import every_code, named
from naive import F32, FORMATS, NARROW, ROUNDINGS, UNSPECIFIED, WIDE, chip
from support import one_in
from support.profiles import profile_file

F16, E4M3, E5M2 = (FORMATS[name] for name in ("f16", "f8E4M3FN", "f8E5M2"))
SIGNED = [each for each in NARROW if each.signed]
SWITCHES = [
    {"tininess": "before_rounding", "invalid_nans": "unless_quiet", "infinity_flags": "overflow"},
    {"flush_inputs": True, "invalid_nans": "none", "infinity_flags": "invalid"},
    {"flush_outputs": "after_rounding", "infinity_flags": "unspecified"},
    {"flush_outputs": "before_rounding"},
    {"raises_flags": False, "subnormal_flag": "always"},
    {"subnormal_flag": "used"},
    {"subnormal_flag": "used", "flush_inputs": True},
    {"subnormal_flag": "always", "flush_inputs": True},
    {"subnormal_flag": "never"},
]


def flags(op, src, dst, x, **options):
    want = fpconform.expected(f"{op}.flags", src, dst, x, **options)
    pairs = zip(want.bits.tolist(), want.match.tolist(), strict=True)
    return [UNSPECIFIED if match else bits for bits, match in pairs]


def assert_equals_naive(op, src, dst, profile, switches):
    x = every_code(src) if src.width <= 8 else probes.boundary_inputs(src, dst)
    for rounding in ROUNDINGS:
        ours = flags(op, src.name, dst.name, x, profile=profile, rounding=rounding)
        assert ours == [chip.flags(src, dst, each, rounding, switches) for each in x.tolist()]


PAIRS = [
    *(("truncf", *each) for each in product((F16, F32), SIGNED)),
    *(("extf", *each) for each in product(NARROW, WIDE[:2])),
    *(("convert", src, dst) for src, dst in product(NARROW[::3], SIGNED[1::3]) if src != dst),
]


@pytest.mark.parametrize(("op", "src", "dst"), one_in(7, PAIRS), ids=named)
def test_flags_equal_the_naive_model(op, src, dst):
    assert_equals_naive(op, src, dst, "ocp", {})


@pytest.mark.parametrize(
    ("op", "src", "dst", "switches"),
    one_in(
        5,
        [
            (*pair, switches)
            for pair in (("truncf", F16, E4M3), ("convert", E4M3, E5M2), ("convert", E5M2, E4M3))
            for switches in SWITCHES
        ],
    ),
    ids=named,
)
def test_switches_equal_the_naive_model(tmp_path, op, src, dst, switches):
    assert_equals_naive(op, src, dst, profile_file(tmp_path, dst.name, switches), switches)


@pytest.mark.parametrize("profile", ["ocp", "ocp-sat"])
def test_known_flags(profile):
    known = {0x3E00: 0, 0x5F40: 1, 0xDF41: 5, 0xFC00: 0, 0xFE00: 0, 0x7C01: 0x10}
    known |= {0x23BF: 3, 0x23C0: 1}  # Both give the least normal value, and one is tiny.
    assert flags("truncf", "f16", "e4m3fn", list(known), profile=profile) == list(known.values())


def test_what_ieee_754_has_no_rule_for_is_unspecified():
    x = np.float32([2, 3, 1.75 * 2.0**127, 0, 2.0**-130, -2])
    assert flags("truncf", "f32", "e8m0", x, profile="torch") == [0, 1, 5, *[UNSPECIFIED] * 3]
    assert flags("truncf", "f32", "e8m0", x[:2]) == [0, UNSPECIFIED]
    assert flags("truncf", "f32", "e2m1", np.float32([np.nan]), profile="cuda") == [UNSPECIFIED]


def test_a_seed_decides_only_where_the_profile_has_a_rule(tmp_path):
    x, seed = np.float32([1.0625, 464, 464]), [0, 0, 0xFFFFFFFF]
    options = {"rounding": "stochastic", "seed": seed}
    assert flags("truncf", "f32", "e4m3fn", x, **options) == [1, UNSPECIFIED, UNSPECIFIED]
    profile = profile_file(tmp_path, "e4m3fn", {"seed_rule": "top_bits"})
    assert flags("truncf", "f32", "e4m3fn", x, profile=profile, **options) == [1, 1, 5]


@pytest.mark.parametrize("suite", ["edges", "exhaustive"])
def test_flags_have_the_rows_of_their_operation(suite):
    select = {"suite": suite, "src": ["f32", "e5m2"], "dst": ["f16", "e4m3fn"], "rounding": "all"}
    for op in ("truncf", "extf", "convert"):
        plain, flagged = (fpconform.tables(op=name, **select) for name in (op, f"{op}.flags"))
        for (_, theirs, _), (_, ours, _) in zip(plain, flagged, strict=True):
            assert theirs.keys() == ours.keys()
            assert all(np.array_equal(theirs[name], ours[name]) for name in ours)


@pytest.mark.parametrize(("src", "dst"), one_in(5, product(WIDE[:2], NARROW)), ids=named)
def test_a_step_table_holds_every_flag(tmp_path, src, dst):
    x = every_code(src)
    for switches, rounding in zip([{}, SWITCHES[5], *SWITCHES[:4]], ROUNDINGS, strict=True):
        profile = profile_file(tmp_path, dst.name, switches, extends="ml_dtypes")
        conversion = find_case("truncf.flags", src.name, dst.name, profile, rounding).conversion
        table, want = step_table(conversion), conversion(x)
        steps = np.searchsorted(table.last, x)
        assert np.array_equal(table.answer.bits[steps], want.bits), rounding
        assert np.array_equal(table.answer.match[steps], want.match), rounding
