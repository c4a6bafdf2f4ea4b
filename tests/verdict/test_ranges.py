"""The match `within`, and the answers that have it, in every form."""

import sys

import numpy as np
import pytest

from fpconform import Match, check_backend, expected
from support import LIT, LLVM_BIN, ROOT, check, fpconform, require_mlir_runner, run, run_pytest
from support.c import STRICT, generate, make

SELECT = ("--op=truncf", "--src=f16", "--dst=e5m2", "--suite=edges")


def loses_the_sign_of_zero(case, x):
    bits = expected("truncf", "f16", "e5m2", x).bits
    return np.where(bits == 0x80, 0, bits)


def never_gives_zero(case, x):
    bits = expected("truncf", "f16", "e5m2", x).bits
    return np.where(bits == 0x80, 0x81, bits)


IN_C = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  uint8_t *codes = out;
  fpconform_case plain = *c;
  plain.profile = "ocp";
  right_backend(&plain, in, out);
  for (size_t i = 0; i < in->count; i++) codes[i] = codes[i] == 0x80 ? NEGATIVE_ZERO : codes[i];
  return 0;
}
"""


@pytest.fixture
def either(tmp_path):
    path = tmp_path / "either.toml"
    path.write_text('extends = "ocp"\nsigned_zero = "either"')
    return f"--profile={path}"


@pytest.mark.parametrize("op", ["mx.encode.floor", "nvfp4.encode"])
def test_a_block_of_zeros_takes_any_scale_but_nan_or_a_negative_one(op):
    scales = np.arange(256, dtype=np.uint8)
    size, operands = (32, {}) if "mx" in op else (16, {"tensor_scale": np.float32(1)})
    want = expected(op, "f32", "e2m1", np.zeros((256, size), np.float32), **operands)
    accepted = want.accepts(np.column_stack([scales, want.bits[:, 1:]])).all(axis=1)
    assert scales[accepted].tolist() == ([*range(255)] if "mx" in op else [*range(0x7F), 0x80])


def test_a_nan_scale_for_zeros_is_named():
    def backend(case, x):
        bits = expected(case.op, "f32", "e2m1", x).bits
        return np.where((x << 1).any(axis=1), bits, 0xFF).astype(np.uint8)

    report = check_backend(backend, op="mx.scale.floor", src="f32", dst="e2m1", suite="edges")
    assert "expected a number from 0x00" in report
    assert "a block of zeros gets a NaN scale" in report


@pytest.mark.parametrize(
    ("of_maximum", "ok"),
    [
        (lambda amax: 1 / np.minimum(2688 / amax, np.finfo(np.float32).max), True),
        (lambda amax: amax * np.float32(1 / 2688), True),
        (lambda amax: amax / 6 / 448, True),
        (lambda amax: amax / 2688 * np.float32(1 + 2**-20), False),
        (lambda amax: amax / 2688 * (amax / amax), False),
    ],
    ids=["a reciprocal", "a product", "two quotients", "eight ulps off", "NaN for zeros"],
)
def test_a_tensor_scale_may_be_computed_in_any_order(of_maximum, ok):
    def backend(case, x):
        with np.errstate(all="ignore"):
            return of_maximum(abs(x.view(np.float32)).max(axis=1))

    report = check_backend(backend, op="nvfp4.tensor_scale", src="f32", profile="nvfp4")
    assert report.ok == ok, report
    assert report.cases[0]["within"] == report.cases[0]["checked"]


def test_either_zero_beside_a_neighbour_is_a_range(tmp_path, either):
    options = {"profile": either.partition("=")[2], "rounding": "stochastic", "seed": 0}
    want = expected("truncf", "f16", "e5m2", np.uint16([0x8080, 0x0080, 0x0180]), **options)
    assert want.match.tolist() == [Match.WITHIN, Match.WITHIN, Match.EITHER]
    accepted = [want.accepts(np.full(3, code, np.uint8)).tolist() for code in (0x81, 0x80, 0, 1)]
    assert np.transpose(accepted).tolist() == [[1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "status"), [("loses_the_sign_of_zero", 0), ("never_gives_zero", 1)]
)
def test_check_pytest_and_a_reproducer_allow_either_zero(tmp_path, either, name, status):
    backend, report = f"{__file__}:{name}", tmp_path / "report.json"
    output, cases = check(backend, *SELECT, either, "--sweep", status=status)
    assert [bool(case["wrong"]) for case in cases] == [status, status]
    assert cases[1]["within"] == 2 * 0x81
    assert "with an allowed range" in output
    fpconform("generate", *SELECT, either, "--emit=pytest", "-o", tmp_path / "out")
    run_pytest(tmp_path / "out/pytest", "--backend", backend, status=status)
    if status:
        fpconform("check", backend, *SELECT, either, "--json", report, status=1)
        program = fpconform("reproduce", report).stdout
        env = {"PYTHONPATH": ROOT / "tests"}
        assert "got 0x81" in run(sys.executable, "-c", program, status=1, env=env).stderr
        run(sys.executable, "-c", program.replace(name, "loses_the_sign_of_zero"), env=env)


@pytest.mark.slow
@pytest.mark.parametrize(("code", "status"), [(0, 0), (0x81, 2), (0xFE, 2)])
def test_the_c_suite_allows_either_zero(tmp_path, either, code, status):
    suite = generate(tmp_path / "out", *SELECT, either)
    (suite / "mine.c").write_text(IN_C)
    flags = f"CFLAGS={STRICT} -DNEGATIVE_ZERO={code}"
    output = make(suite, "sweep", "BACKEND=mine.c", flags, status=status).stdout
    assert ("0 passed, 2 failed" if status else "2 passed, 0 failed") in output


@pytest.mark.slow
@pytest.mark.parametrize(("change", "status"), [("", 0), ("0", 0), ("0x81", 1)])
def test_a_lit_test_allows_either_zero(tmp_path, either, change, status):
    require_mlir_runner()
    fpconform("generate", *SELECT, either, "--emit=mlir", "--no-vector", "-o", tmp_path / "out")
    (test,) = [
        each for each in (tmp_path / "out/mlir").rglob("*.mlir") if "@compare" in each.read_text()
    ]
    store = "    memref.store %got, %results"
    planted = (
        "    %minus_zero = arith.constant 0x80 : i64\n"
        f"    %other_code = arith.constant {change or '0x80'} : i64\n"
        "    %is_zero = arith.cmpi eq, %got, %minus_zero : i64\n"
        "    %planted = arith.select %is_zero, %other_code, %got : i64\n"
        "    memref.store %planted, %results"
    )
    assert store in test.read_text()
    test.write_text(test.read_text().replace(store, planted))
    run(*LIT, test, env={"FPCONFORM_LLVM_BIN": LLVM_BIN}, status=status)
