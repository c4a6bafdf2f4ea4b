"""A tensor operation gets one verdict from `check`, pytest, `verify` and a program."""

import csv
import json
import re
import shlex
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from families.toy.registration import write_results
from fpconform import tables
from support import check, fpconform, refusal, run_pytest, slow
from verdict.tensors import faulty
from verdict.tensors.checking import (
    EVERY_FAULT,
    HERE,
    PYTHON,
    STATUSES,
    SUITE,
    checked,
    having,
    total,
    verdicts,
)

TILES = "tensor.quantize.fp8.128x128-bf16-f8E4M3FN-any-quantiser-nearest_even"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    fpconform("generate", SUITE, "--emit=npz,csv,hex,json,pytest", "-o", folder)
    return folder


def test_a_flipped_bit_fails_in_a_code_and_in_a_scale():
    assert {case["status"] for case in checked("code")} == {"fail"}
    assert total(checked("code"), "unjudged") == 0
    quantisers = [case for case in checked("scale") if ".quantize" in case["op"]]
    for case in quantisers:
        assert {failure["result"] for failure in case["failures"]} == {"scales"}
    # The first row's last block is 32 columns, 16 columns, or a tile that may be short both ways.
    (tiles,) = [case for case in quantisers if case["id"] == TILES]
    assert tiles["unjudged"] == 3 * 128 * 128 + 128 * 32 + 128 + 6 * 48


def test_nvfp4s_codes_go_with_either_scale_but_not_with_the_other():
    assert verdicts(checked("upper")) == verdicts(checked(""))
    (case,) = [case for case in checked("mismatch") if case["wrong"]]
    assert case["op"] == "tensor.quantize.nvfp4"
    assert {failure["result"] for failure in case["failures"]} == {"codes"}


@pytest.mark.parametrize("fault", STATUSES)
def test_pytest_counts_as_check_does(generated, fault):
    options = {"env": having(fault), "status": STATUSES[fault]}
    output = run_pytest(generated / "pytest", "--backend", PYTHON, **options)
    cases = checked(fault)
    assert f"{total(cases, 'checked'):,} results checked" in output
    assert set(re.findall(r"(?m)^(\S+): ([\d,]+) of ([\d,]+) results", output)) == {
        (case["id"], f"{case['wrong']:,}", f"{case['checked']:,}")
        for case in cases
        if case["wrong"]
    }
    if unjudged := total(cases, "unjudged"):
        assert f"{unjudged:,} elements unjudged" in output


@pytest.mark.slow
def test_a_baseline_holds_until_even_an_unjudged_code_changes(tmp_path, baseline):
    fpconform("generate", SUITE, "--emit=pytest", "--baseline", baseline, "-o", tmp_path)
    for fault, failures in ((EVERY_FAULT, 0), (f"{EVERY_FAULT} unjudged", 3), ("code scale", 1)):
        options = {"env": having(fault), "status": min(failures, 1)}
        _, cases = check(PYTHON, SUITE, "--baseline", baseline, **options)
        assert [case["status"] for case in cases].count("known") == 5 - failures
        output = run_pytest(tmp_path / "pytest", "--backend", PYTHON, **options)
        assert f"{5 - failures} xfailed" in output


@pytest.mark.slow
def test_every_kind_of_vector_file_has_the_codes_and_then_the_scales(generated):
    path = generated / "vectors" / TILES
    arrays = np.load(f"{path}.npz")
    calls = list(tables(op="tensor.quantize.fp8.128x128", src="bf16", dst="e4m3fn", suite="smoke"))
    flat = np.concatenate([bits.ravel() for *_, want in calls for bits in want.bits])
    assert arrays["expected"].dtype == np.uint32
    assert np.array_equal(arrays["expected"], flat)
    assert arrays["shapes"].tolist() == [
        [len(own["x"]), 0, own["x"][0].size] for _, own, _ in calls
    ]

    in_json = json.loads(path.with_name(f"{TILES}.json").read_text())
    rows = list(csv.DictReader(path.with_name(f"{TILES}.csv").read_text().splitlines()))
    lines = path.with_name(f"{TILES}.hex").read_text().splitlines()
    headings = [line for line in lines if line.startswith("//")][-1].split()[1:]
    fields = zip(*(line.split() for line in lines if not line.startswith("//")), strict=True)
    in_hex = dict(zip(headings, fields, strict=True))
    for name in ("x", "expected", "other"):
        values = arrays[name].tolist()
        assert [int(word, 16) for word in in_json[name]] == values
        assert [int(row[name], 16) for row in rows if row[name]] == values
        assert [int(word, 16) for word in in_hex[name]] == values + [0] * (len(rows) - len(values))


