"""Where either neighbour is allowed, a backend must still take each as often as it should."""

from functools import partial

import numpy as np
import pytest

from fpconform import check_backend, expected, tables
from fpconform.catalog.selection import Selection
from fpconform.harness.words import pack
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.seeds import frequency_trials
from support import fpconform, run_pytest
from support.c import generate, make

SELECT = {"op": "truncf", "src": "f32", "dst": "e4m3fn", "rounding": "stochastic"}
OPTIONS = [f"--{name}={value}" for name, value in SELECT.items()]
DROPPED_BITS = 20


def with_noise(noise):
    """A unit that goes up where the 32 bits of noise and the dropped bits carry."""

    def backend(case, x, seed):
        want = expected("truncf", "f32", "e4m3fn", x, rounding="stochastic", seed=seed)
        small, large = np.minimum(want.bits, want.other), np.maximum(want.bits, want.other)
        carries = (x % 2**DROPPED_BITS + (noise(seed) >> 32 - DROPPED_BITS)) >> DROPPED_BITS
        return np.where(want.match == 3, np.where(carries, large, small), want.bits)

    return backend


truncating = with_noise(np.zeros_like)
RIGHT = {
    "every bit": with_noise(lambda seed: seed),
    "two top bits": with_noise(lambda seed: seed & 3 << 30),
    "two low bits": with_noise(lambda seed: seed << 30),
    "a hash": with_noise(lambda seed: (seed ^ seed >> 15) * np.uint32(0x9E3779B1)),
}

one_bit = with_noise(lambda seed: seed & 1 << 31)
BIASED = {
    "one bit": one_bit,
    "too little noise": with_noise(lambda seed: seed // 4 * 3),
    "three bits, compared with <=": with_noise(lambda seed: np.maximum(seed, seed + (1 << 29))),
    "two seeds' bits in one": with_noise(lambda seed: seed & seed << 16),
}


def for_negatives(case, x, seed):
    return np.where(
        x >> 31, BIASED["too little noise"](case, x, seed), RIGHT["a hash"](case, x, seed)
    )


@pytest.mark.parametrize("suite", ["edges", "exhaustive"])
@pytest.mark.parametrize("unit", RIGHT)
def test_a_right_unit_passes_and_its_open_results_are_counted_apart(unit, suite):
    report = check_backend(RIGHT[unit], suite=suite, **SELECT)
    (case,) = report.cases
    assert report.ok, report
    assert 0 < case["either"] < case["checked"]
    assert f"({case['either']:,} with two allowed answers)" in report


@pytest.mark.parametrize("noise", [0, 1 << 31, 0xFFFFFFFF])
def test_a_unit_that_ignores_its_seed_fails(noise):
    report = check_backend(with_noise(lambda seed: np.full_like(seed, noise)), **SELECT)
    assert report.exit_status == 1
    assert "never differs between seeds" in report


def for_large_values(case, x, seed):
    is_large = x << 1 >= 0x43800000 << 1
    return np.where(is_large, truncating(case, x, seed), RIGHT["a hash"](case, x, seed))


@pytest.mark.parametrize(
    "unit", [*BIASED.values(), for_negatives, for_large_values], ids=[*BIASED, "sign", "size"]
)
def test_a_unit_that_rounds_up_too_often_or_too_seldom_fails(unit):
    report = check_backend(unit, **SELECT)
    assert report.exit_status == 1
    assert "at the wrong rate, for" in report


def test_a_unit_with_one_bit_declares_it_and_is_tried_only_at_midpoints(tmp_path):
    profile = tmp_path / "coin.toml"
    profile.write_text('extends = "ocp"\nseed_rule = "either"\nseed_bits = 1')
    report = check_backend(one_bit, suite="edges", profile=profile, **SELECT)
    assert report.ok, report
    assert report.cases[0]["trials"] == 2
    assert not check_backend(BIASED["two seeds' bits in one"], profile=profile, **SELECT)


def test_a_baseline_accepts_one_bias_and_not_another(tmp_path):
    options = {"suite": "edges", **SELECT}
    check_backend(one_bit, write_baseline=tmp_path / "known.toml", **options)
    assert check_backend(one_bit, baseline=tmp_path / "known.toml", **options)
    assert not check_backend(for_negatives, baseline=tmp_path / "known.toml", **options)


def test_every_case_that_allows_either_neighbour_has_six_trials():
    selected = Selection(op=("truncf",), rounding=("stochastic",)).cases([OCP])
    for case, _ in selected:
        if case.target.has_zero:  # `ocp` does not say how E8M0 rounds.
            quarters = frequency_trials(case).quarters.tolist()
            assert quarters == ([1, 1, 2, 2, 3, 3] if case.target.signed else [1, 2, 3]), case.id


@pytest.mark.parametrize(
    ("op", "extends", "dst"),
    [
        ("amdgpu.packed_scaled_stoch_round8", "gfx1250", "e2m1"),
        ("x86.cvtbiasph.mask", "x86", "e5m2"),
    ],
)
def test_every_element_of_a_row_is_tried(tmp_path, op, extends, dst):
    profile = tmp_path / "any.toml"
    profile.write_text(f'extends = "{extends}"\nseed_rule = "either"')

    def unit(case, x, seed, biased=None, **operands):
        def words(noise):
            options = {"profile": extends, "rounding": "stochastic", "index": case.index}
            return expected(op, "f16", dst, x, seed=noise, **options, **operands).bits

        codes = words(seed)
        codes[:, 5] = words(seed & seed >> 1 & seed << 1)[:, 5] if biased else codes[:, 5]
        return pack(codes, 4 if dst == "e2m1" else 8)

    options = {"suite": "edges", "op": op, "src": "f16", "dst": dst, "profile": profile}
    assert (report := check_backend(unit, **options)), report
    for case in check_backend(partial(unit, biased=True), **options).cases:
        assert {each["element"] for each in case["failures"]} == {5}


def test_it_fails_in_pytest_too(tmp_path):
    fpconform("generate", *OPTIONS, "--suite=edges", "--emit=pytest", "-o", tmp_path)
    output = run_pytest(tmp_path / "pytest", "--backend", f"{__file__}:truncating", status=1)
    assert "never differs between seeds" in output


TRUNCATING_C = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  fpconform_case nearest = *c;
  nearest.rounding = "nearest_even";
  return right_backend(&nearest, in, out);
}
"""


@pytest.mark.slow
def test_it_fails_in_c_too(tmp_path):
    suite = generate(tmp_path, *OPTIONS, "--suite=edges")
    (suite / "mine.c").write_text(TRUNCATING_C)
    assert "never differs between seeds" in make(suite, "check", "BACKEND=mine.c", status=2).stdout


@pytest.mark.parametrize(
    ("unit", "status"), [(truncating, 1), *((each, 0) for each in RIGHT.values())]
)
def test_verify_tells_them_apart(tmp_path, unit, status):
    ((case, operands, _),) = tables(**SELECT)
    np.savez(tmp_path / f"{case.id}.npz", **operands, result=unit(case, **operands))
    done = fpconform("verify", tmp_path / f"{case.id}.npz", status=status)
    assert ("Not tested: how often stochastic rounding goes each way" in done.stdout) != status


def test_verify_says_when_a_table_has_too_few_seeds_to_tell(tmp_path):
    ((case, operands, _),) = tables(suite="edges", **SELECT)
    np.savez(tmp_path / f"{case.id}.npz", **operands, result=truncating(case, **operands))
    done = fpconform("verify", tmp_path / f"{case.id}.npz", "--suite=edges")
    assert "Not tested: whether seeds are read, in 1 case" in done.stdout
