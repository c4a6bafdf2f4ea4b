"""Casts from and to integers are judged alike in every form."""

import numpy as np
import pytest

from fpconform import check_backend, expected, tables
from support import fpconform, run_pytest
from support.c import STRICT, generate, make

OPTIONS = ["--suite=edges", "--op=sitofp", "--op=fptosi", "--src=i16", "--dst=i16"]
OPTIONS += ["--src=e2m1", "--dst=e2m1"]
UNIT_IN_C = r"""
#include <stdint.h>
#include <string.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  static const int codes[] = {0, 2, 4, 5, 6, 6, 7}, wholes[] = {0, 0, 1, 1, 2, 3, 4, 6};
  for (size_t i = 0; i < in->count; i++)
    if (!strcmp(c->op, "sitofp")) {
      const long x = ((const INTEGER *)in->x)[i], size = x < 0 ? -x : x;
      ((uint8_t *)out)[i] = (uint8_t)((x < 0) << 3 | codes[size < 6 ? size : 6]);
    } else {
      const uint8_t x = ((const uint8_t *)in->x)[i];
      ((int16_t *)out)[i] = (int16_t)(x & 8 ? -wholes[x & 7] : wholes[x]);
    }
  return 0;
}
"""


def unsigned(case, x):
    return expected(case.op.replace("sito", "uito"), case.src, case.dst, x).bits


@pytest.mark.parametrize("sweep", [False, True])
def test_a_sign_that_is_not_read_is_named(sweep):
    *_, case = check_backend(unsigned, op="sitofp", src="i16", dst="e5m2", sweep=sweep).cases
    assert {each["cause"] for each in case["failures"]} == {"integer read as unsigned"}
    assert case["failures"][0]["decimal"]["first"] == "-32768"


def test_pytest_and_the_html_report(tmp_path):
    fpconform("generate", *OPTIONS, "--emit=pytest", "-o", tmp_path)
    assert "2 passed" in run_pytest(tmp_path / "pytest")
    run_pytest(tmp_path / "pytest", "--backend", f"{__file__}:unsigned", status=1)
    fpconform("check", f"{__file__}:unsigned", *OPTIONS, "--html", tmp_path / "page", status=1)
    assert "integer read as unsigned" in (tmp_path / "page").read_text()


def test_verify(tmp_path):
    ((case, operands, want),) = tables(op="fptosi", src="e4m3fn", dst="i32")
    for result, status in ((want.bits, 0), (want.bits & 0xFFFF, 1)):
        np.savez(tmp_path / f"{case.id}.npz", **operands, result=result)
        fpconform("verify", tmp_path / f"{case.id}.npz", status=status)


@pytest.mark.slow
@pytest.mark.parametrize(("integer", "status"), [("int16_t", 0), ("uint16_t", 2)])
def test_the_c_suite(tmp_path, integer, status):
    suite = generate(tmp_path, *OPTIONS)
    (suite / "mine.c").write_text(f"#define INTEGER {integer}\n{UNIT_IN_C}")
    for goal in ("check", "sweep"):
        make(suite, goal, "BACKEND=mine.c", f"CFLAGS={STRICT}", status=status)


FLAGS_IN_C = r"""
#include <stdint.h>
#include "fpconform.h"

/* i16 into f4E2M1FN, where 5 is inexact and 7 rounds to 8. */
int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  (void)c;
  for (size_t i = 0; i < in->count; i++) {
    const long x = ((const int16_t *)in->x)[i], size = x < 0 ? -x : x;
    ((uint8_t *)out)[i] = size > 6 ? TOO_LARGE : size == 5;
  }
  return 0;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("too_large", "status"), [(0x05, 0), (0x10, 1)])
def test_flags_in_c(tmp_path, too_large, status):
    select = ("--op=sitofp.flags", "--src=i16", "--dst=e2m1")
    suite = generate(tmp_path, *select)
    (suite / "mine.c").write_text(f"#define TOO_LARGE {too_large}\n{FLAGS_IN_C}")
    for goal in ("check", "sweep"):
        make(suite, goal, "BACKEND=mine.c", f"CFLAGS={STRICT}", status=2 * status)
    fpconform("check", suite / "mine.c", *select, "--sweep", status=status)


def test_results_and_flags_share_a_file(tmp_path):
    select = ("--op=fptosi", "--src=e4m3fn", "--dst=i8")
    fpconform("generate", *select, "--emit=testfloat", "-o", tmp_path / "out")
    (lines,) = (tmp_path / "out/vectors").glob("*.tf")
    assert "3C 01 01\n" in lines.read_text()
    for last, status in (("10", 0), ("05", 1)):
        (tmp_path / lines.name).write_text(f"3C 01 01\n7E 7F {last}\n")
        fpconform("verify", tmp_path / lines.name, "--any-inputs", status=status)
