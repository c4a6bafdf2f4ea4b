import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection, as_selection
from fpconform.catalog.suites import find_suite
from fpconform.check.results import RunRecord
from fpconform.harness.errors import InputError
from fpconform.model.profiles.profile import OCP
from fpconform.verify.coverage import coverage_in
from fpconform.verify.records import MOST_ROWS, SIZE_LIMIT, Records
from fpconform.verify.rows import table_order
from fpconform.verify.run import Verification, verify_files
from support import ROOT, fpconform, refusal
from support.results import right_columns, save_columns

ID = "extf-f4E2M1FN-f16-ocp-nearest_even"
CLEAN = (ROOT / f"examples/results/{ID}.csv").read_text()
BARE = CLEAN.replace("0x", "")
HEX = BARE.replace(",", " ").replace("x result", f"// {ID}\n// x result")
X, RESULT = np.array([[int(cell, 16) for cell in line.split(",")] for line in CLEAN.split()[1:]]).T


def verify(path, case=None, profile=None, suite=None, radix=None):
    request = Verification([path], as_selection(profile=profile, suite=suite), case, (), radix)
    record = RunRecord.starting("verify", (), require_all=False)
    (result,) = verify_files(request, Baseline(), record, lambda done, total: None).results
    return result


def saved(folder, content, name=f"{ID}.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("form", ["csv", "hex", "npz"])
@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.slow)])
def test_every_kind_of_case_in_any_row_order(tmp_path, form, stride):
    random = np.random.default_rng(0)
    for selected in Selection(suite=("smoke",)).cases([OCP])[::stride]:
        table = build_table(*selected)
        columns = right_columns(table)
        exact = np.flatnonzero(table.answer.match.reshape(table.rows, -1)[:, 0] == 0)
        columns["result"].reshape(table.rows, -1)[exact[-1], 0] ^= 1
        order = random.permutation(table.rows)
        path = tmp_path / f"{table.case.id}.results.{form}"
        save_columns(path, {name: values[order] for name, values in columns.items()})
        result = verify(path, suite="smoke")
        judged = result.checked + result.unjudged
        assert (result.id, result.wrong, judged) == (table.case.id, 1, table.checked)


