"""The C suite, its record and a shared library give a tensor operation the verdict of `check`."""

import json
import re
import sys

import pytest

from support import check, fpconform, run
from support.c import STRICT, generate, make, sanitizers, totals
from verdict.tensors.checking import EVERY_FAULT, HERE, STATUSES, SUITE, checked, total, verdicts

pytestmark = pytest.mark.slow

BACKEND = f"BACKEND={HERE / 'faulty.c'}"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = generate(tmp_path_factory.mktemp("c"), SUITE)
    make(folder, "harness", BACKEND, f"CFLAGS={STRICT} {sanitizers()} -I.")
    make(folder, "shared", BACKEND, "BUILD=plain", "CFLAGS=-O1 -I.")
    return folder


def start(suite, fault, *options, status):
    return run(suite / "build/harness", *options, status=status, env={"FAULT": fault}, cwd=suite)


def assert_counts_as_check_does(output, fault):
    cases = checked(fault)
    assert totals(output)[1] == sum(case["status"] == "fail" for case in cases)
    assert totals(output)[4:] == tuple(
        total(cases, key) for key in ("checked", "wrong", "unspecified")
    )
    assert sum(map(int, re.findall(r"(?m)^(\d+) .*unjudged", output))) == total(cases, "unjudged")


def verified(folder, record, status):
    (folder / "record.txt").write_text(record)
    fpconform("verify", folder / "record.txt", "--json", folder / "report.json", status=status)
    return json.loads((folder / "report.json").read_text())["cases"]


@pytest.mark.parametrize("fault", STATUSES)
def test_the_harness_counts_as_check_does(suite, fault):
    assert_counts_as_check_does(start(suite, fault, status=STATUSES[fault]).stdout, fault)


def test_a_record_and_a_shared_library_have_the_same_digests(suite, tmp_path):
    wanted = verdicts(checked(EVERY_FAULT))
    record = start(suite, EVERY_FAULT, "--record", status=1).stdout
    assert verdicts(verified(tmp_path, record, 1)) == wanted
    _, cases = check(suite / "plain/backend.so", SUITE, env={"FAULT": EVERY_FAULT}, status=1)
    assert verdicts(cases) == wanted


def test_there_unwritten_scales_are_an_error(suite, tmp_path):
    record = start(suite, "unwritten", "--record", status=3).stdout
    _, of_library = check(suite / "plain/backend.so", SUITE, env={"FAULT": "unwritten"}, status=3)
    for cases in (verified(tmp_path, record, 3), of_library):
        assert ["unwritten" in (case["reason"] or "") for case in cases].count(True) == 3


def test_a_shared_librarys_reproducer_fails_until_the_fault_is_mended(suite, tmp_path):
    report, program = tmp_path / "report.json", tmp_path / "reproduce.py"
    for fault in ("code", "scale"):
        options = (SUITE, "--op=tensor.quantize.fp8.128x128", "--json", report)
        fpconform("check", suite / "plain/backend.so", *options, env={"FAULT": fault}, status=1)
        program.write_text(fpconform("reproduce", report).stdout)
        assert "got 0x" in run(sys.executable, program, env={"FAULT": fault}, status=1).stderr
        run(sys.executable, program, env={"FAULT": ""})


def test_firmware_holds_the_baseline_of_check_until_even_an_unjudged_code_changes(
    tmp_path, baseline
):
    suite = generate(tmp_path, SUITE, "--baseline", baseline)
    memory = "CPPFLAGS=-DFPCONFORM_MEMORY=200000"
    make(suite, "harness", BACKEND, "FIRMWARE=firmware/example_board.c", memory, "CFLAGS=-O0 -I.")
    for fault, failures in ((EVERY_FAULT, 0), (f"{EVERY_FAULT} unjudged", 3), ("code scale", 1)):
        assert totals(start(suite, fault, status=min(failures, 1)).stdout)[1] == failures


def test_the_example_backend_passes_each_operation(tmp_path):
    suite = generate(tmp_path, "--op=tensor.*", "--suite=smoke")
    assert totals(make(suite, "check", "CFLAGS=-O1").stdout)[:4] == (20, 0, 0, 0)
