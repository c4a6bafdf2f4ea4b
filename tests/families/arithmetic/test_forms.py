"""Arithmetic in each form that a user meets: sweeps, files, suites, pages and `explain`."""

import sys

import numpy as np
import pytest

from fpconform import check_backend
from support import check, fpconform, refusal, run, run_pytest
from support.c import STRICT, generate, make
from zoo.arithmetic import ARITHMETIC_FAULTS, narrow, values
from zoo.parts import E4M3

FMA = ["--op=fma", "--src=e5m2"]
PRODUCT = ["--op=mulf", "--src=e4m3fn"]
SELF = f"{__file__}:"

right_fma = ARITHMETIC_FAULTS["fma_in_f32"].backend(bug=False)
fma_in_f32 = ARITHMETIC_FAULTS["fma_in_f32"].backend()
right_product = ARITHMETIC_FAULTS["half_added"].backend(bug=False)
half_added = ARITHMETIC_FAULTS["half_added"].backend()

MULTIPLIER_IN_C = r"""
#include <stdint.h>
#include "fpconform.h"

static const int HALVES[8] = {0, 1, 2, 3, 4, 6, 8, 12};

static uint8_t product(uint8_t x, uint8_t y) {
  const int quarters = HALVES[x & 7] * HALVES[y & 7];
  int code = 0;
  for (; code < 7; code++) {
    const int midpoint = HALVES[code] + HALVES[code + 1];
    if (quarters < midpoint || (quarters == midpoint && code % 2 == TIE_STAYS_AT)) break;
  }
  return (uint8_t)(((x ^ y) & 8) | code);
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint8_t *x = in->x, *y = fpconform_operand(in, "y");
  (void)c;
  for (size_t i = 0; i < in->count; i++) ((uint8_t *)out)[i] = product(x[i], y[i]);
  return 0;
}
"""


def one_wrong_triple(case, x, y, z):
    result = narrow(np.multiply(*values(E4M3, x, y)) + values(E4M3, z)[0], E4M3)
    result[(x == 0x4B) & (y == 0xB5) & (z == 0x33)] ^= 1
    x[:] = y[:] = z[:] = 0  # A backend may use its operands as scratch.
    return result


def test_a_sweep_finds_one_wrong_triple_that_the_table_lacks():
    _, (table, sweep) = check(
        SELF + "one_wrong_triple", "--op=fma", "--src=e4m3fn", "--sweep", status=1
    )
    assert table["status"] == "pass"
    assert (sweep["coverage"], sweep["checked"], sweep["wrong"]) == ("sweep", 1 << 24, 1)
    (failure,) = sweep["failures"]
    assert (failure["first"], failure["operands"]) == ("0x4b", {"y": "0xb5", "z": "0x33"})


@pytest.mark.slow
def test_a_sweep_counts_every_triple_that_f32_gets_wrong_and_a_baseline_holds_it(tmp_path):
    baseline = tmp_path / "known.toml"
    _, (_, sweep) = check(SELF + "fma_in_f32", *FMA, "--sweep", status=1)
    assert sweep["wrong"] == 18_960
    assert {each["cause"] for each in sweep["failures"]} == {"double rounding through f32"}
    fpconform(
        "check", SELF + "fma_in_f32", *FMA, "--sweep", "--write-baseline", baseline, status=None
    )
    check(SELF + "fma_in_f32", *FMA, "--sweep", "--baseline", baseline)
    check(SELF + "right_fma", *FMA, "--sweep", "--baseline", baseline, status=1)


def test_a_backend_that_breaks_late_in_a_sweep_is_an_error():
    def backend(case, x, y, z):
        if len(x) > 200_000 and z[0]:
            raise NotImplementedError
        return right_fma(case, x, y=y, z=z)

    report = check_backend(backend, op="fma", src="e5m2", sweep=True)
    assert [case["status"] for case in report.cases] == ["pass", "error"]


def test_the_summary_offers_a_sweep_only_where_the_table_lacks_inputs():
    assert "(see --sweep)" in check(SELF + "right_fma", *FMA)[0]
    assert "sweep" not in check(SELF + "right_product", *PRODUCT, "--sweep")[0]


def test_a_failure_reads_as_arithmetic_and_its_picture_is_x_against_y(tmp_path):
    page = tmp_path / "page.html"
    text, (case,) = check(SELF + "half_added", *PRODUCT, "--html", page, status=1)
    assert "  0.0078125 * 1.125 gave 0.009765625, expected 0.0078125: ties round away" in text
    assert "    x = 0x04, y = 0x39: got 0x05, expected 0x04" in text
    assert case["picture"]["pairs"]
    assert "Wrong results by x code and y code" in page.read_text()
    assert "0.0078125 * 1.125 gave" in page.read_text()