FORMS = {
    "bom and crlf": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "excel's unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "big-endian utf-16": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "a title with other line breaks": "run\f7\x85\u2028\n" + CLEAN,
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "capitals and spaces": CLEAN.upper().replace(",", " ,  "),
    "aligned": CLEAN.replace(",", "    "),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": "R\xe9sultats: x and result of run 7,,\n\n".encode("cp1252") + CLEAN.encode(),
    "quotes and notes": "".join(
        '"a, b","{}","{}",\n'.format(*line.split(",")) for line in CLEAN.split()
    ),
    "no 0x": BARE,
    "no leading zeros": BARE.replace(",0000", ",0"),
    "no last line break": CLEAN.strip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(tmp_path, form):
    result = verify(saved(tmp_path, FORMS[form]))
    assert (result.status, result.checked) == ("pass", 16)


DECIMAL = "x,result\n" + "".join(f"0x{x:x},{y}\n" for x, y in zip(X, RESULT, strict=True))
REFUSED = {
    "line 3: result '14336' could be decimal or hex": DECIMAL,
    "line 5: result '3.00E+00' is in scientific notation": BARE.replace("3e00", "3.00E+00"),
    "line 5: result '1-Dec' looks like a date": BARE.replace("3e00", "1-Dec"),
    "line 5: result '1.5' is a value": BARE.replace("3e00", "1.5"),
    "line 5: result 'xxxx' has undefined bits": BARE.replace("3e00", "xxxx"),
    "line 5: result '' is empty": BARE.replace("3e00", ""),
    "line 5: x '0x13' does not fit in 4 bits": CLEAN.replace("0x3,", "0x13,"),
    "line 5: expected 2 fields ('x result'), found 3": CLEAN.replace("0x3e00", "0x3e,00"),
    "line 17: result '0xc6' is shorter than the values above": CLEAN[:-3],
    "line 17: expected 2 fields ('x result'), found 1; the file is truncated": CLEAN[:-8],
    "line 18: x = 0x1 is a duplicate of line 3": CLEAN + "0x1,0x3800\n",
    f"missing 1 of the 16 exhaustive inputs of {ID}, first x = 0x3": BARE.replace("3,3e00\n", ""),
    "missing 16 of the 16": "x,result\n",
    "line 1: no column result": CLEAN.replace("result", "expected"),
    "line 1: column result is given twice": "x,result,Result\n",
    "line 1: column scale does not belong": "x,scale,result\n",
    "no header": "",
    "line 1 is not text": b"PK\3\4\0\0",
    "line 2 is over the limit": "x,result\n" + "0" * 100_000,
    "but line 1 says extf-f4E2M1FN-bf16": f"# {ID.replace('f16', 'bf16')}\n{CLEAN}",
}


@pytest.mark.parametrize("message", REFUSED)
def test_doubtful_text_is_refused(tmp_path, message):
    path = saved(tmp_path, REFUSED[message])
    with pytest.raises(InputError) as error:
        verify(path)
    assert str(error.value).startswith(f"{path}: ")
    assert message in str(error.value)


@pytest.mark.parametrize("form", ["csv", "npz"])
def test_only_a_wrong_layout_gets_the_hint_about_packed_results(tmp_path, form):
    select = Selection(("smoke",), ("amdgpu.packed_trunc_2xfp8",))
    table = build_table(*select.cases([OCP])[0])
    path = tmp_path / f"{table.case.id}.{form}"
    save_columns(path, {**table.operands, "result": table.answer.bits})
    assert "a packed result is 32-bit words" in refusal("verify", path)
    save_columns(path, {**table.operands, "result": np.full(table.rows, 1 << 32)})
    assert refusal("verify", path).endswith(("does not fit in 32 bits", "not 32 unsigned bits"))


def test_the_groups_that_need_the_fewest_options_give_the_coverage(tmp_path):
    groups = {
        "edges": 'profile = "torch"',
        "smoke": 'profile = "jax"',
        "exhaustive": 'rounding = "upward"',
    }
    tables = [f'[[cases]]\nop = "truncf"\ninputs = "{key}"\n{groups[key]}\n' for key in groups]
    suite = find_suite(str(saved(tmp_path, "".join(tables), "suite.toml")))

    def coverage(profile, rounding):
        return coverage_in(suite, find_case("truncf", "f32", "e5m2", profile, rounding)).value

    assert coverage("torch", "nearest_even") == "edges"
    assert coverage("ocp", "nearest_even") == "smoke"
    assert coverage("torch", "downward") == "exhaustive"
    assert coverage_in(suite, find_case("extf", "e5m2", "f32")) is None


def test_a_row_may_come_as_often_as_the_table_has_it():
    selected = Selection(op=("extf",), src=("f4E2M1FN",)).cases([OCP])[0]
    operands = {"x": np.uint8([1, 2, 1])}
    answer = selected.case.evaluate(operands)
    table = replace(build_table(*selected), operands=operands, answer=answer)
    assert table_order(table, Records({"x": np.uint8([1, 1, 2])})).tolist() == [0, 2, 1]
    for rows, message in (([1, 2], "missing 1 of"), ([1, 1, 2, 1], "row 3: .* duplicate")):
        with pytest.raises(InputError, match=message):
            table_order(table, Records({"x": np.uint8(rows)}))


def test_where_the_case_comes_from(tmp_path):
    assert verify(saved(tmp_path, HEX, "run.hex")).id == ID
    headless = saved(tmp_path, HEX.split("result\n")[1], "dump.hex")
    assert verify(headless, case=ID.lower()).status == "pass"
    assert "pass --case" in refusal("verify", headless)
    assert "not a case id" in refusal("verify", headless, "--case", "extf")
    assert "given twice" in refusal("verify", tmp_path / "run.hex", saved(tmp_path, CLEAN))
    assert "cannot read it" in refusal("verify", tmp_path / "absent.csv")


def test_a_vendors_profile_and_a_narrower_suite(tmp_path):
    profile = str(ROOT / "examples/profile/acme-npu.toml")
    select = Selection(("edges",), ("truncf",), ("f32",), ("f8E5M2",), (profile,))
    table = build_table(*select.cases([OCP])[0])
    path = save_columns(tmp_path / f"{table.case.id}.csv", right_columns(table))
    assert "--profile FILE.toml" in refusal("verify", path)
    assert "pass --suite edges" in refusal("verify", path, "--profile", profile)
    assert verify(path, profile=profile, suite="edges").status == "pass"
    assert verify(path, profile="ocp", suite="edges").status == "fail"
    with pytest.raises(InputError, match=r"line \d+: x = 0x\w is not among .* --suite exhaustive"):
        verify(saved(tmp_path, CLEAN), suite="edges")


def test_the_report_and_a_baseline(tmp_path):
    path, report = saved(tmp_path, CLEAN.replace("0xbe00", "0x3e00")), tmp_path / "report.json"
    known = tmp_path / "known.toml"
    fpconform("verify", path, "--json", report, "--write-baseline", known, status=1)
    ((failure,),) = [case["failures"] for case in json.loads(report.read_text())["cases"]]
    assert (failure["first"], failure["got"], failure["expected"]) == ("0xb", "0x3e00", "0xbe00")
    fpconform("verify", path, "--baseline", known)
    fpconform("verify", saved(tmp_path, CLEAN), "--baseline", known, status=1)


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def npz_claiming(rows, content):
    buffer = io.BytesIO(npz(result=RESULT))
    header = {"descr": "|u1", "fortran_order": False, "shape": (rows,)}
    with (
        zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(member, header)
        member.write(bytes(content))
    return buffer.getvalue()


BAD_NPZ = {
    "array result: .* not numbers: Object arrays": lambda: npz(x=X, result=RESULT.astype(object)),
    "it holds float16; save raw bits": lambda: npz(x=X, result=np.zeros(16, np.float16)),
    "row 1: -0x3800 is not 16 unsigned bits": lambda: npz(x=X, result=-RESULT),
    "differ in length": lambda: npz(x=X, result=RESULT[1:]),
    "its shape is .8, 2.": lambda: npz(x=X.reshape(8, 2), result=RESULT),
    "no array result": lambda: npz(x=X, expected=RESULT),
    "no such operand": lambda: npz(x=X, scale=X, result=RESULT),
    "truncated, damaged or not an npz": lambda: npz(x=X, result=RESULT)[:-30],
    "array x: truncated, damaged": lambda: npz_claiming(16, 15),
    f"limit of {MOST_ROWS:,} rows": lambda: npz_claiming(MOST_ROWS + 1, MOST_ROWS + 1),
    "array x: truncated, damaged or not numbers": lambda: npz_claiming(1 << 60, 16),
    "inflate to more than the limit": lambda: npz_claiming(16, SIZE_LIMIT),
}


@pytest.mark.parametrize("message", BAD_NPZ)
def test_a_bad_npz_is_refused(tmp_path, message):
    with pytest.raises(InputError, match=message):
        verify(saved(tmp_path, BAD_NPZ[message](), f"{ID}.npz"))


def test_any_integer_type_serves(tmp_path):
    content = npz(X=X.astype(np.int8), result=RESULT.astype(">u4")[:, None])
    assert verify(saved(tmp_path, content, f"{ID}.npz")).status == "pass"


def test_a_file_over_the_limit_is_not_read(tmp_path):
    path = saved(tmp_path, CLEAN)
    with path.open("ab") as file:
        file.truncate(SIZE_LIMIT + 1)
    assert "limit of 64 MiB" in refusal("verify", path)
