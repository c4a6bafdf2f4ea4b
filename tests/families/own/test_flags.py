"""The flags of a declared instruction, against a lane-by-lane unit and in every form."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from families.own.declaring import INSTRUCTIONS, declare
from fpconform import InputError, Match, check_backend, expected, tables
from naive.own import FlagsUnit, backend
from support import ROOT, check, fpconform, one_in, run, run_pytest
from support.c import STRICT, make, totals
from support.profiles import profile_file

PACK = INSTRUCTIONS["pack"] | {"flags": True}
ID = "acme.pack-f32-f8E4M3FN-ocp-nearest_even-i1"
FLAGS_ID = ID.replace("pack", "pack.flags")

SWITCHES = [{"subnormal_flag": "used"}, {"subnormal_flag": "always", "flush_inputs": True}]

right, loses_flags = backend(PACK), backend(PACK, "last element's flags lost")


@pytest.fixture
def declared(tmp_path):
    def declared(name, /, **changes):
        table = INSTRUCTIONS[name] | {"flags": True} | changes
        return declare(tmp_path / f"acme.{name}.toml", table)

    return declared


def plain(want):
    """None stands for flags that are unspecified."""
    return np.where(want.match == Match.UNSPECIFIED, None, want.bits).tolist()


def statuses(cases):
    return {(case["op"], case["status"]) for case in cases}


@pytest.mark.parametrize("name", [name for name in INSTRUCTIONS if name != "seeded"])
@pytest.mark.parametrize("switches", one_in(2, SWITCHES), ids=str)
def test_the_model_agrees_on_its_own_inputs_and_on_random_words(tmp_path, declared, name, switches):
    path, generator = f"{declared(name)}.flags", np.random.default_rng(0)
    profile, raised = profile_file(tmp_path, "f32", switches), set()
    for case, operands, _ in tables(suite="edges", op=path, profile=profile):
        for key, words in operands.items():
            noise = generator.integers(1 << 32, size=(20, *words.shape[1:]), dtype=np.uint32)
            operands[key] = np.concatenate([words[:: len(words) // 100 + 1], noise])
        want = expected(path, case.src, case.dst, profile=profile, index=case.index, **operands)
        assert plain(want) == FlagsUnit(INSTRUCTIONS[name], case, None, switches).lanes(**operands)
        raised.update(plain(want))
    assert len(raised - {None}) > 1


def test_the_rows_without_flags_come_first_and_both_operations_have_them_all(declared):
    def rows(path):
        return [operands for _, operands, _ in tables(suite="edges", op=path)]

    before = rows(declared("nibbles", flags=False))
    both = rows(declared("nibbles"))
    assert len(both) == 2 * len(before)
    for earlier, results, flags in zip(before, both[:4], both[4:], strict=True):
        for name, values in earlier.items():
            assert np.array_equal(results[name], flags[name])
            assert np.array_equal(results[name][: len(values)], values)


UNPACK = {"src": "f8E5M2", "dst": "f32", "elements": 4, "index": {"source": 2}}
WIDE = {"src": "bf16", "dst": "f8E5M2", "elements": 16}


@pytest.mark.parametrize(
    ("table", "fault", "cause"),
    [
        (PACK, "last element's flags lost", "the flags of element 1 of x are lost"),
        (WIDE, "only the first element's flags", "only element 0 of x raises flags"),
        (UNPACK, "source index ignored", "wrong index: used index 0"),
        (UNPACK, "unselected elements raise flags", "elements that are not selected raise flags"),
        (WIDE, "last element has no invalid", None),
        (PACK, "flags XORed", None),
    ],
)
def test_even_the_edges_catch_a_fault_and_never_misname_it(tmp_path, table, fault, cause):
    path = declare(tmp_path / "acme.unit.toml", table | {"flags": True}) + ".flags"
    assert check_backend(backend(table), suite="edges", op=path).exit_status == 0
    case = check_backend(backend(table, fault), suite="edges", op=path).cases[-1]
    assert case["status"] == "fail"
    assert {failure["cause"] for failure in case["failures"]} == {cause}


def test_a_switch_is_named_in_rows_of_several_elements(declared):
    def tiny_too_early(case, x, **operands):
        return FlagsUnit(PACK, case, None, {"tininess": "before_rounding"})(x, **operands)

    case = check_backend(tiny_too_early, suite="edges", op=declared("pack") + ".flags").cases[0]
    causes = {failure["cause"] for failure in case["failures"]}
    assert causes == {"flags follow tininess = before_rounding"}


def test_a_scale_that_may_raise_flags_of_its_own_leaves_them_open(tmp_path):
    table = {"src": "f16", "dst": "e4m3fn", "elements": 1, "scale": "f32", "flags": True}
    path = declare(tmp_path / "acme.scaled.toml", table) + ".flags"

    def flags(profile, *rows):
        x, scale = zip(*rows, strict=True)
        words = np.float16(x).view(np.uint16).astype(np.uint32), np.float32(scale).view(np.uint32)
        return plain(expected(path, "f16", "e4m3fn", words[0], scale=words[1], profile=profile))

    signalling = np.uint16(0x7C01).view(np.float16)
    assert flags("ocp", (3, 2), (1, np.nan), (signalling, 2), (3, 3)) == [0, None, 0x10, None]
    # 3 times the reciprocal of 3 may be inexact, but no ulp of f32 makes a third exact.
    real = flags("real-scale", (3, 3), (1, 3), (6000, 3), (0, 3), (1, 0), (signalling, 3), (3, 2))
    assert real == [None, 0x01, 0x05, 0, None, 0x10, 0]
    # In f16 the scale 2^16 overflows, and so does 60000 over a half.
    assert flags("mlir", (3, 2), (3, 2.0**16), (60000, 0.5)) == [0, None, None]


def test_stochastic_flags_are_judged_where_both_neighbours_agree(declared):
    for _, _, want in tables(suite="edges", op=declared("seeded") + ".flags"):
        assert {None, 0, 0x01, 0x03, 0x05, 0x10} <= set(plain(want))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"flags": False}, "acme.pack has no flags; declare them with flags = true"),
        ({"flags": "yes"}, "flags must be true or false"),
        ({"name": "acme.pack.flags"}, "the name cannot end in .flags"),
    ],
)
def test_a_bad_declaration_is_refused(declared, changes, message):
    with pytest.raises(InputError, match=message):
        tables(op=declared("pack", **changes) + ".flags")


@pytest.mark.slow
def test_a_file_stands_for_both_operations_in_a_check_and_in_its_report(declared, tmp_path):
    path, report = declared("pack"), tmp_path / "report.json"
    _, cases = check(f"{__file__}:right", "--suite=edges", "--op", path)
    assert statuses(cases) == {("acme.pack", "pass"), ("acme.pack.flags", "pass")}
    options = ("--suite=edges", "--op", path, "--json", report, "--html", tmp_path / "page")
    fpconform("check", f"{__file__}:loses_flags", *options, status=1)
    Path(path).unlink()
    document = json.loads(report.read_text())
    assert statuses(document["cases"]) == {("acme.pack", "pass"), ("acme.pack.flags", "fail")}
    assert "element 1 of x are lost" in fpconform("merge", report, status=1).stdout
    (tmp_path / "fault.py").write_text(fpconform("reproduce", report, "--as=python").stdout)
    done = run(sys.executable, tmp_path / "fault.py", status=1, env={"PYTHONPATH": ROOT / "tests"})
    assert "AssertionError: got 0x00" in done.stderr


def test_explain(declared):
    text = fpconform("explain", declared("pack") + ".flags", "f32", "e4m3fn", "465").stdout
    assert "result      0x05 (inexact, overflow)" in text


def test_vector_files_and_pytest(declared, tmp_path):
    select, out = ("--suite=edges", "--op", declared("pack")), tmp_path / "out"
    fpconform("generate", *select, "--emit=npz,testfloat,pytest", "-o", out)
    assert "4 passed" in run_pytest(out / "pytest", "--backend", f"{__file__}:right")
    assert "2 failed" in run_pytest(
        out / "pytest", "--backend", f"{__file__}:loses_flags", status=1
    )
    assert "43E80001 00000000 " in (out / f"vectors/{ID}.tf").read_text()

    (case, operands, _), (flags_case, _, _) = list(tables(suite="edges", op=select[-1]))[1::2]
    for unit, status in ((right, 0), (loses_flags, 1)):
        results = {"result": unit(case, **operands).ravel(), "flags": unit(flags_case, **operands)}
        np.savez(tmp_path / f"{ID}.npz", **operands, **results)
        report = tmp_path / "report.json"
        fpconform("verify", tmp_path / f"{ID}.npz", *select[1:], "--any-inputs", status=status)
        fpconform("verify", tmp_path / f"{ID}.npz", *select, "--json", report, status=status)
        wrong = {
            case["id"]: bool(case["wrong"]) for case in json.loads(report.read_text())["cases"]
        }
        assert wrong == {ID: False, FLAGS_ID: bool(status)}


UNIT_IN_C = r"""
#include <stdint.h>
#include <string.h>
#include "fpconform.h"

