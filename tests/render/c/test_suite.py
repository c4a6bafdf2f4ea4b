"""The generated C suite, built and run against right and wrong backends."""

import gzip
import json
import shutil

import numpy as np
import pytest

from fpconform.catalog.registry import build_table, find_case
from fpconform.render.data_files import data_file
from fpconform.vectors.coverage import Coverage
from support import run, slow, tool
from support.c import STRICT, compiler, findings, generate, make, sanitizers, totals

FP8 = "truncf-f32-f8E4M3FN-ocp-nearest_even"
FP4 = "truncf-f32-f4E2M1FN-ocp-nearest_even"
SCALED = "scaling_extf-f4E2M1FN-f32-ocp-nearest_even"
GENERIC = ["extf", "truncf", "convert", "scaling_extf", "scaling_truncf"]

# The example backend, with the fault that $FAULT names.
FAULTY = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#define FAULT(name) if (is(getenv("FAULT"), name))

static int descend(volatile char *above) {
  volatile char frame[1024] = {0};
  return above[0] ? 0 : descend(frame) + frame[1];
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  static int calls;
  const uint32_t *x = in->x;
  uint8_t *codes = out, *junk = memcpy(malloc(in->count), out, in->count);
  right_backend(c, in, out);
  for (size_t i = 0; i < in->count; i++) {
    FAULT("one value") if (x[i] == 0x3f800000) codes[i] = 0x39;
    FAULT("sign") if (codes[i] == 0xb8) codes[i] = 0x38;
    FAULT("number for NaN") if ((codes[i] & 0x7f) == 0x7f) codes[i] = 0x7e;
    FAULT("other NaN") if ((codes[i] & 0x7f) == 0x7f) codes[i] = 0xff;
    FAULT("lane") if (x[i] == 0 && i % 32 == 19) codes[i] = 1;
    FAULT("tail") if (x[i] == 0 && i >= in->count / 8 * 8) codes[i] = 1;
    FAULT("everything") codes[i] = (codes[i] & 0x7f) == 1 ? 2 : 1;
    FAULT("unwritten") codes[i] = junk[i];
    FAULT("spare bits") if (x[i] == 0x3f800000) codes[i] |= 0x10;
    FAULT("scale") if (((uint8_t *)in->scale)[i] == 3) ((uint32_t *)out)[i] = 0x7f800000;
    FAULT("log") printf("%u%c", x[i], i + 1 < in->count ? ' ' : '\n');
  }
  free(junk);
  FAULT("overrun") codes[in->count] = 0xa5;
  FAULT("underrun") codes[-1] = 0;
  FAULT("error") return -7;
  FAULT("decline") return FPCONFORM_UNSUPPORTED;
  FAULT("decline late") return calls++ ? FPCONFORM_UNSUPPORTED : 0;
  FAULT("decline fp4") return is(c->dst, "f4E2M1FN");
  FAULT("mixed") return is(c->dst, "f4E2M1FN") ? 2 : (codes[0] ^= 1, 0);
  FAULT("crash") raise(SIGSEGV);
  FAULT("abort") abort();
  FAULT("stack") return descend(&(volatile char){0});
  FAULT("exit") exit(0);
  return 0;
}
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    formats = ["f32", "f8E4M3FN", "f4E2M1FN"]
    selection = [f"--{side}={name}" for side in ("src", "dst") for name in formats]
    selection += ["--op=truncf", "--op=scaling_extf"]
    return generate(tmp_path_factory.mktemp("suite"), *selection)


@pytest.fixture(scope="module")
def harness(suite, tmp_path_factory):
    build = tmp_path_factory.mktemp("faulty")
    (build / "faulty.c").write_text(FAULTY)
    make(suite, "harness", f"BACKEND={build}/faulty.c", f"BUILD={build}")

    def start(fault, status, *arguments):
        done = run(build / "harness", *arguments, status=status, env={"FAULT": fault}, cwd=suite)
        return done.stdout + done.stderr

    return start


