import re
import tomllib
from xml.etree import ElementTree

import numpy as np
import pytest

from fpconform import check_backend
from support import check, fpconform, refusal, run_pytest, sample
from support.backends import CASE


def written(folder, name, *arguments, status=1):
    path = folder / "known.toml"
    check(sample(name), *CASE, *arguments, "--write-baseline", path, status=status)
    return path


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return written(tmp_path_factory.mktemp("baseline"), "one_input")


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [
        ("one_input", 0, "known"),
        ("right", 1, "fail"),  # Fixed, so stale.
        ("one_input_otherwise", 1, "fail"),
        ("another_input", 1, "fail"),
        ("raises", 3, "error"),
    ],
)
def test_only_the_recorded_fault_is_accepted(tmp_path, known, name, status, verdict):
    output, (case,) = check(sample(name), *CASE, "--baseline", known, status=status)
    assert case["status"] == verdict
    assert ("stale" in output) == (name == "right")

    fpconform("generate", *CASE, "--emit=pytest", "--baseline", known, "-o", tmp_path)
    output = run_pytest(tmp_path / "pytest", "--backend", sample(name), status=min(status, 1))
    assert ("1 xfailed" in output) == (status == 0)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("wrong = 1", "wrong = 2", 1),
        ('digest = "0x.{16}', 'digest = "0x' + "1" * 16, 1),
        ("0x43e8", "0x43e9", 0),  # In the intervals, which are only for readers.
        (r", intervals = \[.*\]", "", 0),
    ],
)
def test_check_and_pytest_judge_by_count_and_digest_alone(tmp_path, known, old, new, status):
    altered, backend = tmp_path / "altered", sample("one_input")
    altered.write_text(re.sub(old, new, known.read_text()))
    assert altered.read_text() != known.read_text()
    check(backend, *CASE, "--baseline", altered, status=status)
    fpconform("generate", *CASE, "--emit=pytest", "--baseline", altered, "-o", tmp_path / "out")
    run_pytest(tmp_path / "out/pytest", "--backend", backend, status=status)


def test_an_entry_whose_case_did_not_run_is_not_stale(known):
    check("ml_dtypes", "--suite=smoke", "--baseline", known)


def test_an_entry_for_other_inputs_is_pointed_out(known):
    output, _ = check(sample("one_input"), *CASE, "--suite=edges", "--baseline", known, status=1)
    assert "not for edges" in output


def test_rewriting_keeps_reasons_and_other_entries(tmp_path):
    path = written(tmp_path, "one_input")
    path.write_text(re.sub('reason = ".*"', "reason = '\"ticket\" <7> é'", path.read_text()))
    written(tmp_path, "one_input", "--suite=edges")
    written(tmp_path, "no_negative_zero")
    exhaustive, edges = tomllib.loads(path.read_text())["fault"]
    assert [(each["coverage"], each["wrong"]) for each in edges["cases"]] == [("edges", 1)]
    assert exhaustive["reason"] == '"ticket" <7> é'
    assert exhaustive["cases"][0]["intervals"][0]["first"] == "0x80000000"
    written(tmp_path, "right", status=0)
    assert tomllib.loads(path.read_text())["fault"] == [edges]


def test_a_known_error_is_accepted_but_checks_nothing(tmp_path):
    path = written(tmp_path, "broken_route", status=3)
    _, cases = check(sample("broken_route"), *CASE, "--baseline", path)
    assert [case["status"] for case in cases] == ["pass", "known"]
    check(sample("broken_route"), *CASE, "--baseline", path, "--route=constant", status=3)
    check(sample("routed"), *CASE, "--baseline", path, status=1)


