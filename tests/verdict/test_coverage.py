"""Every summary says what was not tested."""

import json

import pytest

from support import ROOT, check, fpconform, run_pytest, sample
from support.backends import CASE

RESULTS = ROOT / "examples/results/extf-f4E2M1FN-f16-ocp-nearest_even.csv"
THREE = ("--op=extf", "--src=e2m1", "--dst=f16", "--dst=bf16", "--dst=f32")


def test_check_names_roundings_declined_cases_and_options_that_selected_nothing():
    output, _ = check(sample("right"), "--suite=smoke", *CASE, "--dst=e2m1", "--dst=e3m4")
    assert "Not tested: --dst e3m4 selected nothing" in output
    assert "Not tested: 1 unsupported, of truncf" in output
    assert "truncf rounding nearest_away, toward_zero, upward, downward, to_odd, stoch" in output
    assert "1 case of smoke coverage" in output


def test_an_option_that_selected_nothing_fails_when_all_is_required():
    check(sample("right"), "--suite=smoke", *CASE, "--require-all")
    check(sample("right"), "--suite=smoke", *CASE, "--dst=e3m4", "--require-all", status=1)


def test_every_rounding_can_be_selected():
    def roundings(*options):
        ids = fpconform("list", "cases", *options).stdout.split()
        return {
            each.rpartition("-ocp-")[2] for each in ids if each.startswith("truncf-f32-f8E5M2-")
        }

    every = {"nearest_even", "nearest_away", "toward_zero", "upward", "downward", "stochastic"}
    assert roundings() == {"nearest_even"}
    assert every <= roundings("--rounding=all") == roundings("--suite=all")


def test_a_generated_suite_says_what_its_selection_left_out(tmp_path):
    fpconform("generate", "--suite=edges", *CASE, "--emit=pytest", "-o", tmp_path)
    assert "Not tested: truncf rounding nearest_away" in run_pytest(tmp_path / "pytest")


def test_verify_counts_the_cases_that_have_no_file(tmp_path):
    assert "2 of the 3 selected" in fpconform("verify", RESULTS, *THREE).stdout
    fpconform("verify", RESULTS, *THREE[:3], "--require-all")
    fpconform("verify", RESULTS, *THREE, "--require-all", "--json", tmp_path / "r.json", status=1)
    cases = json.loads((tmp_path / "r.json").read_text())["cases"]
    assert [case["status"] for case in cases] == ["pass", "fail", "fail"]


@pytest.mark.parametrize(("selection", "status"), [(THREE, 1), ((), 0)])
def test_a_selected_case_that_lost_its_file_has_lost_support(tmp_path, selection, status):
    check("ml_dtypes", *THREE, "--profile=ocp", "--write-baseline", tmp_path / "known.toml")
    done = fpconform(
        "verify", RESULTS, *selection, "--baseline", tmp_path / "known.toml", status=status
    )
    assert ("support was lost" in done.stdout) == bool(status)


def test_merge_can_require_all(tmp_path):
    report = tmp_path / "report.json"
    fpconform("check", sample("right"), *CASE, "--dst=e5m2", "--suite=edges", "--json", report)
    fpconform("merge", report)
    fpconform("merge", report, "--require-all", status=1)