@pytest.fixture(scope="module")
def table():
    return build_table(find_case("truncf", "f32", "f8E4M3FN"), Coverage.EXHAUSTIVE)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "profile"), [("gcc", "ocp"), ("clang", "ocp-sat")])
def test_example_is_clean_and_right_on_every_operation_and_format(name, profile, tmp_path):
    operations = [f"--op={op}" for op in GENERIC]
    suite = generate(tmp_path, "--suite=edges", f"--profile={profile}", *operations)
    cases = json.loads((tmp_path / "manifest.json").read_text())["cases"]
    done = make(suite, "check", f"CC={compiler(name)}", f"CFLAGS={STRICT} {sanitizers(name)}")
    passed = sum(case["checked"] > 0 for case in cases)
    checked, unspecified = (sum(case[key] for case in cases) for key in ("checked", "unspecified"))
    assert totals(done.stdout) == (passed, 0, len(cases) - passed, 0, checked, 0, unspecified)
    assert "runtime error" not in done.stderr


@pytest.mark.parametrize("level", ["-O0", slow("-O2")])
@pytest.mark.parametrize("name", ["gcc", "clang"])
def test_core_is_freestanding(suite, tmp_path, name, level):
    cc = compiler(name)
    headers = run(cc, "-print-file-name=include").stdout.strip()
    flags = ["-ffreestanding", "-nostdlib", "-fno-stack-protector", "-nostdinc", "-I", headers]
    sources = [suite / "compare.c", suite / "sweep.c"]
    run(cc, *STRICT.split(), level, *flags, "-r", *sources, "-o", tmp_path / "core.o")
    assert "fpconform_sweep" in run(tool("nm"), tmp_path / "core.o").stdout
    assert run(tool("nm"), "-u", tmp_path / "core.o").stdout == ""


@pytest.mark.slow
def test_backends_in_cxx_objects_and_libraries(suite, tmp_path):
    build = f"BUILD={tmp_path}"
    assert totals(make(suite, "shared", "check", build).stdout)[:4] == (6, 0, 0, 0)
    shutil.copy(tmp_path / "backend.so", tmp_path / "libright.so")
    done = make(suite, "check", build, f"BACKEND={tmp_path}/libright.so", "CASES=truncf-*")
    assert totals(done.stdout)[:4] == (2, 0, 0, 0)

    # All are older than the harness, and each must replace the backend in it.
    (tmp_path / "throws.cpp").write_text(
        '#include "compare.h"\n'
        "int fpconform_backend(const fpconform_case *, const fpconform_inputs *, void *) {\n"
        "  try { throw CODE; } catch (int code) { return code; }\n"
        "}\n"
    )
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    source = tmp_path / "throws.cpp"
    run(tool("c++"), *flags, "-DCODE=6", "-I", suite, "-c", source, "-o", tmp_path / "six.o")
    done = make(suite, "check", build, f"BACKEND={source}", "CXXFLAGS=-DCODE=5", status=2)
    assert "the backend returned 5" in done.stdout
    done = make(suite, "check", build, f"BACKEND={tmp_path}/six.o", "LDLIBS=-lstdc++", status=2)
    assert "the backend returned 6" in done.stdout


@pytest.mark.parametrize("backend", ["", "absent.c"])
def test_make_refuses_a_missing_backend(suite, backend):
    assert "BACKEND" in make(suite, "check", f"BACKEND={backend}", status=2).stderr


@pytest.mark.parametrize("fault", ["none", "other NaN"])
def test_right_backend_passes(harness, table, fault):
    output = harness(fault, 0, "--verbose", FP8)
    assert f"PASS {FP8}" in output
    assert totals(output) == (1, 0, 0, 0, table.rows, 0, 0)