@pytest.mark.slow
def test_a_sweep_in_the_baseline_stays_whole_in_one_shard(tmp_path):
    path = tmp_path / "known.toml"
    sweep = ("--op=scaling_truncf", "--src=f16", "--dst=e4m3fn", "--profile=ocp-sat", "--sweep")
    check("ml_dtypes", *sweep, "--write-baseline", path, status=1)
    for shard in ("1/2", "2/2"):
        _, (_, case) = check("ml_dtypes", *sweep, "--baseline", path, "--shard", shard)
        assert (case["status"], case["checked"]) == ("known", 3 << 16)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "not a baseline"),
        (lambda text: text[:-30], "not valid TOML"),
        (lambda text: text + text[text.index("[[") :], "given twice"),
        (lambda text: text.replace("wrong = 1", "wrong = 0"), "positive"),
        (lambda text: text.replace('digest = "0x', 'digest = "'), "16 hex digits"),
    ],
)
def test_a_broken_baseline_is_refused(tmp_path, known, change, message):
    (tmp_path / "broken").write_text(change(known.read_text()))
    assert message in refusal("check", "ml_dtypes", "--baseline", tmp_path / "broken")


def test_another_kind_of_file_is_not_overwritten(tmp_path):
    (tmp_path / "notes").write_text("mine")
    refusal("check", "ml_dtypes", "--write-baseline", tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "status", "tags"),
    [
        ("routed", 1, [[], ["failure"], ["skipped"], ["skipped"]]),
        ("rude", 3, [["error"], ["skipped"]]),
        ("declines", 3, [["skipped"], ["skipped"], ["error"]]),
    ],
)
def test_junit(tmp_path, name, status, tags):
    check(sample(name), *CASE, "--dst=e4m3b11fnuz", "--junit", tmp_path / "j.xml", status=status)
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert [
        [each.tag for each in case if each.tag != "system-out"] for case in suite.iter("testcase")
    ] == tags
    assert int(suite.get("errors")) == tags.count(["error"])
    assert ("<b>&" in "".join(suite.itertext())) == (name == "rude")


def test_diff_does_not_take_a_case_that_was_required_and_declined_for_right(tmp_path):
    (tmp_path / "none.py").write_text("def backend(case, x): raise NotImplementedError")
    fpconform("check", sample("right"), *CASE, "--json", "before", cwd=tmp_path)
    options = (*CASE, "--require-all", "--json", "after")
    fpconform("check", f"{tmp_path}/none.py:backend", *options, cwd=tmp_path, status=3)
    output = fpconform("diff", "before", "after", cwd=tmp_path, status=1).stdout
    assert "REGRESSED" in output
    assert "right -> unsupported" in output


def test_diff(tmp_path):
    for name in ("right", "one_input", "one_input_otherwise"):
        fpconform("check", sample(name), *CASE, "--json", tmp_path / name, status=None)
    assert "changed: 0" in fpconform("diff", "one_input", "one_input", cwd=tmp_path).stdout
    assert "FIXED truncf" in fpconform("diff", "one_input", "right", cwd=tmp_path, status=1).stdout
    assert "REGRESSED" in fpconform("diff", "right", "one_input", cwd=tmp_path, status=1).stdout
    output = fpconform("diff", "one_input", "one_input_otherwise", cwd=tmp_path, status=1).stdout
    assert "  - x = 0x43e80000  (+464): got 0x7f" in output
    assert "  + x = 0x43e80000  (+464): got 0x7c" in output
    (tmp_path / "other").write_text('{"schema": 1, "cases": []}')
    assert "not a report" in refusal("diff", "right", "other", cwd=tmp_path)


def wrong_scales_on(route):
    """A quantiser that gives only zeros, with one more route."""

    def zeros(case, x):
        return np.zeros((len(x), 1 + x.shape[1]), np.uint8)

    zeros.routes = {route: lambda case, x: zeros(case, x)}
    return zeros


def test_a_fault_with_wrong_scales_is_known_on_another_processor_and_route(tmp_path):
    path = tmp_path / "known.toml"
    selection = {"op": "mx.encode.floor", "src": "f32", "dst": "e2m1", "suite": "edges"}
    check_backend(wrong_scales_on("loop@first"), **selection, write_baseline=path)
    assert "unjudged" in path.read_text()
    path.write_text(re.sub('reason = ".*"', 'reason = "ticket 7"', path.read_text()))
    backend = wrong_scales_on("loop@second")
    (case,) = check_backend(backend, **selection, route="loop@second", baseline=path).cases
    assert case["status"] == "known"
    check_backend(wrong_scales_on("other"), **selection, write_baseline=path)
    assert [fault["reason"] for fault in tomllib.loads(path.read_text())["fault"]] == ["ticket 7"]
