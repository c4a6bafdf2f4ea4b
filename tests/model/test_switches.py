"""A chip's switches against the naive model, and in step tables."""

from itertools import product

import numpy as np
import pytest

import fpconform
import naive
from fpconform import Match
from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table
from model import probes
from model.probes import every_code, in_naive_terms, named
from naive import F32, FORMATS, NAN, ROUNDINGS, UE4M3, chip
from support import one_in
from support.profiles import profile_file

F16, BF16, E4M3, E5M2 = (FORMATS[name] for name in ("f16", "bf16", "f8E4M3FN", "f8E5M2"))
FP4, FNUZ = FORMATS["f4E2M1FN"], FORMATS["f8E5M2FNUZ"]
SWITCHES = {
    "inputs": {"flush_inputs": True},
    "after": {"flush_outputs": "after_rounding"},
    "before": {"flush_outputs": "before_rounding"},
    "no -0": {"signed_zero": False},
    "payload": {"nan_payload": True},
    "canonical": {"canonical_nan": None},
    "all": {"flush_inputs": True, "flush_outputs": "after_rounding", "signed_zero": False},
}
PAIRS = [
    ("truncf", F32, E4M3), ("truncf", F16, E5M2), ("truncf", BF16, FP4), ("truncf", F16, FNUZ),
    ("truncf", F32, UE4M3), ("truncf", F32, naive.E8M0), ("extf", E5M2, F16), ("extf", E4M3, F32),
    ("extf", FNUZ, F16), ("extf", naive.E8M0, BF16), ("convert", FP4, E4M3),
    ("convert", E4M3, E5M2),
]  # fmt: skip


def switches_for(name, dst):
    if name != "canonical":
        return SWITCHES[name]
    last_nan = {None: None, "negative_zero": dst.sign}.get(dst.nan, 2**dst.width - 1)
    return {"canonical_nan": last_nan} if dst.nan else {}


def inputs(src, dst):
    return every_code(src) if src.width <= 8 else probes.boundary_inputs(src, dst)


@pytest.mark.parametrize("name", SWITCHES)
@pytest.mark.parametrize(("op", "src", "dst"), one_in(2, PAIRS), ids=named)
def test_a_switch_equals_the_naive_model(tmp_path, name, op, src, dst):
    switches, x = switches_for(name, dst), inputs(src, dst)
    profile = profile_file(tmp_path, dst.name, switches)
    for rounding in ("nearest_even", "upward", "to_odd"):
        want = fpconform.expected(op, src.name, dst.name, x, profile=profile, rounding=rounding)
        theirs = [chip.answer(src, dst, each, rounding, switches) for each in x.tolist()]
        assert in_naive_terms(dst, want) == theirs, rounding


@pytest.mark.parametrize("name", SWITCHES)
@pytest.mark.parametrize(
    ("op", "src", "dst"), [("scaling_truncf", BF16, E4M3), ("scaling_extf", E4M3, F16)], ids=named
)
def test_scaling_comes_between_the_two_flushes(tmp_path, name, op, src, dst):
    switches, random = switches_for(name, dst), probes.seeded(name, op)
    x = np.append(probes.random_codes(src, random, 300), np.arange(8, dtype=probes.unsigned(src)))
    scale = np.append(random.integers(100, 140, 300), [0] * 4 + [255] * 4).astype(np.uint8)
    profile = profile_file(tmp_path, dst.name, switches)
    want = fpconform.expected(op, src.name, dst.name, x, scale=scale, profile=profile)
    rows = zip(x.tolist(), scale.tolist(), strict=True)
    theirs = [chip.answer(src, dst, x, "nearest_even", switches, scale=s) for x, s in rows]
    assert in_naive_terms(dst, want) == theirs


@pytest.mark.parametrize("name", SWITCHES)
@pytest.mark.parametrize("dst", [E4M3, E5M2, FORMATS["f8E3M4"]], ids=named)
def test_a_step_table_holds_every_answer(tmp_path, name, dst):
    profile, x = profile_file(tmp_path, dst.name, switches_for(name, dst)), every_code(F16)
    for op, scale in (("truncf", 127), ("scaling_truncf", 110)):
        conversion = find_case(op, "f16", dst.name, profile, "to_odd").conversion
        table = step_table(conversion, np.array([scale], np.uint8))
        steps, want = (
            np.searchsorted(table.last, x),
            conversion(x, np.full(len(x), scale, np.uint8)),
        )
        assert np.array_equal(table.answer.bits[steps], want.bits)
        assert np.array_equal(table.answer.match[steps], want.match)


@pytest.mark.parametrize(
    ("rule", "bits"), one_in(3, product(["top_bits", "low_bits"], [1, 8, 20, 32]))
)
def test_a_seed_rule_equals_the_naive_model(tmp_path, rule, bits):
    switches = {"seed_rule": rule, "seed_bits": bits}
    select = {"op": "truncf", "src": "f32", "dst": "e4m3fn", "rounding": "stochastic"}
    profile = profile_file(tmp_path, "e4m3fn", switches)
    ((_, operands, want),) = fpconform.tables(suite="edges", profile=profile, **select)
    rows = zip(operands["x"].tolist(), operands["seed"].tolist(), strict=True)
    theirs = [chip.answer(F32, E4M3, x, "stochastic", switches, seed) for x, seed in rows]
    assert in_naive_terms(E4M3, want) == theirs


