"""The zoo's faults are caught and named, and noise is not named."""

import json

import numpy as np
import pytest

from diagnosis.outcomes import causes_of, default_table, named, outcome
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.check.results import Status
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from support import ROOT, check, fpconform
from support.judging import judge, run_table
from zoo import FAULTS
from zoo.parts import E5M2, cast

KINDS = (
    "Subnormals", "Deep underflow", "Ties", "Sticky bits", "Double rounding", "Overflow",
    "Special codes", "Scale 0 and 255", "Float scales", "Packing", "Index", "Position", "Constants",
    "Block scale", "Scale and elements disagree", "Scale arithmetic", "Real-valued scale",
    "Carry",
)  # fmt: skip
NOT_WHOLLY_NAMED = {"reduces_in_bf16"}


def test_the_zoo_has_two_of_each_kind():
    kinds = [fault.kind for fault in FAULTS.values()]
    assert [kind for kind in {*KINDS, *kinds} if kinds.count(kind) < 2] == []


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_and_never_misnamed(name):
    assert outcome(name, bug=False).status is Status.PASS
    assert outcome(name).status is Status.FAIL
    assert named(causes_of(outcome(name))) <= set(FAULTS[name].causes)


def test_every_listed_interval_is_named_but_in_a_few_faults():
    missed = {name for name in FAULTS if not all(causes_of(outcome(name)) or [None])}
    assert missed == NOT_WHOLLY_NAMED


def test_no_cause_is_one_that_the_output_contradicts():
    says = {
        "gives NaN": lambda got, wanted: got == "NaN" != wanted,
        "gives Inf": lambda got, wanted: got.endswith("Inf") and not wanted.endswith("Inf"),
        "saturates": lambda got, wanted: got[1].isdigit(),
        "NaN lost": lambda got, wanted: got != "NaN" == wanted,
        "sign lost": lambda got, wanted: (got[0], wanted[0]) == ("+", "-"),
    }
    met = set()
    for failure in (each for name in FAULTS for each in outcome(name).failures):
        for ending, holds in says.items():
            if (failure.cause or "").endswith(ending):
                met.add(ending)
                assert holds(failure.got.value, failure.expected.value), failure
    assert len(met) >= 4


def test_rounding_twice_is_not_blamed_on_a_mantissa_that_the_scale_lacks():
    def through_f32(case, x, scale):
        with np.errstate(all="ignore"):
            return cast((x.view(np.float64) / scale.view(np.float32)).astype(np.float32), E5M2)

    result = run_table(through_f32, default_table("scaling_truncf-f64-f8E5M2-ocp-nearest_even-f32"))
    assert result.wrong
    assert not any("mantissa" in (each.cause or "") for each in result.failures)


def test_one_nan_in_place_of_another_is_named_as_that():
    table = build_table(find_case("truncf", "f32", "f8E4M3FN", "gfx950"), Coverage.EDGES)
    right = table.answer.bits
    result = judge(table, np.where(right == 0xFF, 0x7F, right))
    assert set(causes_of(result)) == {"NaN of the other sign"}


def test_two_faults_in_one_case_each_name_their_own_intervals():
    found = {str(each.first): each.cause for each in outcome("two_faults_as_in_mlir").failures}
    ties = [
        f"0x{sign | x:x}" for sign in (0, 1 << 31) for x in (0x3FA00000, 0x40200000, 0x40A00000)
    ]
    assert found == {
        **dict.fromkeys(ties, "ties round away from zero"),
        **dict.fromkeys(("0x80000000", "0xbe800001"), "sign lost"),
    }


def test_a_stray_failure_does_not_take_the_cause_of_the_others():
    fault = FAULTS["through_f16"]

    def backend(case, x):
        return fault.backend()(case, x) ^ (x == 0x3F800000)

    result = run_table(backend, default_table(fault.case_id))
    found = {str(each.first): each.cause for each in result.failures}
    assert found.pop("0x3f800000") is None
    assert set(found.values()) == set(fault.causes)


def test_half_of_a_fault_is_not_taken_for_a_narrower_one():
    """Rounding twice spoils inputs on both sides of a tie, and ignored sticky bits on one."""
    fault = FAULTS["through_f32"]
    table = default_table(fault.case_id)
    x = table.operands["x"]
    got = fault.backend()(table.case.names, x)
    spared = np.flatnonzero((got != table.answer.bits) & (x & 0xFF == 0xFF))[0]
    got[spared] = table.answer.bits[spared]
    assert not named(causes_of(judge(table, got)))


def test_a_backend_that_writes_nothing_is_not_said_to_flush():
    table = build_table(find_case("extf", "f8E3M4", "f32"), Coverage.EDGES)
    result = judge(table, np.zeros_like(table.answer.bits))
    assert set(causes_of(result)) == {"the same answer for every input"}


