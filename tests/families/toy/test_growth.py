"""A table may grow at its end. What users stored before keeps its verdict."""

import json
import tomllib
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from families.toy import backends
from families.toy.family import TOY, small_numbers
from families.toy.registration import (
    HERE,
    TOYS,
    assert_verdict,
    registered,
    results_columns,
    write_results,
)
from fpconform import check_backend
from support import fpconform, run_pytest

ADDED = {
    "toy.pack": {"x": np.array([0x1234, 0x4321], np.uint16), "y": np.array([7, 7], np.uint16)},
    "toy.mul": [],
    "toy.split": [{"x": small_numbers(9, 2, 12)}],
}
NEW_RESULTS = {"toy.pack": 4, "toy.split": 30}
GROWN = replace(TOY, later_inputs=(lambda case, coverage: ADDED[case.operation.name],))

every_grown_operation = pytest.mark.parametrize("op", NEW_RESULTS)


@every_grown_operation
def test_a_results_file_is_judged_on_the_rows_of_its_release(tmp_path, op):
    results, report = tmp_path / f"{TOYS[op].id}.csv", tmp_path / "report.json"
    with registered():
        write_results(results, results_columns(op, backends.wrong))
    with registered(GROWN):
        done = fpconform("verify", results, "--json", report, status=1)
        assert f"Not tested: {NEW_RESULTS[op]} results of {TOYS[op].id}" in done.stdout
        assert_verdict(*json.loads(report.read_text())["cases"], True)

        write_results(results, results_columns(op, backends.right))
        assert "later release" not in fpconform("verify", results).stdout
        results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
        fpconform("verify", results, status=2)


@every_grown_operation
@pytest.mark.parametrize("before", [backends.right, backends.wrong])
def test_a_baseline_covers_the_rows_of_its_release(tmp_path, op, before):
    after = partial(backends.wrong_in_new_rows, otherwise=before)
    baseline = tmp_path / "known.toml"
    with registered():
        check_backend(before, op=op, write_baseline=baseline)
    with registered(GROWN):
        assert check_backend(before, op=op, baseline=baseline).ok
        (case,) = check_backend(after, op=op, baseline=baseline).cases
        assert case["status"] == "fail"
        assert case["reason"].startswith("newly tested")
        assert "--write-baseline" in case["reason"]

        check_backend(after, op=op, write_baseline=baseline)
        (entry,) = tomllib.loads(baseline.read_text())["fault"][0]["cases"]
        assert entry["rows"] == case["editions"][-1] > case["editions"][0]
        assert check_backend(after, op=op, baseline=baseline).ok
        (case,) = check_backend(before, op=op, baseline=baseline).cases
        assert case["status"] == "fail"
        assert "newly tested" not in case["reason"]


def test_the_pytest_suite_tells_new_rows_from_known_ones(tmp_path):
    baseline, out = tmp_path / "known.toml", tmp_path / "out"
    with registered():
        check_backend(backends.wrong, op="toy.*", write_baseline=baseline)
    with registered(GROWN):
        fpconform("generate", "--op=toy.*", "--emit=pytest", "--baseline", baseline, "-o", out)
    assert "3 xfailed" in run_pytest(out / "pytest", "--backend", f"{HERE}/backends.py:wrong")
    worse = f"{HERE}/backends.py:wrong_in_new_rows"
    output = run_pytest(out / "pytest", "--backend", worse, status=1)
    assert "2 failed, 1 xfailed" in output
    assert "newly tested" in output
