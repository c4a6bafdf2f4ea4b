"""`check` and `audit` on C sources and on scalar functions, through the real compilers."""

import sys

import pytest

from support import ROOT, check, fpconform, refusal, run
from support.c import compiler

SCALAR = (ROOT / "examples/c/scalar.c").read_text()
HALF_UP = SCALAR.replace(
    "  /* A mantissa",
    "  if (size < 0x1p-6f) return (uint8_t)(sign | (unsigned)(size * 512 + 0.5f));\n  /*",
)
CAST = ["--op=truncf", "--src=f32", "--dst=e4m3fn"]
SATURATING = [*CAST, "--profile=ocp-sat"]
WIDEN = ["--op=extf", "--src=e5m2", "--dst=f16"]
READS_SETTINGS = """
#include <stdint.h>
#include <string.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const int flushes = !strcmp(fpconform_setting(c, "flush_inputs"), "true");
  if (fpconform_setting(c, "flush") || fpconform_setting(c, "nan_bits")) return 7;
  for (size_t i = 0; i < in->count; i++) {
    const uint8_t x = ((const uint8_t *)in->x)[i];
    ((uint16_t *)out)[i] = (uint16_t)((flushes && !(x & 0x7c) ? x & KEPT : x) << 8);
  }
  return 0;
}
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_compilers(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", compiler("cc"))
    monkeypatch.chdir(tmp_path)


def written(folder, name, text):
    (folder / name).write_text(text)
    return str(folder / name)


def test_one_command_names_a_functions_bug_and_its_policy(tmp_path):
    path = written(tmp_path, "my cast's.c", HALF_UP)
    text, (case,) = check(f"{path}:to_e4m3", *CAST, status=1)
    assert {each["cause"] for each in case["failures"]} == {
        "ties round away from zero in subnormal results",
        "overflow policy: saturates",
    }
    assert "1,528 wrong results, 1,518 are right under the profile ocp-sat" in text
    assert "add `--profile ocp-sat`" in text
    assert len(text.splitlines()) < 30

    text, (case,) = check(f"{path}:to_e4m3", *SATURATING, status=1)
    assert case["wrong"] == 10
    assert "--profile" not in text


def test_a_right_function_of_another_policy_is_told_which(tmp_path):
    backend = f"{ROOT}/examples/c/scalar.c:to_e4m3"
    assert "all are right under the profile ocp-sat" in check(backend, *CAST, status=1)[0]
    check(backend, *SATURATING)


@pytest.mark.parametrize("result", ["static uint16_t", "unsigned", "int"])
@pytest.mark.parametrize("name", ["unit.c", "unit.cpp"])
def test_raw_bits_come_in_any_integer_that_holds_them(tmp_path, name, result):
    source = f"#include <stdint.h>\n{result} widen(uint32_t x) {{ return x << 8; }}\n"
    check(written(tmp_path, name, source) + ":widen", *WIDEN)


@pytest.mark.parametrize("name", ["unit.c", "unit.cpp"])
def test_a_function_of_other_types_is_not_called_through_a_conversion(tmp_path, name):
    backend = written(tmp_path, name, "unsigned widen(float x) { return (unsigned)x << 8; }\n")
    text, _ = check(f"{backend}:widen", *WIDEN, status=3)
    assert "Nothing was checked. The backend declined extf-f8E5M2-f16" in text
    assert "it is not uint16_t widen(uint8_t x)" in text


def test_a_function_takes_each_operand_in_turn(tmp_path):
    source = "int less(unsigned x, unsigned y) { return x < y && y != 255; }\n"
    suite = written(tmp_path, "less.toml", '[[cases]]\nop = "cmpf"\nsrc = "e8m0"\nindex = 4\n')
    check(written(tmp_path, "unit.c", source) + ":less", "--suite", suite)


@pytest.mark.parametrize(("source", "status"), [(SCALAR, 0), (HALF_UP, 1)])
def test_a_function_in_a_library(tmp_path, source, status):
    path = written(tmp_path, "unit.c", source)
    run(compiler("cc"), "-shared", "-fPIC", path, "-o", tmp_path / "unit.so", "-lm")
    check(f"{tmp_path}/unit.so:to_e4m3", *SATURATING, status=status)
    assert "does not export other" in refusal("check", f"{tmp_path}/unit.so:other", *CAST)


@pytest.mark.slow
def test_a_backend_reads_settings_in_check_in_the_suite_and_in_reproducers(tmp_path):
    profile = written(tmp_path, "daz.toml", 'extends = "ocp"\nflush_inputs = true\n')
    selection = [*WIDEN, "--profile", profile, "--profile=ocp"]
    right = written(tmp_path, "right.c", "#define KEPT 0x80\n" + READS_SETTINGS)
    check(right, *selection)
    fpconform("generate", *selection, "--emit=c", "-o", tmp_path / "out")
    run("make", "-C", tmp_path / "out/c", "check", f"BACKEND={right}")

    wrong, report = (
        written(tmp_path, "unit.c", "#define KEPT 0\n" + READS_SETTINGS),
        tmp_path / "r.json",
    )
    fpconform("check", wrong, *selection, "--json", report, status=1)
    program = written(tmp_path, "again.py", fpconform("reproduce", report).stdout)
    assert "got 0x0000" in run(sys.executable, program, status=1).stderr
    written(tmp_path, "unit.c", "#define KEPT 0x80\n" + READS_SETTINGS)
    run(sys.executable, program)


def test_a_functions_reproducer_fails_until_it_is_mended(tmp_path):
    path, report = written(tmp_path, "unit.c", HALF_UP), tmp_path / "report.json"
    fpconform("check", f"{path}:to_e4m3", *SATURATING, "--json", report, status=1)
    program = written(tmp_path, "again.py", fpconform("reproduce", report).stdout)
    assert "expected 0x02" in run(sys.executable, program, status=1).stderr
    written(tmp_path, "unit.c", SCALAR)
    run(sys.executable, program)


@pytest.mark.parametrize("function", ["", ":widen"])
def test_shards_of_two_versions_of_a_header_do_not_merge(tmp_path, function):
    source = '#include "the shift.h"\nunsigned widen(unsigned x) { return x << 8; }\n'
    backend = written(tmp_path, "unit.c", source + READS_SETTINGS) + function
    selection = [*WIDEN, "--profile=ocp", "--profile=ocp-sat"]
    for shard in "12":
        written(tmp_path, "the shift.h", f"#define KEPT {shard}\n")
        files = ("--shard", f"{shard}/2", "--json", tmp_path / f"{shard}.json")
        fpconform("check", backend, *selection, *files)
    assert "different builds" in refusal("merge", tmp_path / "1.json", tmp_path / "2.json")


@pytest.mark.parametrize(
    ("backend", "arguments", "message"),
    [
        ("unit.c:to_e4m3", ["--op=truncf"], "is one conversion, and 48 are selected"),
        ("unit.c", CAST, "For a scalar function, give unit.c:FUNCTION"),
        ("unit.c:to_e5m2", CAST, "to_e5m2"),
        ("unit.c:f();", CAST, "is not the name of a C function"),
        ("absent.c", CAST, "absent.c does not exist"),
        ("broken.c", CAST, "cannot compile broken.c: ./broken.c:1"),
    ],
)
def test_refusals(tmp_path, backend, arguments, message):
    written(tmp_path, "unit.c", SCALAR)
    written(tmp_path, "broken.c", "int f(void) { return }\n")
    assert message in refusal("check", backend, *arguments, cwd=tmp_path)


def test_a_missing_compiler_is_named(tmp_path):
    path = written(tmp_path, "unit.c", SCALAR)
    line = refusal("check", f"{path}:to_e4m3", *CAST, env={"CC": "no-such-cc"}, process=True)
    assert "cannot run no-such-cc" in line


def test_audit_takes_a_function_for_one_format(tmp_path):
    backend = f"{ROOT}/examples/c/scalar.c:to_e4m3"
    assert "nearest: ocp-sat\n" in fpconform("audit", backend, "--dst=e4m3fn", status=1).stdout
    assert "name its format with --dst" in refusal("audit", backend)


def test_flags_may_add_objects_and_the_ending_may_be_in_capitals(tmp_path):
    shift = written(tmp_path, "shift.c", "unsigned shift(unsigned x) { return x << 8; }\n")
    run(compiler("cc"), "-c", "-fPIC", shift, "-o", tmp_path / "shift.o")
    source = "unsigned shift(unsigned);\nunsigned widen(unsigned x) { return shift(x); }\n"
    backend = written(tmp_path, "UNIT.C", source) + ":widen"
    check(backend, *WIDEN, env={"CFLAGS": tmp_path / "shift.o"}, process=True)


def test_bits_beyond_the_result_are_not_cut_off(tmp_path):
    backend = written(tmp_path, "unit.c", "unsigned widen(unsigned x) { return x << 8 | 65536; }\n")
    assert "returned more bits than f16 has" in check(f"{backend}:widen", *WIDEN, status=3)[0]


@pytest.mark.parametrize("result", ["int", "signed char"])
def test_an_integer_may_come_back_with_its_sign(tmp_path, result):
    value = "(x & 8 ? -1 : 1) * (0x64321100 >> x % 8 * 4 & 7)"
    source = f"{result} whole(unsigned x) {{ return {value}; }}\n"
    check(written(tmp_path, "unit.c", source) + ":whole", "--op=fptosi", "--src=e2m1", "--dst=i8")


def test_a_scalar_function_is_refused_several_roundings(tmp_path):
    backend = f"{written(tmp_path, 'unit.c', SCALAR)}:to_e4m3"
    assert "not told its rounding" in refusal("check", backend, *SATURATING, "--rounding=all")
