"""Files that hold both results and flags, TestFloat's among them."""

import json
import shutil

import numpy as np
import pytest

from support import fpconform, refusal
from support.results import save_columns

PLAIN = "truncf-f16-f8E4M3FN-ocp-nearest_even"
FLAGS = PLAIN.replace("truncf", "truncf.flags")
# 1.5 is exact, the tie 464 rounds down to 448, and the next value overflows.
LINES = "3E00 3C 00\n5F40 7E 01\n5F41 7F 05\n"
X, RESULT, RAISED = np.array([int(word, 16) for word in LINES.split()]).reshape(-1, 3).T


@pytest.fixture
def wrong(tmp_path):
    def wrong(*arguments, status=0):
        """The number of wrong results in each case, and the warnings."""
        report = tmp_path / ".report.json"
        done = fpconform("verify", *arguments, "--op=truncf", "--json", report, status=status)
        cases = json.loads(report.read_text())["cases"]
        assert all(case["checked"] for case in cases)
        warnings = [line for line in done.stdout.splitlines() if line.startswith("Warning")]
        return {case["id"]: case["wrong"] for case in cases}, warnings

    return wrong


def generated(folder, *select):
    fpconform("generate", "--suite", "edges", *select, "--emit", "testfloat", "-o", folder)
    return shutil.copytree(folder / "vectors", folder / "results")


@pytest.mark.parametrize("name", [PLAIN, FLAGS])
@pytest.mark.parametrize("form", ["csv", "hex", "npz"])
def test_one_file_is_judged_as_both_cases(tmp_path, wrong, name, form):
    path = tmp_path / f"{name}.{form}"
    save_columns(path, {"flags": RAISED, "x": X, "result": RESULT})
    assert wrong(path, "--any-inputs") == ({PLAIN: 0, FLAGS: 0}, [])
    save_columns(path, {"x": X, "result": RESULT, "flags": RAISED & 1})
    assert wrong(path, "--any-inputs", status=1) == ({PLAIN: 0, FLAGS: 1}, [])
    save_columns(path, {"x": X, "result": RESULT - 1, "flags": RAISED})
    assert wrong(path, "--any-inputs", status=1) == ({PLAIN: 3, FLAGS: 0}, [])


@pytest.mark.parametrize("heading", ["result", "flags"])
def test_flags_alone(tmp_path, wrong, heading):
    path = save_columns(tmp_path / f"{FLAGS}.hex", {"x": X, heading: RAISED})
    assert wrong(path, "--any-inputs") == ({FLAGS: 0}, [])


def test_testfloats_lines(tmp_path, wrong):
    path = tmp_path / f"{PLAIN}.tf"
    path.write_text(LINES)
    assert wrong(path, "--any-inputs") == ({PLAIN: 0, FLAGS: 0}, [])
    path.write_text("3E00 3C\n5F40 7F\n")
    assert wrong(path, "--any-inputs", status=1) == ({PLAIN: 1}, [])
    path.write_text(LINES + "3E00 3C\n")
    assert "line 4: expected 3 fields" in refusal("verify", path, "--any-inputs")


@pytest.mark.parametrize("op", ["truncf", "truncf.flags"])
def test_a_whole_table_in_testfloats_lines(tmp_path, wrong, op):
    (path,) = generated(tmp_path, "--op", op, "--src", "f16", "--dst", "e4m3fn").iterdir()
    assert wrong(path, "--suite", "edges") == ({PLAIN: 0, FLAGS: 0}, [])
    path.write_text(path.read_text().replace("5F41 7F 05", "5F41 7F 01"))
    assert wrong(path, "--suite", "edges", status=1) == ({PLAIN: 0, FLAGS: 1}, [])


def test_a_column_that_is_not_judged_gets_a_warning(tmp_path, wrong):
    path = save_columns(tmp_path / f"{PLAIN}.csv", {"x": X, "result": RESULT, "fflags": RAISED})
    cases, (warning,) = wrong(path, "--any-inputs")
    assert cases == {PLAIN: 0}
    assert warning.startswith(f"Warning: {path}: column 'fflags' is not judged: name it flags")

    columns = {"x": X, "scale": X * 0 + 127, "result": RESULT, "flags": RAISED}
    _, (warning,) = wrong(save_columns(tmp_path / f"scaling_{PLAIN}.npz", columns), "--any-inputs")
    assert warning.endswith("column 'flags' is not judged: scaling_truncf has no flags")


def test_a_case_with_its_own_file_is_not_judged_twice(tmp_path, wrong):
    for name in (PLAIN, FLAGS):
        (tmp_path / f"{name}.tf").write_text(LINES)
    cases, warnings = wrong(tmp_path, "--any-inputs")
    assert cases == {PLAIN: 0, FLAGS: 0}
    assert [each.endswith("has a file of its own") for each in warnings] == [True, True]
