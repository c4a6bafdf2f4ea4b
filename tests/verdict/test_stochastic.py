"""Where either neighbour is allowed, a backend must still read its seed."""

import numpy as np
import pytest

from fpconform import check_backend, expected, tables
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
    "one top bit": with_noise(lambda seed: seed & 1 << 31),
    "two low bits": with_noise(lambda seed: seed << 30),
    "a hash": with_noise(lambda seed: (seed ^ seed >> 15) * np.uint32(0x9E3779B1)),
}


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
    fpconform("verify", tmp_path / f"{case.id}.npz", status=status)


def test_verify_says_when_a_table_has_too_few_seeds_to_tell(tmp_path):
    ((case, operands, _),) = tables(suite="edges", **SELECT)
    np.savez(tmp_path / f"{case.id}.npz", **operands, result=truncating(case, **operands))
    done = fpconform("verify", tmp_path / f"{case.id}.npz", "--suite=edges")
    assert "Not tested: whether seeds are read, in 1 case" in done.stdout
