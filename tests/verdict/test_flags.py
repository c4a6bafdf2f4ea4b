"""A unit's flags are judged alike in every form, and its faults are named."""

import numpy as np
import pytest

from fpconform import check_backend
from support import fpconform, refusal, run_pytest
from support.c import STRICT, generate, make

SELECT = {"op": "truncf.flags", "src": "f16", "dst": "e4m3fn"}
OPTIONS = [f"--{name}={value}" for name, value in SELECT.items()]
LEAST_NOT_TINY = 0x23C0


def unit(tiny_below=LEAST_NOT_TINY, overflow=0x05, largest=0x5F40, invalid=0x10, exact_tiny=0):
    def backend(case, x):
        size = x & 0x7FFF
        with np.errstate(all="ignore"):
            value = size.view(np.float16).astype(np.float32)
            exact = np.where(size < 0x2400, value * 512 % 1 == 0, size & 0x7F == 0)
        rules = [
            (size >= 0x7E00, 0),
            (size > 0x7C00, invalid),
            ((size == 0x7C00) | (size == 0), 0),
            (size > largest, overflow),
            (exact & (size < 0x2400), exact_tiny),
            (exact, 0),
            (size < tiny_below, 0x03),
        ]
        return np.select(*zip(*rules, strict=True), 0x01).astype(np.uint8)

    return backend


right, tiny_too_early = unit(), unit(tiny_below=0x2400)
FAULTS = {
    "flags follow tininess = before_rounding": tiny_too_early,
    "overflow raised without inexact": unit(overflow=0x04),
    "overflow never raised": unit(overflow=0x01),
    "overflow tested before rounding": unit(largest=0x5F00),
    "invalid never raised": unit(invalid=0),
    "underflow raised for exact results": unit(exact_tiny=0x02),
}
UNIT_IN_C = r"""
#include <stdint.h>
#include "fpconform.h"

static uint8_t flags(unsigned size) {
  const unsigned exponent = size >> 10, dropped = exponent < 9 ? 16 - exponent : 7;
  if (size >= 0x7c00 || size == 0) return size > 0x7c00 && size < 0x7e00 ? 0x10 : 0;
  if (size > 0x5f40) return 0x05;
  if (((size | 0x400) & 0x7ff & ((1u << dropped) - 1)) == 0) return 0;
  return size < TINY_BELOW ? 0x03 : 0x01;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  (void)c;
  for (size_t i = 0; i < in->count; i++)
    ((uint8_t *)out)[i] = flags(((const uint16_t *)in->x)[i] & 0x7fff);
  return 0;
}
"""


@pytest.mark.parametrize("sweep", [False, True])
def test_a_right_unit_passes_on_every_input(sweep):
    *_, case = check_backend(right, sweep=sweep, **SELECT).cases
    assert (case["status"], case["checked"]) == ("pass", 1 << 16)


@pytest.mark.parametrize("sweep", [False, True])
@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_caught_and_named(cause, sweep):
    *_, case = check_backend(FAULTS[cause], sweep=sweep, **SELECT).cases
    assert {each["cause"] for each in case["failures"]} == {cause}


@pytest.mark.parametrize("cause", FAULTS)
def test_the_edges_catch_it_too(cause):
    assert check_backend(FAULTS[cause], suite="edges", **SELECT).exit_status == 1


def test_reports_name_the_flags(tmp_path):
    files = ("--json", tmp_path / "report.json", "--html", tmp_path / "report.html")
    done = fpconform("check", f"{__file__}:tiny_too_early", *OPTIONS, "--sweep", *files, status=1)
    assert "got 0x03 (inexact, underflow), expected 0x01 (inexact)" in done.stdout
    assert "0x03 (inexact, underflow)" in (tmp_path / "report.html").read_text()
    assert "0x23c0" in fpconform("reproduce", tmp_path / "report.json").stdout


def test_explain_names_the_flags_and_the_switch():
    text = fpconform("explain", "truncf.flags", "f16", "e4m3fn", "0x23c0").stdout
    assert "tininess = after_rounding" in text
    assert "result      0x01 (inexact)" in text


def test_a_chip_without_flags_says_so():
    assert "gfx950 does truncf.flags" in refusal("list", "cases", *OPTIONS, "--profile=gfx950")


def test_no_mlir_test_takes_flags_for_values(tmp_path):
    fpconform("generate", *OPTIONS, "--suite=edges", "--emit=mlir", "-o", tmp_path)
    (path,) = (tmp_path / "mlir").rglob("*.mlir")
    assert "the arith dialect has no exception flags" in path.read_text()


def test_vector_files_and_pytest(tmp_path):
    fpconform("generate", *OPTIONS, "--suite=edges", "--emit=csv,pytest", "-o", tmp_path)
    (path,) = (tmp_path / "vectors").glob("truncf.flags-*.csv")
    assert "0x7c01,0x10,exact" in path.read_text()
    run_pytest(tmp_path / "pytest", "--backend", f"{__file__}:right")
    run_pytest(tmp_path / "pytest", "--backend", f"{__file__}:tiny_too_early", status=1)


@pytest.mark.slow
@pytest.mark.parametrize(("tiny_below", "status"), [(LEAST_NOT_TINY, 0), (0x2400, 2)])
def test_the_c_suite(tmp_path, tiny_below, status):
    suite = generate(tmp_path, *OPTIONS, "--suite=edges")
    (suite / "mine.c").write_text(f"#define TINY_BELOW {tiny_below}\n{UNIT_IN_C}")
    for goal in ("check", "sweep"):
        done = make(suite, goal, "BACKEND=mine.c", f"CFLAGS={STRICT}", status=status)
        assert ("got 0x03" in done.stdout) == bool(status)
