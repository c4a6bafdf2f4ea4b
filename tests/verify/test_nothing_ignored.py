"""`verify` judges every results file, says what it leaves out, and never judges its own answers."""

import json
import shutil
from pathlib import Path

import pytest

from fpconform.catalog.registry import build_table
from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from support import ROOT, fpconform, refusal
from support.results import right_columns, save_columns

ID = "extf-f4E2M1FN-f16-ocp-nearest_even"
RIGHT = (ROOT / f"examples/results/{ID}.csv").read_text()
OTHER = ID.replace("f16", "bf16")  # The same results are wrong for it.
TO_FP4 = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e2m1")


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results").mkdir()


def saved(name, text=RIGHT):
    path = Path("results", name)
    path.write_text(text)
    return path


def verified(*words, status=0):
    done = fpconform("verify", *words, "--json=report.json", status=status)
    return done.stdout, json.loads(Path("report.json").read_text())["cases"]


def from_a_bench(*select):
    """A right bench's copy of the one TestFloat file."""
    fpconform("generate", *select, "--emit=testfloat", "-o", "out")
    (vectors,) = Path("out/vectors").iterdir()
    return Path(shutil.copy(vectors, "results"))


@pytest.mark.parametrize("form", ["testfloat", "csv", "hex", "npz", "json"])
def test_generated_vectors_are_not_results(form):
    fpconform("generate", *TO_FP4, f"--emit={form}", "-o", "out")
    (vectors,) = Path("out/vectors").iterdir()
    Path("results", vectors.name).symlink_to(vectors.absolute())
    for named in ("out", "out/vectors", vectors, "results"):
        for options in (TO_FP4, ["--any-inputs"]):
            assert "the model's own answers" in refusal("verify", named, *options)


def test_results_may_lie_beside_a_generated_suite_or_another_programs_manifest():
    fpconform("generate", *TO_FP4, "--emit=c,mlir", "-o", "results")
    assert "no results file" in refusal("verify", "results")
    saved(f"{ID}.csv")
    Path("manifest.json").write_text("[]")
    assert "Warning" not in verified("results")[0]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        (f"{OTHER}.out", ""),
        (OTHER, ""),
        (f"{OTHER}.csv.1", ""),
        ("run.out", OTHER),
        ("a.txt", OTHER),
    ],
)
def test_a_file_with_a_case_is_read_whatever_its_ending(name, title):
    saved(f"{ID}.csv")
    saved(name, f"{title}\n{RIGHT}")
    saved("notes.md", f"{ID} is next.")
    saved("harness", "\0@fpc record 1")
    printed, cases = verified("results", status=1)
    assert {case["id"]: case["status"] for case in cases} == {ID: "pass", OTHER: "fail"}
    assert "results/harness and 1 more: not read as results" in printed


def test_a_record_is_read_whatever_its_ending():
    saved(f"{ID}.csv")
    saved("board.out", "@fpc record 1\n")
    assert "board.out" in refusal("verify", "results")


@pytest.mark.parametrize("form", ["csv", "hex", "npz"])
def test_ignored_columns_are_named(form):
    table = build_table(*Selection(op=("extf",), src=("e2m1",), dst=("f16",)).cases([OCP])[0])
    x, result = table.operands["x"], table.answer.bits
    path = Path(f"results/{ID}.{form}")
    save_columns(path, {"x": x, "result": result})
    assert "Warning" not in verified(path)[0]
    save_columns(path, {"x": x, "expected": x, "result": result, "exceptions": x, "result2": x})
    if form != "npz":
        assert "result2 does not belong" in refusal("verify", path)
        save_columns(path, {"x": x, "expected": x, "result": result, "exceptions": x})
    assert "ignored columns: 'exceptions', " in verified(path)[0]


def test_every_suite_counts():
    Path("a.toml").write_text('[[cases]]\nop = "extf"\nsrc = "e2m1"\ndst = "bf16"')
    Path("b.toml").write_text('[[cases]]\nop = "extf"\nsrc = "e2m1"\ndst = "f16"')
    words = (saved(f"{ID}.csv"), "--suite=a.toml", "--suite=b.toml", "--require-all")
    _, cases = verified(*words, status=1)
    assert {case["id"]: case["status"] for case in cases} == {ID: "pass", OTHER: "fail"}


def test_every_profile_counts():
    both = ("results", "--profile=ocp-sat", "--profile=ocp")
    saved(f"{ID}.csv")
    assert "--profile ocp-sat would judge no file" in refusal("verify", *both)
    saved(f"{ID}.csv".replace("ocp", "ocp-sat"))
    assert [case["profile"] for case in verified(*both)[1]] == ["ocp", "ocp-sat"]
    saved(f"{ID}.csv".replace("ocp", "mlir"))
    assert "no --profile is that of extf-f4E2M1FN-f16-mlir" in refusal("verify", *both)


