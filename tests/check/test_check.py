import ml_dtypes
import numpy as np
import pytest

from fpconform import check_backend
from support import ROOT, check, generic_cases, refusal, sample, slow
from support.backends import CASE


@pytest.mark.parametrize("suite", ["smoke", slow("exhaustive")])
def test_ml_dtypes_passes_every_generic_case(suite):
    _, cases = check("ml_dtypes", "--suite", suite)
    generic = [case for case in cases if "." not in case["op"]]
    assert len(generic) == generic_cases(suite)
    assert {(case["status"], case["profile"]) for case in generic} == {("pass", "ml_dtypes")}
    assert {case["status"] for case in cases if case not in generic} == {"unsupported"}


@pytest.mark.parametrize(
    "name", ["right", "typed", "as_list", "other_nan", "scribbles", "saturating"]
)
def test_a_right_backend_passes(name):
    output, (case,) = check(sample(name), *CASE, process=name == "scribbles")
    assert (case["status"], case["wrong"], case["failures"]) == ("pass", 0, [])
    assert case["checked"] > 5000
    assert "chatter" not in output


def test_a_backend_can_be_a_module_and_a_profile_replaces_its_own():
    _, (case,) = check(
        "support.backends:saturating", *CASE, "--profile=ocp", cwd=ROOT / "tests", status=1
    )
    assert case["failures"][0]["first"] == "0x43e80001"


def test_failures_are_intervals_with_decimal_values():
    output, (case,) = check(sample("no_negative_zero"), *CASE, status=1)
    (failure,) = case["failures"]
    assert (failure["first"], failure["last"]) == ("0x80000000", "0xba800000")
    assert (failure["got"], failure["expected"]) == ("0x00", "0x80")
    assert failure["count"] == case["wrong"]
    assert not case["truncated"]
    assert f"FAIL truncf f32 -> f8E4M3FN (ocp)   {case['wrong']} wrong" in output
    assert "x in 0x80000000..0xba800000  (-0 .. -0.0009765625)" in output
    assert "got 0x00 (+0), expected 0x80 (-0)" in output


@pytest.mark.parametrize("name", ["one_input", "one_lane", "short_calls"])
def test_one_wrong_result_counts_once_wherever_it_shows(name):
    _, (case,) = check(sample(name), *CASE, status=1)
    (failure,) = case["failures"]
    assert (case["wrong"], failure["first"], failure["got"]) == (1, "0x43e80000", "0x7f")
    assert ("position-dependent" in (failure["cause"] or "")) == (name != "one_input")


def test_narrowing_through_f16_is_caught():
    _, cases = check(sample("through_f16"), "--op=truncf", "--src=f32", status=1)
    failing = (case for case in cases if case["status"] == "fail")
    first = {
        case["dst"]: min(case["failures"], key=lambda failure: failure["first"]) for case in failing
    }
    assert {dst: (each["first"], each["got"], each["expected"]) for dst, each in first.items()} == {
        "f8E5M2": ("0x37000001", "0x00", "0x01"),
        "f8E4M3FN": ("0x3a800001", "0x00", "0x01"),
    }


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("too_short", "returned shape"),
        ("too_wide", "uint16, not of uint8"),
        ("floats", "float32, not of uint8"),
        ("nothing", "NoneType"),
        ("raises", "ZeroDivisionError"),
        ("exits", "SystemExit"),
        ("crashes", "crashed with SIGSEGV"),
        slow("hangs", "hung: no answer in 4 s"),
    ],
)
def test_a_broken_backend_is_an_error_and_the_run_goes_on(name, reason):
    arguments = (sample(name), *CASE, "--dst=f8E4M3FNUZ", "--timeout=4")
    output, cases = check(*arguments, status=3, process=name in ("crashes", "hangs"))
    assert [case["status"] for case in cases] == ["error", "unsupported"]
    assert reason in cases[0]["reason"]
    assert reason in output


def test_spare_bits_are_an_error():
    _, (case,) = check(sample("spare_bits"), "--op=truncf", "--src=f16", "--dst=e2m1", status=3)
    assert "spare bits" in case["reason"]


def test_checking_nothing_is_not_a_pass():
    output, (case,) = check(sample("declines"), *CASE, status=3)
    assert (case["status"], case["reason"], case["checked"]) == ("unsupported", "not today", 0)
    assert "Nothing was checked" in output


def test_unspecified_results_are_not_counted_as_checked():
    _, (case,) = check("ml_dtypes", "--op=truncf", "--src=f16", "--dst=e2m1", "--profile=ocp")
    assert (case["checked"], case["unspecified"]) == (65536 - 2046, 2046)


def test_each_route_is_checked():
    _, cases = check(sample("routed"), *CASE, status=1)
    assert [(case["route"], case["status"]) for case in cases] == [
        ("main", "pass"),
        ("constant", "fail"),
    ]
    check(sample("routed"), *CASE, "--route=main")


def test_a_backend_that_cannot_be_loaded(tmp_path):
    assert "did you mean right?" in refusal("check", sample("rigth"))
    assert "not a function" in refusal("check", sample("TIE"))
    (tmp_path / "broken.py").write_text("def (")
    assert "SyntaxError" in refusal("check", f"{tmp_path}/broken.py:backend")


def test_a_function_on_tensors_is_pointed_to_adapt(tmp_path):
    (tmp_path / "mine.py").write_text("def quantize(x):\n    return x\n")
    assert "use fpconform.adapt" in refusal("check", f"{tmp_path}/mine.py:quantize")


def test_the_summary_advises_no_option_for_roundings_that_were_selected(tmp_path):
    selection, page = ("ml_dtypes", "--suite=edges", *CASE), tmp_path / "report.html"
    output, _ = check(*selection, "--rounding=all", "--html", page)
    assert "see --rounding all" not in output + page.read_text()
    assert "downward, to_odd, stochastic, selected but not answered" in output
    output, _ = check(*selection, "--rounding=nearest_even", "--rounding=upward")
    assert "truncf rounding upward, selected but not answered" in output
    assert "toward_zero, downward, to_odd, stochastic (see --rounding all)" in output


@pytest.mark.parametrize(("limit", "is_advised"), [(2**-6, True), (2**8, False)])
def test_a_profile_is_advised_only_if_it_explains_most_wrong_results(limit, is_advised):
    def saturates_and_flushes(case, x):
        values = np.clip(x.view(np.float16), -448, 448)
        with np.errstate(invalid="ignore"):
            return np.where(abs(values) < limit, 0 * values, values).astype(ml_dtypes.float8_e4m3fn)

    report = check_backend(saturates_and_flushes, op="truncf", src="f16", dst="e4m3fn")
    assert report.cases[0]["allowed_by"]["ocp-sat"]
    assert ("--profile ocp-sat" in str(report)) == is_advised