@pytest.mark.parametrize("suite", ["edges", "smoke"])
@pytest.mark.parametrize(
    ("rule", "bits", "read"),
    [("low_bits", 8, range(8)), ("top_bits", 8, range(24, 32)), ("low_bits", 32, range(32))],
)
def test_the_seeds_show_each_bit_that_is_stuck_or_misplaced(tmp_path, suite, rule, bits, read):
    profile = profile_file(tmp_path, "e4m3fn", {"seed_rule": rule, "seed_bits": bits})
    select = {"op": "truncf", "src": "f32", "dst": "e4m3fn", "rounding": "stochastic"}
    ((_, operands, want),) = fpconform.tables(suite=suite, profile=profile, **select)
    conversion = find_case(**select, profile=profile).conversion

    def is_caught(seed):
        return not want.accepts(conversion(operands["x"], seed=seed).bits).all()

    seed = operands["seed"]
    for bit in range(32):
        mask = np.uint32(1 << bit)
        assert is_caught(seed | mask) == is_caught(seed & ~mask) == (bit in read), bit
        if bit not in read:
            crossed = seed & ~np.uint32(1 << read[0]) | (seed >> bit & 1) << read[0]
            assert is_caught(crossed), bit


def test_a_count_of_seed_bits_alone_means_the_top_ones(tmp_path):
    profile = profile_file(tmp_path, "e4m3fn", {"seed_bits": 4})
    x, seed = np.float32([1.0625, 1.0625]), [0x7FFFFFFF, 0x80000000]
    want = fpconform.expected(
        "truncf", "f32", "e4m3fn", x, seed=seed, rounding="stochastic", profile=profile
    )
    assert (want.bits.tolist(), want.match.tolist()) == ([0x38, 0x39], [Match.EXACT] * 2)


@pytest.mark.parametrize("test", ["ieee", "rounded", "unrounded"])
def test_infinity_into_e8m0_is_apart_from_finite_overflow(tmp_path, test):
    switches = {"e8m0_overflow": "saturate", "e8m0_infinity": "nan", "e8m0_overflow_test": test}
    profile = profile_file(tmp_path, "e8m0", switches, extends="ml_dtypes")
    x = np.float32([1.25 * 2.0**127, 1.75 * 2.0**127, np.inf])
    want = fpconform.expected("truncf", "f32", "e8m0", x, profile=profile)
    assert in_naive_terms(naive.E8M0, want) == [0xFE, 0xFE, NAN]


@pytest.mark.parametrize(
    ("dst", "profile", "value", "code"),
    [
        ("e4m3fn", "ocp", 1.01, 0x39),
        ("e4m3fn", "ocp", 1.2, 0x39),
        ("e4m3fn", "ocp", -1e-30, 0x81),
        ("e4m3fn", "ocp", 449, 0x7F),
        ("e4m3fn", "ocp-sat", 449, 0x7E),
        ("e5m2", "ocp", 1e30, 0x7B),
    ],
)
def test_rounding_to_odd(dst, profile, value, code):
    x = np.float32([value])
    want = fpconform.expected("truncf", "f32", dst, x, rounding="to_odd", profile=profile)
    assert want.bits.tolist() == [code]


def test_ue4m3_equals_the_naive_model():
    for profile, rounding in product(naive.PROFILES, ROUNDINGS):
        probes.assert_equals_naive("extf", UE4M3, F16, every_code(UE4M3), profile, rounding)
        probes.assert_equals_naive("truncf", F32, UE4M3, inputs(F32, UE4M3), profile, rounding)


def test_a_users_format_keeps_the_name_ue4m3(tmp_path):
    path = tmp_path / "ue4m3.toml"
    path.write_text('exponent_bits=4\nmantissa_bits=3\nbias=8\nsigned=false\nspecials="none"\n')
    ((case, _, want),) = fpconform.tables(op="extf", src=path, dst="f32")
    assert (case.src, want.bits.view(np.float32)[0x7F]) == ("ue4m3", 240)


def answers(profile, src, dst, rows, **options):
    """Each result and its flags as text, such as "7e/01"."""
    values, flags = (
        fpconform.expected(op, src, dst, rows, profile=profile, **options)
        for op in ("truncf", "truncf.flags")
    )
    assert not values.match.any()
    return " ".join(f"{a:02x}/{b:02x}" for a, b in zip(values.bits, flags.bits, strict=True))


def test_the_switches_can_state_what_cpus_do(tmp_path):
    """The answers are those of Arm's, RISC-V's and x86's instructions on emulators."""
    arm = {"tininess": "before_rounding", "signed_overflow_nan": True, "nan_bits": 0x7F}
    rows = [0x3E00, 0x5F40, 0xDF41, 0xFC00, 0xFE00, 0x7C01, 0x23C0]
    profile = profile_file(tmp_path, "e4m3fn", arm)
    assert answers(profile, "f16", "e4m3fn", rows) == "3c/00 7e/01 ff/05 ff/00 7f/00 7f/10 08/03"

    profile = profile_file(tmp_path, "e4m3fn", {"canonical_nan": 0x7F})
    rows = [0x43E8, 0xC3F0, 0xFF80]
    assert answers(profile, "bf16", "e4m3fn", rows, rounding="downward") == "7e/01 7f/05 7f/00"
    assert answers(profile, "bf16", "e4m3fn", rows, rounding="upward") == "7f/05 fe/05 7f/00"

    x86 = {"seed_rule": "low_bits", "seed_bits": 8, "nan_payload": True, "raises_flags": False}
    profile = profile_file(tmp_path, "e4m3fn", x86 | {"signed_overflow_nan": True})
    assert answers(profile, "f16", "e5m2", [0x7C01, 0xFD00]) == "7e/00 ff/00"
    rows, bias = [0x3C40, 0x3C40, 0x5F40, 0x1400, 0x1400], [0x7F, 0x80, 0x80, 0x7F, 0x80]
    biased = answers(profile, "f16", "e4m3fn", rows, rounding="stochastic", seed=bias)
    assert biased == "38/00 39/00 7f/00 00/00 01/00"
