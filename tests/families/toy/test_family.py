"""A family that the core has never heard of works in every form, once it is registered."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from families.toy import backends
from families.toy.registration import (
    HERE,
    TOYS,
    assert_verdict,
    registered,
    results_columns,
    write_results,
)
from fpconform import InputError, check_backend, expected, tables
from fpconform.catalog import registry
from support import check, fpconform, run, run_pytest, tool

every_operation = pytest.mark.parametrize("op", TOYS)
right_and_wrong = pytest.mark.parametrize("name", ["right", "wrong"])


def test_it_is_known_only_while_it_is_registered():
    before = list(registry.FAMILIES)
    with registered():
        want = expected("toy.pack", "f16", "e5m2", [0x7BFF], y=np.array([-np.inf], np.float16))
        assert want.bits.tolist() == [[0x7B, 0xFC]]
        assert TOYS["toy.pack"].id in fpconform("list", "cases", "--op=toy.*").stdout
    assert before == registry.FAMILIES
    with pytest.raises(InputError, match="unknown operation"):
        expected("toy.pack", "f16", "e5m2", [0], y=[0])
    with pytest.raises(InputError, match="unknown profile"):
        expected("truncf", "f16", "e5m2", [0], profile="toy")


@pytest.mark.usefixtures("toy")
def test_several_results_are_expected_as_tuples():
    want = expected("toy.split", "f16", "e5m2", np.array([[1, -4, 2, 0, 0.5]], np.float16))
    codes, peaks = [[0x3C, 0xC4, 0x40, 0, 0x38]], [[0x4400, 0x3800]]
    assert [bits.tolist() for bits in want.bits] == [codes, peaks]
    accepted = want.accepts((codes, np.array([[4, 1]], np.float16)))
    assert [mask.tolist() for mask in accepted] == [[[True] * 5], [[True, False]]]
    with pytest.raises(InputError, match="2 results"):
        want.accepts(np.array(codes, np.uint8))
    for case, operands, want in tables(op="toy.split"):
        assert [bits.dtype for bits in want.bits] == [np.uint8, np.uint16]
        assert all(mask.all() for mask in want.accepts(backends.right(case, **operands)))


@pytest.mark.usefixtures("toy")
@every_operation
@right_and_wrong
def test_check_of_a_function(op, name):
    (case,) = check_backend(getattr(backends, name), op=op).cases
    assert_verdict(case, name == "wrong")


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda codes, peaks: codes, r"returned ndarray, not \(codes, peaks\)"),
        (lambda codes, peaks: (peaks, codes), "of uint16, not of uint8"),
        (lambda codes, peaks: (codes, peaks.T), r"shape \(2, 3\), not \(3, 2\)"),
    ],
)
def test_malformed_results_are_errors(change, complaint):
    report = check_backend(lambda case, x: change(*backends.right(case, x)), op="toy.split")
    assert report.exit_status == 3
    assert re.search(complaint, str(report))


@pytest.mark.usefixtures("toy")
def test_a_backend_may_reshape_its_operands_in_place():
    def flattens(case, x):
        results = backends.right(case, x)
        x.shape = (1, -1)
        return results

    def answers_for_the_new_shape(case, x):
        x.shape = (1, -1)
        return backends.right(case, x)

    assert check_backend(flattens, op="toy.split").ok
    report = check_backend(answers_for_the_new_shape, op="toy.split")
    assert report.exit_status == 3
    assert "returned shape (1, 24), not (3, 8)" in str(report)


def backend_of_kind(kind, name, out, folder):
    if kind == "function":
        return f"{HERE}/backends.py:{name}"
    if kind == "program":
        return f"exec:{sys.executable} {HERE}/backends.py {name}"
    library = folder / f"{name}.so"
    flags = ("-shared", "-fPIC", f"-DWRONG={int(name == 'wrong')}", "-I", out / "c")
    run(tool("cc"), *flags, HERE / "backend.c", "-o", library)
    return str(library)


@pytest.mark.slow
@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("kind", ["function", "program", "library"])
def test_check_html_and_reproduce(out, tmp_path, kind):
    right, wrong = (backend_of_kind(kind, name, out, tmp_path) for name in ("right", "wrong"))
    report, page = tmp_path / "report.json", tmp_path / "report.html"
    for case in check(right, "--op=toy.*")[1]:
        assert_verdict(case, False)
    fpconform("check", wrong, "--op=toy.*", "--json", report, "--html", page, status=1)
    cases = json.loads(report.read_text())["cases"]
    assert [case["op"] for case in cases] == list(TOYS)
    for case, toy in zip(cases, TOYS.values(), strict=True):
        assert_verdict(case, True)
        assert toy.words in fpconform("check", wrong, "--op", case["op"], status=1).stdout
        assert toy.words in page.read_text()
        program = fpconform("reproduce", report, "--case", toy.id, "--as=python").stdout
        script = tmp_path / "reproduce.py"
        script.write_text(program)
        assert f"got {toy.failure['got']}" in run(sys.executable, script, status=1).stderr
        script.write_text(re.sub(r"(['/])wrong(['.])", r"\1right\2", program))
        run(sys.executable, script)


@pytest.mark.usefixtures("toy")
def test_vector_files_hold_the_new_operand(out):
    ((_, operands, want),) = tables(op="toy.pack")
    path = out / "vectors" / TOYS["toy.pack"].id
    with np.load(f"{path}.npz") as columns:
        assert np.array_equal(columns["y"], operands["y"])
        assert np.array_equal(columns["expected"], want.bits)
    assert Path(f"{path}.csv").read_text().startswith("x,y,expected0,expected1,match0,match1\n")
    assert re.search(r'"y": \["0xffff", ?"0xfffe"', Path(f"{path}.json").read_text())
    rows = [line for line in Path(f"{path}.hex").read_text().splitlines() if line[:2] != "//"]
    assert rows[0].split()[:2] == ["0000", "ffff"]


@pytest.mark.usefixtures("toy")
def test_vector_files_hold_each_calls_results_in_turn(out):
    results = results_columns("toy.split", backends.right)["result"]
    with np.load(out / "vectors" / f"{TOYS['toy.split'].id}.npz") as columns:
        assert columns["shapes"].tolist() == [[3, 0, 8], [1, 0, 4], [5, 0, 10], [3, 0, 8]]
        assert np.array_equal(columns["expected"], results)


@pytest.mark.usefixtures("toy")
@every_operation
@right_and_wrong
@pytest.mark.parametrize("form", ["npz", "csv", "hex"])
def test_verify(tmp_path, op, name, form):
    results, report = tmp_path / f"{TOYS[op].id}.{form}", tmp_path / "report.json"
    write_results(results, results_columns(op, getattr(backends, name)))
    fpconform("verify", results, "--json", report, status=int(name == "wrong"))
    (entry,) = json.loads(report.read_text())["cases"]
    assert_verdict(entry, name == "wrong")


@pytest.mark.usefixtures("toy")
def test_verify_refuses_a_code_that_fits_only_the_wider_result(tmp_path):
    results = tmp_path / f"{TOYS['toy.split'].id}.npz"
    columns = results_columns("toy.split", backends.right)
    columns["result"][0] |= 0x100
    write_results(results, columns)
    assert "spare bits" in fpconform("verify", results, status=3).stdout


@pytest.mark.usefixtures("toy")
def test_verify_takes_any_rows_of_two_operands(tmp_path):
    results = tmp_path / f"{TOYS['toy.mul'].id}.csv"
    results.write_text("x,y,result\n0x42,0x40,0x47\n0x40,0x42,0x46\n0x40,0x42,0x46\n")
    text = fpconform("verify", results, "--any-inputs", status=1).stdout
    assert "x = 0x42  (+3), y 0x40 (+2)" in text
    assert "2 of the suite's 65,536" in text


def test_the_pytest_suite(out):
    output = run_pytest(out / "pytest", "--backend", f"{HERE}/backends.py:right")
    assert f"{sum(toy.results for toy in TOYS.values()):,} results checked" in output
    output = run_pytest(out / "pytest", "--backend", f"{HERE}/backends.py:wrong", status=1)
    assert "3 failed" in output
    assert all(toy.words in output for toy in TOYS.values())


@pytest.mark.usefixtures("toy")
def test_explain_takes_every_operand():
    text = fpconform("explain", "toy.mul", "e5m2", "e5m2", "3", "--operand", "y=2").stdout
    assert re.search(r"result +0x46 \(6\)", text)
    assert "--operand y=" in fpconform("explain", "toy.mul", "e5m2", "e5m2", "3", status=2).stderr
    text = fpconform("explain", "toy.split", "f16", "e5m2", "1,1,-4").stdout
    assert "peaks: 0x4400 (4)" in " ".join(text.split())


@pytest.mark.usefixtures("toy")
def test_a_part_that_an_operation_lacks_is_named(tmp_path):
    done = fpconform("generate", "--op=toy.mul", "--emit=csv,mlir", "-o", tmp_path / "out")
    assert "mlir has no test of toy.mul" in done.stderr
    refused = fpconform("generate", "--op=toy.split", "--emit=testfloat", "-o", tmp_path, status=2)
    assert "TestFloat has no form" in refused.stderr
    assert "nothing was swept" in str(check_backend(backends.right, op="toy.split", sweep=True))