@pytest.mark.parametrize("target", ["f4E2M1FN", "f8E4M3FN"])
def test_one_flipped_bit_has_no_cause(target):
    table = default_table(f"truncf-f32-{target}-ocp-nearest_even")
    right, x = table.answer.bits, table.operands["x"]
    # Each of these is an input at which some hypothesis predicts that very answer.
    for bits in (0x3E800000, 0x3FA00000, 0x3FA00001, 0x3F880000, 0x3F880001, 0x43E80000, 1 << 31):
        for bit in (0, 1, table.case.target.bits - 1):
            got = right ^ (x == bits).astype(np.uint8) << bit
            assert not named(causes_of(judge(table, got))), (hex(bits), bit)
    for bit in range(table.case.target.bits):
        assert not named(causes_of(judge(table, right ^ 1 << bit))), bit


@pytest.mark.parametrize("share", [0.02, 1])
def test_answers_that_change_from_call_to_call_have_no_cause(share):
    fault, random = FAULTS["thresholds_are_inclusive"], np.random.default_rng(1)

    def backend(case, x):
        noise = random.integers(16, size=len(x), dtype=np.uint8)
        return np.where(random.random(len(x)) < share, noise, fault.backend(bug=False)(case, x))

    result = run_table(backend, default_table(fault.case_id))
    assert result.wrong
    assert not named(causes_of(result))


@pytest.mark.slow
def test_random_answers_have_no_cause_in_any_operation_or_format(monkeypatch):
    monkeypatch.setattr("fpconform.check.listing.MOST_FAILURES", 32)  # Describing them is slow.
    random, met = np.random.default_rng(2), set()
    for case, coverage in Selection(suite=("smoke", "edges", "p3109")).cases([OCP]):
        kinds = [(each.specials, each.signed, each.bits) for each in (case.source, case.target)]
        features = {case.operation.name, *enumerate(kinds)}
        if features <= met:
            continue
        met |= features
        table, result_format = build_table(case, coverage), case.layout.result_format
        got = random.integers(
            1 << result_format.bits, size=table.answer.bits.shape, dtype=np.uint64
        )
        result = judge(table, got.astype(result_format.dtype))
        assert not named(causes_of(result)), case.id


def test_causes_that_the_inputs_cannot_tell_apart_are_all_named():
    table = build_table(find_case("truncf", "f32", "f8E8M0FNU", "ml_dtypes"), Coverage.EXHAUSTIVE)
    x = table.operands["x"]
    normal = (x >= 0x00800000) & (x < 0x7F800000)
    got = np.where(normal, (x >> 23).astype(np.uint8), table.answer.bits)
    got[(x > 0) & (x < 0x00800000)] = 0
    assert set(causes_of(judge(table, got))) == {"rounds toward zero or downward"}


BACKENDS = """
from zoo import FAULTS

def routed(case, x):
    return FAULTS["folder_skips_rounding"].backend(bug=False)(case, x)

routed.routes = {
    "constant": FAULTS["folder_skips_rounding"].backend(),
    "other": lambda case, x: routed(case, x) + 2 * (x >> 23 == 130).astype("uint8"),
}

def flushes(case, x, scale):
    flushed = (x * (x & 0x7F80 != 0) | x & 0x8000).astype("uint32") << 16
    code = scale >> 23 if case.scale_format else scale
    return FAULTS["scale_goes_to_ldexp"].function(False, flushed, code)
"""
ENVIRONMENT = {"PYTHONPATH": ROOT / "tests"}


@pytest.fixture
def backends(tmp_path):
    (tmp_path / "mine.py").write_text(BACKENDS)
    return tmp_path / "mine.py"


def test_the_check_command_names_causes_by_route(backends):
    selection = ("--op=truncf", "--src=f32", "--dst=f8E4M3FN")
    output, cases = check(f"{backends}:routed", *selection, status=1, env=ENVIRONMENT)
    found = {case["route"]: {each["cause"] for each in case["failures"]} for case in cases}
    assert found == {"main": set(), "constant": {"rounds toward zero"}, "other": {None}}
    assert "got 0x00 (+0), expected 0x01 (+0.001953125): rounds toward zero\n" in output
    assert "(+8): pattern: 2 codes too large where x is positive and 2^3 <= |x| < 2^4\n" in output


@pytest.mark.slow
def test_a_sweep_has_the_same_causes_however_it_is_run(backends, tmp_path):
    selection = ("--op=scaling_truncf", "--src=bf16", "--dst=f8E5M2", "--sweep", "--scale=0,3,127")
    arguments, options = (f"{backends}:flushes", *selection), {"status": 1, "env": ENVIRONMENT}
    _, whole = check(*arguments, "-j2", process=True, **options)
    assert len(whole) == 4  # A table and a sweep, with E8M0 scales and with f32 ones.
    for case in whole:
        assert {each["cause"] for each in case["failures"]} == {"flushed subnormal inputs"}

    files = [tmp_path / f"{number}.json" for number in (1, 2)]
    for number, file in enumerate(files, 1):
        fpconform("check", *arguments, "-j1", f"--shard={number}/2", "--json", file, **options)
    fpconform("merge", *files, "--json", tmp_path / "all.json", status=1)
    assert json.loads((tmp_path / "all.json").read_text())["cases"] == whole