@pytest.mark.parametrize(
    ("form", "words"), [("testfloat", "TestFloat"), ("mlir", "MLIR"), ("upstream", "MLIR")]
)
def test_a_form_that_cannot_hold_them_says_so(tmp_path, form, words):
    assert words in refusal("generate", SUITE, f"--emit={form}", "-o", tmp_path)


def save_results(folder, form, **selection):
    calls = {}
    for case, operands, _ in tables(**selection):
        answer = faulty.backend(case, **operands)
        results = answer if isinstance(answer, tuple) else [answer]
        columns = {**operands, "result": np.concatenate([own.ravel() for own in results])}
        calls.setdefault(case.id, []).append(columns)
    for name, own in calls.items():
        columns = {key: np.concatenate([call[key].ravel() for call in own]) for key in own[0]}
        write_results(folder / f"{name}.{form}", columns)


@pytest.mark.parametrize(
    ("form", "fault"),
    [
        ("npz", "upper"),
        ("npz", EVERY_FAULT),
        slow("csv", EVERY_FAULT),
        slow("hex", EVERY_FAULT),
    ],
)
def test_verify_reports_what_check_does(tmp_path, monkeypatch, form, fault):
    monkeypatch.setenv("FAULT", fault)
    save_results(tmp_path, form, suite=HERE / "suite.toml")
    report = tmp_path / "report.json"
    fpconform("verify", *tmp_path.iterdir(), SUITE, "--json", report, status=STATUSES[fault])
    cases = {case["id"]: case for case in json.loads(report.read_text())["cases"]}
    assert cases == {case["id"]: case for case in checked(fault)}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["npz", "csv", "hex"])
def test_verify_takes_an_exhaustive_table(tmp_path, form):
    save_results(tmp_path, form, op="tensor.quantize.fp8.128x128", src="bf16", dst="e4m3fn")
    assert "Cases: 1 passed" in fpconform("verify", tmp_path).stdout


@pytest.mark.slow
def test_a_program():
    command = f"exec:{shlex.join([sys.executable, faulty.__file__])}"
    _, cases = check(command, SUITE, env=having(EVERY_FAULT), status=1)
    assert verdicts(cases) == verdicts(checked(EVERY_FAULT))


@pytest.mark.slow
def test_html_and_junit_name_the_place_and_the_block(report):
    page, junit = report.with_suffix(".html").read_text(), report.with_suffix(".xml")
    in_junit = "".join(failure.text for failure in ElementTree.parse(junit).iterfind(".//failure"))
    for text in (page, in_junit):
        assert "call 0 (128x256), scales, row 0, column 1: block x[0:128, 128:256]" in text
        assert "call 0 (128x256), codes, row 127, column 255" in text
    assert "search for causes stopped" not in page


@pytest.mark.slow
def test_shards_merge_and_diff_sees_an_unjudged_code(tmp_path, report):
    shards, merged = [tmp_path / "1.json", tmp_path / "2.json"], tmp_path / "merged.json"
    for number, file in enumerate(shards, 1):
        options = (f"--shard={number}/2", "--json", file)
        fpconform("check", PYTHON, SUITE, *options, env=having(EVERY_FAULT), status=1)
    fpconform("merge", *shards, "--json", merged, status=1)
    assert verdicts(json.loads(merged.read_text())["cases"]) == verdicts(checked(EVERY_FAULT))
    fpconform("diff", report, merged)

    changed = having(f"{EVERY_FAULT} unjudged")
    fpconform("check", PYTHON, SUITE, "--json", merged, env=changed, status=1)
    output = fpconform("diff", report, merged, status=1).stdout
    assert output.count("the elements under the wrong scales differ") == 3
