"""`fpconform.check_backend`, as a kernel author's own test calls it."""

import json
import os
from inspect import signature

import pytest

from fpconform import InputError, check_backend
from fpconform.cli.check import command
from support import backends, check, run_pytest, sample
from support.backends import CASE

ONE_CASE = {"op": "truncf", "src": "f32", "dst": "e4m3fn"}


def test_a_function_runs_in_this_process_and_prints_nothing(capfd):
    processes = set()

    def backend(case, x):
        processes.add(os.getpid())
        return backends.right(case, x)

    report = check_backend(backend, **ONE_CASE)
    assert (report.ok, bool(report), report.exit_status) == (True, True, 0)
    assert processes == {os.getpid()}
    assert capfd.readouterr() == ("", "")


def test_a_backend_string_runs_in_a_worker():
    report = check_backend(sample("crashes"), **ONE_CASE)
    assert (report.ok, report.exit_status) == (False, 3)
    assert report.cases[0]["reason"] == "crashed with SIGSEGV"


@pytest.mark.parametrize(
    ("name", "status"), [("right", 0), ("routed", 1), ("raises", 3), ("declines", 3)]
)
def test_it_says_what_the_command_says(name, status):
    report = check_backend(getattr(backends, name), **ONE_CASE)
    output, cases = check(sample(name), *CASE, status=status)
    assert report.cases == cases
    assert (report.exit_status, report.ok, bool(report)) == (status, status == 0, status == 0)
    assert report.splitlines()[:-1] == output.splitlines()[:-1]


def test_every_option_of_the_command_is_a_keyword():
    assert {each.name for each in command.params} <= signature(check_backend).parameters.keys()


def test_a_keyword_takes_one_value_or_several():
    report = check_backend(
        backends.routed,
        suite="edges",
        op="truncf",
        src=("f32",),
        dst=["e4m3fn", "e5m2"],
        profile="ml_dtypes",
        route="main",
    )
    assert {(each["id"], each["coverage"], each["status"]) for each in report.cases} == {
        ("truncf-f32-f8E4M3FN-ml_dtypes-nearest_even", "edges", "pass"),
        ("truncf-f32-f8E5M2-ml_dtypes-nearest_even", "edges", "unsupported"),
    }
    assert report.ok


def test_files_and_baselines_are_paths(tmp_path):
    known, saved = tmp_path / "known.toml", tmp_path / "report.json"
    assert not check_backend(backends.one_input, **ONE_CASE, write_baseline=known)
    report = check_backend(backends.one_input, **ONE_CASE, baseline=known, json=saved)
    assert report.ok
    assert report.cases[0]["status"] == "known"
    assert json.loads(saved.read_text())["cases"] == report.cases


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"op": "trunc"}, "did you mean truncf"),
        ({"op": "extf", "src": "f32"}, "no case matches"),
        ({"jobs": 2}, "a function runs in this process"),
        ({"scale": 127}, "goes with --sweep"),
        ({"shard": "3/2"}, "from 1 to N"),
    ],
)
def test_bad_input_raises(keywords, message):
    with pytest.raises(InputError, match=message):
        check_backend(backends.right, **keywords)


USERS_TEST = """
import fpconform
from support.backends import always_wrong

def test_kernel():
    report = fpconform.check_backend(always_wrong, suite="smoke", op="truncf", src="f32")
    assert report.ok, report
"""


def test_pytest_shows_the_whole_report(tmp_path):
    (tmp_path / "test_kernel.py").write_text(USERS_TEST)
    output = run_pytest(tmp_path, status=1)
    report = check_backend(backends.always_wrong, suite="smoke", op="truncf", src="f32")
    assert len(report) > 500  # pytest cuts the repr of any other object to 240 characters.
    assert [line for line in report.splitlines() if line not in output] == []