def test_testfloat_vectors_have_no_unspecified_row_and_their_results_verify():
    path = from_a_bench(*TO_FP4)
    lines = path.read_text().splitlines(keepends=True)
    assert not [line for line in lines if int(line[:4], 16) & 0x7FFF > 0x7C00]  # NaN
    assert "TestFloat" not in verified(path, *TO_FP4)[0]
    assert "pass --suite edges" in refusal("verify", path)

    lines = [line.replace("3C00 2", "3C00 3") for line in lines]
    path.write_text("".join(reversed(lines)))
    _, without = verified(path, *TO_FP4, status=1)
    # Earlier releases wrote every row. Both files give the same counts and digests.
    table = build_table(*Selection(("edges",), ("truncf",), ("f16",), ("e2m1",)).cases([OCP])[0])
    nans = [f"{x:04X} 0 00\n" for x in table.operands["x"][table.answer.match == 2]]
    path.write_text("".join(lines + nans))
    assert verified(path, *TO_FP4, status=1)[1] == without

    for damaged, message in ((lines[1:], "missing"), (lines[1:] + nans[:1], "is not among")):
        path.write_text("".join(damaged))
        assert message in refusal("verify", path, *TO_FP4)


@pytest.mark.parametrize(
    "select",
    [
        ("--op=mx.quantize",),
        ("--op=mx.encode.floor",),
        ("--op=amdgpu.packed_scaled_trunc8", "--profile=gfx1250"),
    ],
)
def test_specified_results_that_testfloat_leaves_out_are_not_counted_as_checked(select):
    select = (*select, "--src=f16", "--dst=e2m1")
    path = from_a_bench(*select)
    (whole,) = json.loads(Path("out/manifest.json").read_text())["cases"]
    printed, (case,) = verified(path, *select)
    assert 0 < case["checked"] < whole["checked"]
    assert f"Not tested: {whole['checked'] - case['checked']:,} results of {case['id']}" in printed
    verified(path, *select, "--require-all", status=1)


def test_a_testfloat_file_with_no_row_left_is_no_pass():
    select = ("--suite=smoke", "--op=mx.quantize", "--src=f32", "--dst=e2m1")
    path = from_a_bench(*select)
    printed, (case,) = verified(path, *select, status=3)
    assert (path.read_text(), case["status"]) == ("", "unsupported")
    assert "TestFloat's form has none of its rows" in printed


def test_merge_joins_the_reports_of_different_files():
    table = build_table(*Selection(op=("extf",), src=("e2m1",), dst=("f32",)).cases([OCP])[0])
    paths = [save_columns(Path(f"{table.case.id}.csv"), right_columns(table)), saved(f"{ID}.csv")]
    paths.append(saved(f"{OTHER}.csv"))
    for number, path in enumerate(paths):
        fpconform("verify", path, f"--json={number}.json", status=int(number == 2))
    printed = fpconform("merge", "1.json", "0.json", "--json=both.json").stdout
    assert "2 passed" in printed
    assert "ignored columns" in printed
    assert set(json.loads(Path("both.json").read_text())["run"]["files"]) == set(
        map(str, paths[:2])
    )
    assert "2 passed, 1 failed" in fpconform("merge", "both.json", "2.json", status=1).stdout
    assert "given twice" in refusal("merge", "0.json", "0.json")

    fpconform(
        "verify", saved(f"{ID}.csv", RIGHT.replace("0xbe00", "0x3e00")), "--json=2.json", status=1
    )
    fpconform("merge", "1.json", "2.json", "--json=both.json", status=1)
    assert len(json.loads(Path("both.json").read_text())["run"]["files"]) == 2


def test_a_merged_report_lacks_only_the_files_that_no_run_had():
    selection = Selection(op=("extf",), src=("e2m1",), dst=("f16", "bf16"))
    for number, selected in enumerate(selection.cases([OCP])):
        table = build_table(*selected)
        path = save_columns(Path(f"{table.case.id}.csv"), right_columns(table))
        fpconform("verify", path, *selection.arguments(), f"--json={number}.json")
    alone = fpconform("merge", "0.json", "--require-all", status=1).stdout
    assert "1 of the 2 selected" in alone
    assert "no results file" not in fpconform("merge", "0.json", "1.json", "--require-all").stdout


@pytest.mark.parametrize("name", ["y", "addend"])
def test_the_operand_of_a_later_operation_is_a_column_like_any_other(name):
    header, *rows = RIGHT.splitlines()
    text = "".join([f"{header},{name}\n", *(f"{row},0x0\n" for row in rows)])
    assert f"ignored columns: '{name}'" in verified(saved(f"{ID}.csv", text))[0]
