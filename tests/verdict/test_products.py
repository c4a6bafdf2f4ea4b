"""A matrix product gets one verdict, in every form and through every backend interface."""

import csv
import json
import shlex
import shutil
import sys

import numpy as np
import pytest

from families.toy.registration import write_results
from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.harness.shapes import Shape
from support import check, fpconform, refusal, run, run_pytest, tool
from support.c import STRICT, generate, make, sanitizers, totals
from verdict import multiplier

CASE = "mx.dot-f8E4M3FN-f32-ocp-nearest_even-y_f4E2M1FN"
SELECT = ("--op=mx.dot", "--src=e4m3fn", "--src2=e2m1", "--dst=f32", "--suite=smoke")
PYTHON = f"{multiplier.__file__}:backend"
COUNTS = ("status", "checked", "wrong", "unspecified", "digest")

# The example backend, behaving as multiplier.py does.
IN_C = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend
#include <stdlib.h>
#define FAULT(name) if (strstr(getenv("FAULT"), name))

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const size_t n = in->out_per_row;
  uint32_t *last_row = (uint32_t *)out + (in->count - 1) * n;
  FAULT("tiles") if (n % 32) return FPCONFORM_UNSUPPORTED;
  FAULT("picky") if (n % 32 && *(const uint8_t *)in->x) return FPCONFORM_UNSUPPORTED;
  FAULT("unwritten") return 0;
  const float before = *(float *)out;
  right_backend(c, in, out);
  FAULT("beta") *(float *)out += 0 * before;
  FAULT("row") for (size_t i = 0; i < n; i++) last_row[i] = 0x3f800000;
  FAULT("later") if (in->count == 128) *last_row = 0x3f800000;
  FAULT("overrun") last_row[n] = 0;
  return 0;
}
"""


def checked(fault, *options, backend=PYTHON, status=0):
    output, (case,) = check(backend, *SELECT, *options, status=status, env={"FAULT": fault})
    return output, case


def verdict(case):
    return [case[key] for key in COUNTS], sorted(case.get("declined_shapes", ()))


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "known.toml"
    fpconform("check", PYTHON, *SELECT, "--write-baseline", path, env={"FAULT": "row"}, status=None)
    return path


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    fpconform("generate", *SELECT, "--emit=npz,csv,hex,json,pytest", "-o", folder)
    return folder / "vectors"


def test_a_failure_says_where_it_is(tmp_path):
    output, _ = checked("row", "--html", tmp_path / "report.html", status=1)
    place = "call 0 (32x32x128), row 31, column 0"
    assert place in output
    assert place in (tmp_path / "report.html").read_text()


def test_declined_shapes_are_reported_and_never_counted(tmp_path):
    (output, some), (_, whole) = checked("tiles"), checked("")
    assert some["declined_shapes"]["7x33x32"] == "whole tiles only"
    assert "7x33x32" in output
    assert 0 < some["checked"] < whole["checked"]
    checked("tiles", "--require-all", "--html", tmp_path / "report.html", status=1)
    assert "Required cases were not checked" in (tmp_path / "report.html").read_text()


def test_a_shape_cannot_be_declined_for_its_values():
    assert checked("picky", status=3)[1]["status"] == "error"


def test_a_baseline_accepts_those_wrong_results_alone(baseline):
    checked("row", "--baseline", baseline)
    checked("row tiles", "--baseline", baseline, status=1)


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "status"), [("tiles", 0), ("row", 1)])
def test_a_command(fault, status):
    command = f"exec:{shlex.join([sys.executable, multiplier.__file__])}"
    _, case = checked(fault, backend=command, status=status)
    assert verdict(case) == verdict(checked(fault, status=status)[1])


@pytest.mark.slow
def test_a_command_may_answer_in_long_lines():
    command = f"exec:{shlex.join([sys.executable, multiplier.__file__])}"
    assert check(command, *SELECT[:-1])[1][0]["coverage"] == "exhaustive"


def test_shards_merge_to_the_same_report(tmp_path):
    files = [tmp_path / f"{number}.json" for number in (1, 2)]
    for number, file in enumerate(files, 1):
        options = (f"--shard={number}/2", "--json", file)
        fpconform("check", PYTHON, *SELECT, *options, env={"FAULT": "row tiles"}, status=None)
    fpconform("merge", *files, "--json", tmp_path / "all.json", status=1)
    merged = json.loads((tmp_path / "all.json").read_text())["cases"]
    assert merged == [checked("row tiles", status=1)[1]]


@pytest.mark.slow
def test_a_reproducer_fails_until_the_fault_is_mended(tmp_path):
    report, program = tmp_path / "report.json", tmp_path / "reproduce.py"
    fpconform("check", PYTHON, *SELECT, "--json", report, env={"FAULT": "row tiles"}, status=1)
    last = len(json.loads(report.read_text())["cases"][0]["failures"])
    for position in (1, last):
        program.write_text(fpconform("reproduce", report, "--failure", position).stdout)
        assert "got 0x" in run(sys.executable, program, env={"FAULT": "row tiles"}, status=1).stderr
        run(sys.executable, program, env={"FAULT": "tiles"})


def test_the_pytest_suite(vectors, baseline):
    def start(fault, *options, status=0):
        suite = vectors.parent / "pytest"
        return run_pytest(suite, "--backend", PYTHON, *options, env={"FAULT": fault}, status=status)

    assert "1 passed" in start("")
    assert "(32x32x128), row 31, column 0" in start("row", status=1)
    assert "Not tested: declined shapes, in 1 of the cases" in start("tiles")
    assert "7x33x32" in start("tiles", "--require-all", status=1)
    start("picky", status=1)


def test_every_kind_of_vector_file_has_the_same_columns(vectors):
    arrays = np.load(vectors / f"{CASE}.npz")
    in_json = json.loads((vectors / f"{CASE}.json").read_text())
    rows = list(csv.DictReader((vectors / f"{CASE}.csv").read_text().splitlines()))
    lines = (vectors / f"{CASE}.hex").read_text().splitlines()
    headings = [line for line in lines if line.startswith("//")][-1].split()[1:]
    in_hex = zip(*(line.split() for line in lines if not line.startswith("//")), strict=True)
    in_hex = dict(zip(headings, in_hex, strict=True))
    assert in_json["src2"] == "f4E2M1FN"
    for name in ("x", "scale", "y", "y_scale", "expected", "other"):
        values = arrays[name].tolist()
        assert [int(each, 16) for each in in_json[name]] == values
        assert [int(row[name], 16) for row in rows if row[name]] == values
        assert [int(each, 16) for each in in_hex[name]] == values + [0] * (len(rows) - len(values))


def save_results(vectors, folder, change=lambda arrays: None):
    arrays = np.load(vectors / f"{CASE}.npz")
    operands = {name: arrays[name] for name in ("x", "scale", "y", "y_scale")}
    layout, shapes = (
        case_of(CASE, Definitions()).layout,
        map(Shape._make, arrays["shapes"].tolist()),
    )
    calls = [call.operands for call in layout.calls.split(operands, list(shapes))]
    saved = {
        **operands,
        "result": np.concatenate([multiplier.backend(None, **each).ravel() for each in calls]),
    }
    change(saved)
    np.savez(folder / f"{CASE}.npz", **saved)
    return folder / f"{CASE}.npz"


@pytest.mark.parametrize(("fault", "status"), [("", 0), ("row", 1)])
def test_verify(vectors, tmp_path, monkeypatch, fault, status):
    monkeypatch.setenv("FAULT", fault)
    report = tmp_path / "report.json"
    fpconform("verify", save_results(vectors, tmp_path), *SELECT, "--json", report, status=status)
    (case,) = json.loads(report.read_text())["cases"]
    assert verdict(case) == verdict(checked(fault, status=status)[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: arrays.update(result=arrays["result"][:-1]), "values, not the calls'"),
        (lambda arrays: arrays["y"].fill(0), "y is not that of"),
        (lambda arrays: arrays.pop("y_scale"), "y_scale"),
    ],
)
def test_verify_refuses_other_calls(vectors, tmp_path, change, message):
    assert message in refusal("verify", save_results(vectors, tmp_path, change), *SELECT)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["csv", "hex"])
def test_verify_takes_text(vectors, tmp_path, monkeypatch, form):
    monkeypatch.setenv("FAULT", "row")
    results, report = tmp_path / f"{CASE}.{form}", tmp_path / "report.json"
    write_results(results, dict(np.load(save_results(vectors, tmp_path))))
    fpconform("verify", results, *SELECT, "--json", report, status=1)
    (case,) = json.loads(report.read_text())["cases"]
    assert case == checked("row", status=1)[1]
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    assert "values, not the calls" in refusal("verify", results, *SELECT)


def test_verify_refuses_vector_files_and_own_inputs(vectors, tmp_path):
    vectors = shutil.copytree(vectors, tmp_path / "results")
    assert "no column result" in refusal("verify", vectors / f"{CASE}.csv", *SELECT)
    options = (*SELECT, "--any-inputs")
    assert "suite's own inputs" in refusal("verify", vectors / f"{CASE}.npz", *options)


@pytest.mark.slow
def test_the_c_suite(tmp_path):
    suite = generate(tmp_path, *SELECT)
    (suite / "mine.c").write_text(IN_C)
    make(suite, "harness", "BACKEND=mine.c", f"CFLAGS={STRICT} {sanitizers()}")

    def start(fault, status, *options):
        command = [suite / "build/harness", *options]
        return run(*command, status=status, env={"FAULT": fault}, cwd=suite).stdout

    for fault, status in (("", 0), ("row", 1), ("tiles", 0), ("row tiles", 1)):
        _, case = checked(fault, status=status)
        assert totals(start(fault, status))[4:] == tuple(case[key] for key in COUNTS[1:4])
        (tmp_path / "record.txt").write_text(start(fault, status, "--record"))
        report = tmp_path / "report.json"
        fpconform("verify", tmp_path / "record.txt", *SELECT, "--json", report, status=status)
        assert verdict(json.loads(report.read_text())["cases"][0]) == verdict(case)
    start("tiles", 1, "--require-all")
    start("picky", 3)
    start("overrun", 3)
    start("beta", 1)
    checked_results, wrong, _ = totals(start("unwritten", 1))[4:]
    assert wrong == checked_results


@pytest.mark.slow
def test_a_shared_library(tmp_path):
    suite = generate(tmp_path, *SELECT)
    (suite / "mine.c").write_text(IN_C)
    library = tmp_path / "mine.so"
    run(tool("cc"), "-O1", "-shared", "-fPIC", suite / "mine.c", "-lm", "-o", library)
    for fault, status in (("", 0), ("row tiles", 1)):
        _, case = checked(fault, backend=library, status=status)
        assert verdict(case) == verdict(checked(fault, status=status)[1])
    checked("beta", backend=library, status=3)


@pytest.mark.slow
def test_the_generated_suites_accept_the_baseline_of_check(tmp_path, baseline):
    fpconform("generate", *SELECT, "--emit=c,pytest", "--baseline", baseline, "-o", tmp_path)
    (tmp_path / "c/mine.c").write_text(IN_C)
    for fault, status in (("row", 0), ("row tiles", 1), ("", 1)):
        options = {"env": {"FAULT": fault}}
        make(tmp_path / "c", "check", "BACKEND=mine.c", status=2 * status, **options)
        run_pytest(tmp_path / "pytest", "--backend", PYTHON, status=status, **options)


@pytest.mark.slow
def test_the_generated_suites_say_that_later_calls_are_newly_tested(tmp_path):
    baseline, later = tmp_path / "known.toml", {"env": {"FAULT": "later"}}
    checked("", "--write-baseline", baseline)
    fpconform("generate", *SELECT, "--emit=c,pytest", "--baseline", baseline, "-o", tmp_path)
    (tmp_path / "c/mine.c").write_text(IN_C)
    outputs = (
        make(tmp_path / "c", "check", "BACKEND=mine.c", status=2, **later).stdout,
        run_pytest(tmp_path / "pytest", "--backend", PYTHON, status=1, **later),
    )
    (ranges,) = (line for line in checked("")[0].splitlines() if line.startswith("Ranges:"))
    for output in outputs:
        assert "newly tested" in output
        assert ranges in output


@pytest.mark.slow
def test_the_example_backend_passes_each_operation(tmp_path):
    suite = generate(tmp_path, "--op=*dot", "--src=e2m1", "--src2=e2m1", "--dst=f16")
    assert totals(make(suite, "check", "CFLAGS=-O2").stdout)[:4] == (3, 0, 0, 0)


@pytest.mark.slow
def test_the_example_backend_passes_f32_scales_and_steps_but_declines_a_declared_unit(tmp_path):
    operations = ("--op=fp8.dot.*", "--op=*dot.accumulate", "--profile=ocp", "--profile=hopper")
    suite = generate(tmp_path, *operations, "--src=e5m2", "--dst=f16", "--suite=smoke")
    assert totals(make(suite, "check").stdout)[:4] == (8, 0, 2, 0)


COUNTS_ITS_CALLS = """
import sys

lengths = []
for header in sys.stdin:
    rows, columns = map(int, header.split()[9:11])
    print("ok", flush=True)
    lengths.append(rows)
    while input() != "end":
        pass
    print("\\n".join([" ".join([f"{len(lengths):x}"] * columns)] * rows + ["end"]), flush=True)
"""


def test_a_programs_reproducer_makes_both_calls_in_one_process(tmp_path):
    report, program = tmp_path / "report.json", tmp_path / "reproduce.py"
    (tmp_path / "counts.py").write_text(COUNTS_ITS_CALLS)
    fpconform(
        "check", f"exec:{sys.executable} {tmp_path}/counts.py", *SELECT, "--json", report, status=1
    )
    last = len(json.loads(report.read_text())["cases"][0]["failures"])
    program.write_text(fpconform("reproduce", report, "--failure", last).stdout)
    assert "got 0x00000002" in run(sys.executable, program, status=1).stderr