def test_calls_follow_the_replay_plan(harness, table):
    x = table.operands["x"]
    calls = [list(map(int, line.split())) for line in findings(harness("log", 0, FP8))]
    assert calls == [[0], x.tolist(), *(x[rows].tolist() for rows in table.replay.calls())]


def test_one_wrong_value_counts_once(harness, table):
    assert findings(harness("one value", 1, FP8)) == [
        f"FAIL {FP8}: 1 wrong of {table.rows}",
        "  x = 0x3f800000: got 0x39, expected 0x38",
    ]


def test_failures_are_intervals(harness, table):
    x = table.operands["x"][table.answer.bits == 0xB8]
    assert findings(harness("sign", 1, FP8)) == [
        f"FAIL {FP8}: {len(x)} wrong of {table.rows}",
        f"  x in {x[0]:#x}..{x[-1]:#x} ({len(x)} tested): got 0x38, expected 0xb8",
    ]
    assert "got 0x7e, expected any NaN" in harness("number for NaN", 1, FP8)
    assert ", scale = 0x03: got 0x7f800000" in harness("scale", 1, SCALED)


@pytest.mark.parametrize("fault", ["lane", "tail"])
def test_replay_finds_faults_that_depend_on_position(harness, fault):
    output = harness(fault, 1, FP8)
    assert "x = 0x00000000: got 0x01, expected 0x00 (only as row" in output
    assert totals(output)[5] == 1


def test_the_list_is_capped_and_the_counts_are_exact(harness, table):
    output = harness("everything", 1, FP8)
    intervals = 1 + np.count_nonzero(np.diff(table.answer.bits))
    assert output.splitlines()[9] == f"  and {intervals - 8} more intervals"
    assert totals(output)[5] == table.rows


def test_unwritten_results_are_wrong_whatever_the_answer(harness, table):
    assert len(np.unique(table.answer.bits)) == 255  # So any fixed junk but a NaN would pass once.
    assert totals(harness("unwritten", 1, FP8))[5] == table.rows


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unwritten", "or was not written"),
        ("spare bits", "x = 0x3f800000"),
        ("overrun", "wrote outside the output"),
        ("underrun", "wrote outside the output"),
        ("error", "returned -7"),
        ("decline late", "after accepting the case"),
        ("crash", "SIGSEGV"),
        ("stack", "SIGSEGV"),
        ("abort", "SIGABRT"),
        ("exit", "called exit"),
    ],
)
def test_errors_name_their_case(harness, fault, message):
    output = harness(fault, 3, FP4)
    assert f"ERROR {FP4}" in output
    assert message in output


def test_an_error_outranks_wrong_results(harness):
    assert totals(harness("mixed", 3, FP4, FP8))[:4] == (0, 1, 0, 1)


def test_declined_cases_do_not_pass(harness):
    assert totals(harness("decline fp4", 0, "truncf-*"))[:4] == (1, 0, 1, 0)
    assert totals(harness("decline", 3)) == (0, 0, 6, 0, 0, 0, 0)


@pytest.mark.parametrize("arguments", [["--frobnicate"], ["--data"], [FP8, "truncf"]])
def test_bad_usage(harness, arguments):
    assert "Cases:" not in harness("none", 2, *arguments)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: gzip.compress(gzip.decompress(content)[:-1] + b"!"), "wrong checksum"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: content + b"\0", "damaged"),
        (lambda content: None, "No such file"),
    ],
)
def test_damaged_data_is_an_error(suite, harness, table, tmp_path, damage, message):
    data = shutil.copytree(suite / "data", tmp_path / "data")
    match = data_file(table.answer.match)
    path = data / match.name
    path.unlink()
    if (content := damage(match.content)) is not None:
        path.write_bytes(content)
    output = harness("none", 2, "--data", data, FP8)
    assert f"ERROR {FP8}: {path}: {message}" in output
    assert totals(output) == (0, 0, 0, 1, 0, 0, 0)