/* Two f8E5M2 codes to f16. Only a signalling NaN raises a flag. */
int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  for (size_t row = 0; row < in->count; row++) {
    const uint32_t x = ((const uint32_t *)in->x)[row];
    if (!strcmp(c->op, "acme.widen")) ((uint32_t *)out)[row] = (x & 0xff) << 8 | x >> 8 << 24;
    else ((uint8_t *)out)[row] = (x & 0x7f) == 0x7d || (BOTH && (x >> 8 & 0x7f) == 0x7d) ? 0x10 : 0;
  }
  return 0;
}
"""
UNIT_IN_SH = """
while read -r _ _ op _; do
  echo ok
  while read -r x && [ "$x" != end ]; do
    case $op:$x in
      *.flags:*[7f]d | *.flags:*[7f]d??) echo 10 ;;
      *.flags:*) echo 00 ;;
      *) printf '%08x\\n' $(( (0x$x & 255) << 8 | 0x$x >> 8 << 24 )) ;;
    esac
  done
  echo end
done
"""


@pytest.mark.slow
def test_the_c_suite_and_a_program(tmp_path):
    table = {"src": "e5m2", "dst": "f16", "elements": 2, "flags": True}
    select = ("--suite=edges", "--op", declare(tmp_path / "acme.widen.toml", table))
    fpconform("generate", *select, "--emit=c", "-o", tmp_path / "out")
    suite = tmp_path / "out/c"
    for both, status, counts in ((1, 0, (2, 0)), (0, 2, (1, 1))):
        (suite / f"unit{both}.c").write_text(f"#define BOTH {both}\n{UNIT_IN_C}")
        options = (f"BACKEND=unit{both}.c", f"CFLAGS={STRICT}", "RECORD=1")
        (tmp_path / "log").write_text(make(suite, "check", *options, status=status).stdout)
        assert totals(make(suite, "check", *options[:2], status=status).stdout)[:2] == counts
        fpconform("verify", tmp_path / "log", *select, status=1 - both)
    (tmp_path / "unit.sh").write_text(UNIT_IN_SH)
    _, cases = check(f"exec:sh {tmp_path}/unit.sh", *select)
    assert statuses(cases) == {("acme.widen", "pass"), ("acme.widen.flags", "pass")}