@pytest.mark.slow
def test_a_reproducer_fails_until_the_unit_is_mended(tmp_path):
    unit, report, program = (tmp_path / name for name in ("unit.py", "report.json", "again.py"))
    source = f"import sys\nsys.path += {sys.path!r}\nfrom zoo.arithmetic import *\n"
    source += "backend = ARITHMETIC_FAULTS['fma_in_f32'].backend(%s)\n"
    unit.write_text(source % "True")
    fpconform("check", f"{unit}:backend", *FMA, "--json", report, status=1)
    program.write_text(fpconform("reproduce", report).stdout)
    run(sys.executable, "-B", program, status=1)
    unit.write_text(source % "False")
    run(sys.executable, "-B", program)


def test_testfloat_lines_have_operands_result_and_flags_and_verify_reads_them(tmp_path):
    fpconform("generate", "--op=divf", "--src=e5m2", "--emit=testfloat", "-o", tmp_path)
    (written,) = (tmp_path / "vectors").glob("*.tf")
    lines, path = written.read_text(), tmp_path / "bench" / written.name
    path.parent.mkdir()
    path.write_text(lines.lower())
    assert {"3C 00 7C 08", "3C 42 35 01", "00 00 7E 10"} <= set(lines.splitlines())
    assert "2 passed" in fpconform("verify", path).stdout
    path.write_text(lines.replace("3C 00 7C 08", "3C 00 7C 04"))
    assert (
        "1 / 0 gave overflow, expected divide by zero" in fpconform("verify", path, status=1).stdout
    )


def test_verify_takes_a_benchs_own_triples(tmp_path):
    path = tmp_path / "fma-f8E5M2-f8E5M2-ocp-nearest_even.csv"
    path.write_text("x,y,z,result\n0x1e,0x7a,0x01,0x5c\n0x3c,0x3c,0x3c,0x40\n")
    text = fpconform("verify", path, "--any-inputs", status=1).stdout
    assert "gave 256, expected 320" in text
    assert "2 checked, 1 wrong" in text


def test_the_pytest_suite(tmp_path):
    fpconform("generate", *FMA, "--emit=pytest", "-o", tmp_path)
    run_pytest(tmp_path / "pytest", "--backend", SELF + "right_fma")
    run_pytest(tmp_path / "pytest", "--backend", SELF + "fma_in_f32", status=1)


@pytest.mark.slow
@pytest.mark.parametrize(("stays_at", "status"), [(0, 0), (1, 2)])
def test_the_c_suite(tmp_path, stays_at, status):
    suite = generate(tmp_path, "--op=mulf", "--src=e2m1")
    (suite / "mine.c").write_text(f"#define TIE_STAYS_AT {stays_at}\n{MULTIPLIER_IN_C}")
    done = make(suite, "check", "BACKEND=mine.c", f"CFLAGS={STRICT}", status=status)
    assert ("got 0x1" in done.stdout) == bool(status)


def test_no_default_selection_has_arithmetic():
    for options in ([], ["--dst=i8"], ["--src=e4m3fn", "--dst=f32"]):
        names = {line.split("-")[0] for line in fpconform("list", "cases", *options).stdout.split()}
        assert not names & {"addf", "cmpf", "exp"}


def test_a_result_is_of_the_operands_format_or_wide():
    assert "does not convert" in refusal("explain", "addf", "e4m3fn", "e5m2", "1", "--operand=y=1")
    assert "does not convert" in refusal("explain", "exp", "e4m3fn", "f32", "1")


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (
            "addf e4m3fn e4m3fn 24 --operand y=0.4375 --rounding upward",
            ["24 + 0.4375 = 24.4375", "upward takes 0x5d (26)"],
        ),
        ("divf e2m1 e2m1 1 --operand y=0", ["pole = unspecified", "result      unspecified"]),
        ("exp e5m2 e5m2 -0.375", ["about 0.6872892", "0x39 (0.625) or 0x3a (0.75)"]),
        ("cmpf e5m2 i8 nan --operand y=1 --index 11", ["unordered or less", "result      0x01"]),
        ("mulf e8m0 e8m0 4 --operand y=0.5", ["4 * 0.5 = 2"]),
    ],
)
def test_explain(arguments, lines):
    text = fpconform("explain", *arguments.split()).stdout
    assert [line for line in lines if line not in text] == []


@pytest.mark.slow
def test_advice_on_a_profile_counts_the_table_and_not_its_sweep():
    def saturating(case, x, y, z):
        exact = np.multiply(*values(E4M3, x, y)) + values(E4M3, z)[0]
        return narrow(np.clip(exact, -448, 448), E4M3)

    report = check_backend(saturating, op="fma", src="e4m3fn", sweep=True)
    wrong = report.cases[0]["wrong"]
    assert f"tables' {wrong:,} wrong results, all are right under the profile ocp-sat" in str(
        report
    )
