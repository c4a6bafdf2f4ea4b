import pytest

from support import check, fpconform, refusal, run, tool

# Widens f8E5M2 to f16. The profile's name chooses a fault.
FAULTY = """
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "fpconform.h"
#define IS(name) !strcmp(c->profile, name)

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint8_t *x = in->x;
  uint16_t *y = out;
  if (c->struct_size != sizeof *c || in->struct_size != sizeof *in) return 90;
  if (in->scale || in->seed || in->old || in->tensor_scale || *c->scale_format) return 91;
  if (IS("declines")) return FPCONFORM_UNSUPPORTED;
  if (IS("errs")) return -7;
  if (IS("aborts")) abort();
  for (size_t i = 0; i < in->count; i++) {
    if (IS("skips-a-row") && in->count == 256 && i == 200) continue;
    if (IS("skips-a-byte")) ((uint8_t *)out)[2 * i + 1] = x[i];
    else y[i] = (uint16_t)(x[i] << 8 | (IS("wrong") && x[i] == 5));
  }
  if (IS("overruns")) y[in->count] = 0;
  if (IS("underruns")) y[-1] = 0;
  return 0;
}
"""
FAULTS = {
    "declines": ("unsupported", ""),
    "errs": ("error", "error code -7"),
    "aborts": ("error", "SIGABRT"),
    "skips-a-row": ("error", "unwritten, first at row 200 of a call of 256"),
    "skips-a-byte": ("error", "unwritten, first at row 0"),
    "overruns": ("error", "past the end"),
    "underruns": ("error", "before the start"),
    "wrong": ("fail", ""),
    "right": ("pass", ""),
}
# Keeps half of `old`, and converts only zeros: every operand and size must arrive.
PACKED = """
#include <stdint.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  if (in->x_per_row != 2 || in->out_per_row != 1 || in->seed || !in->old) return 90;
  for (size_t i = 0; i < in->count; i++)
    ((uint32_t *)out)[i] = ((const uint32_t *)in->old)[i] & (c->index ? 0xffff : 0xffff0000);
  return 0;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("suite")
    fpconform("generate", "--suite", "smoke", "--op", "extf", "--emit", "c", "-o", path)
    return path / "c"


def build(folder, library, source):
    run(tool("cc"), "-shared", "-fPIC", "-I", folder, "-o", library, "-xc", "-", input=source)
    return library


def test_the_generated_example_passes_by_a_bare_name(folder):
    run(tool("make"), "-C", folder, "shared")
    _, cases = check("backend.so", "--suite", "smoke", cwd=folder / "build")
    generic = {"extf", "truncf", "convert", "scaling_extf", "scaling_truncf"}
    assert {case["op"] for case in cases if case["status"] == "pass"} == generic
    assert all((case["status"] == "pass") == (case["op"] in generic) for case in cases)


def test_each_fault_is_its_own_cases(folder, tmp_path):
    arguments = ["--op", "extf", "--src", "f8E5M2", "--dst", "f16"]
    for name in FAULTS:
        (tmp_path / f"{name}.toml").write_text('extends = "ocp"')
        arguments += ["--profile", tmp_path / f"{name}.toml"]
    library = build(folder, tmp_path / "faulty.so.1", FAULTY)
    _, cases = check(library, *arguments, status=3, process=True)
    assert [case["profile"] for case in cases] == list(FAULTS)
    for case, (status, reason) in zip(cases, FAULTS.values(), strict=True):
        assert case["status"] == status, case
        assert reason in (case["reason"] or "")
    assert [(each["first"], each["got"]) for each in cases[-2]["failures"]] == [("0x05", "0x0501")]


def test_packed_operands_and_the_index_arrive(folder, tmp_path):
    select = ("--op", "amdgpu.packed_trunc_2xfp8", "--profile", "gfx942", "--dst", "f8E4M3FNUZ")
    library = build(folder, tmp_path / "packed.so", PACKED)
    _, cases = check(library, *select, "--suite", "edges", status=1)
    wrong = {case["index"]: {each["element"] for each in case["failures"]} for case in cases}
    assert wrong == {0: {0, 1}, 1: {2, 3}}


def test_what_is_no_backend_is_refused(folder, tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    empty = build(folder, tmp_path / "empty.so", "int other;")
    assert "does not export fpconform_backend" in refusal("check", empty)
    assert "cannot load shared library" in refusal("check", tmp_path / "text.so")
    assert "does not exist" in refusal("check", tmp_path / "absent.dylib")
    assert "run a program as exec:" in refusal("check", folder / "Makefile")
