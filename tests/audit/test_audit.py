"""`fpconform audit`, as a user runs it."""

import json
import tomllib
from importlib.util import find_spec

import pytest

from fpconform.api.auditing import profile_file
from fpconform.model.formats import NARROW
from support import ROOT, check, fpconform, refusal

E4M3 = ("--dst", "f8E4M3FN")


def subject(name):
    return f"{ROOT / 'tests/audit/subjects.py'}:{name}"


class Audit:
    def __init__(self, folder, *arguments, status=0, **options):
        path = folder / "audit.json"
        self.text = fpconform("audit", *arguments, "--json", path, status=status, **options).stdout
        self.document = json.loads(path.read_text())
        assert self.document["schema"] == 1
        self.columns = {each["title"]: each for each in self.document["columns"]}

    def row(self, narrow, name, field="answer"):
        (table,) = (each for each in self.document["tables"] if each["format"] == narrow)
        (row,) = (each for each in table["rows"] if each["name"] == name)
        return [cell[field] for cell in row["cells"]]

    def cell(self, title, narrow, name):
        return self.row(narrow, name)[list(self.columns).index(title)]


def profiles(*names):
    return [word for name in names for word in ("--profile", name)]


def test_profiles_side_by_side(tmp_path):
    audit = Audit(tmp_path, *profiles("ocp", "onnx-24", "gfx942"))
    assert [each["backend"] for each in audit.columns.values()] == [None] * 3
    assert audit.row("f8E4M3FN", "overflow") == ["NaN", "448", ""]
    assert audit.row("f8E4M3FN", "overflow", "verdict") == ["required", "required", "unsupported"]
    assert audit.row("f8E4M3FN", "overflow", "source")[0] == "OCP OFP8 1.0, 5.2.1"
    assert audit.row("f8E4M3FN", "threshold")[:2] == [">464", "never"]
    assert audit.row("f8E5M2", "threshold")[0] == ">=61440"
    assert audit.row("f8E4M3FNUZ", "threshold") == [">=248", "never", ">=248"]
    assert audit.row("f4E2M1FN", "NaN in", "verdict")[0] == "open"
    assert audit.row("f8E8M0FNU", "threshold", "verdict")[0] == "open"


def test_ten_columns_fit_the_terminal():
    names = ["ocp", "ocp-sat", "mlir", "ml_dtypes", "torch", "jax", "onnx-24", "onnx-24-nosat"]
    arguments = profiles(*names, "cuda", "cuda-sat")
    text = fpconform("audit", *arguments, "--dst", "e8m0", env={"COLUMNS": 100}).stdout
    table = text[: text.index("\nocp\n")].splitlines()
    assert max(map(len, table)) <= 100
    headings = [line.split() for line in table if line.startswith(" ")]
    assert [name for line in headings for name in line] == arguments[1::2]


def test_a_forbidden_cell_says_what_is_required_and_exceptions_are_exact(tmp_path):
    path = tmp_path / "late.toml"
    audit = Audit(tmp_path, subject("late_overflow"), *E4M3, "--write-profile", path, status=1)
    assert "threshold: >470, but ocp requires >464 [OCP OFP8 1.0, 5.2.1]" in audit.text
    assert "!>470!" in audit.text
    fingerprint = audit.document["columns"][0]["fingerprint"]
    assert fingerprint["summary"].startswith("ocp, except x in (464, 470] gives 448")
    assert [(each["first"], each["last"], each["exact"]) for each in fingerprint["exceptions"]] == [
        ("0x43e80001", "0x43eb0000", True),
        ("0x43ff2000", "0x44005fff", True),
    ]
    assert "#   truncf f32 -> f8E4M3FN: x in [510.25, 513.5) gives 448" in path.read_text()
    check(
        subject("late_overflow"),
        "--profile",
        path,
        "--op",
        "truncf",
        "--src",
        "f32",
        *E4M3,
        status=1,
    )


def test_a_written_profile_does_not_excuse_what_no_value_fits(tmp_path):
    path = tmp_path / "wraps.toml"
    fpconform("audit", subject("wrapping"), *E4M3, "--write-profile", path, status=1)
    assert "overflow" not in tomllib.loads(path.read_text())
    check(subject("wrapping"), "--profile", path, "--op", "truncf", "--src", "f32", *E4M3, status=1)


@pytest.mark.slow
def test_a_written_profile_passes_check_and_may_be_written_again(tmp_path):
    path, backend = tmp_path / "torch.toml", subject("like_torch")
    formats = (*E4M3, "--dst", "e5m2")
    path.write_text("# Written by `fpconform audit --write-profile`, which may replace it.\n")
    fpconform("audit", backend, *formats, "--write-profile", path, status=1)  # Judged by ocp.
    profile_file(path).require_writable()
    written = tomllib.loads(path.read_text())
    assert (written["name"], written["evidence"]) == ("torch-observed", "observed")
    _, cases = check(backend, "--profile", path, "--suite", "edges", "--op", "truncf", *formats)
    assert {each["status"] for each in cases} == {"pass"}


def test_a_column_for_each_distinct_behaviour_then_the_profiles(tmp_path):
    audit = Audit(tmp_path, subject("by_name"), *profiles("cuda-sat"), *E4M3)
    assert [each["profiles"] for each in audit.columns.values()] == [
        ["ocp", "onnx-19-nosat"],
        ["ocp-sat"],
        ["cuda-sat"],
    ]
    assert audit.row("f8E4M3FN", "-Inf") == ["NaN", "-448", "-448"]


@pytest.mark.slow
def test_a_crash_or_a_hang_spoils_nothing_else(tmp_path):
    backends = map(subject, ("crashes_on_scales", "hangs_on_seeds", "ocp"))
    audit = Audit(tmp_path, *backends, "--dst", "e2m1", "--timeout", 5, status=3, process=True)
    crashed, hung, right = (each["error"] for each in audit.columns.values())
    assert "exited with status 7" in crashed
    assert "stochastic: hung" in hung
    assert right is None
    assert audit.row("f4E2M1FN", "times scale 255", "verdict") == ["error", "required", "required"]
    assert audit.row("f4E2M1FN", "over scale 0") == ["2", "2", "2"]


def test_a_rounding_that_is_ignored_and_not_declined_is_a_fault(tmp_path):
    audit = Audit(tmp_path, subject("ignores_the_rounding"), *E4M3, status=1)
    assert audit.row("f8E4M3FN", "overflow, toward_zero", "verdict") == ["forbidden"]


def test_inf_is_probed_under_each_rounding_that_a_backend_takes(tmp_path):
    backends = map(subject, ("finite_when_directed", "nearest_only"))
    audit = Audit(tmp_path, *backends, *E4M3, status=1)
    assert audit.row("f8E4M3FN", "+Inf, toward_zero", "verdict") == ["forbidden", "unsupported"]
    assert audit.row("f8E4M3FN", "-overflow, upward") == ["-448", ""]
    assert audit.row("f8E4M3FN", "-Inf, stochastic", "verdict")[0] == "required"
    assert "toward_zero" not in Audit(tmp_path, subject("nearest_only"), *E4M3).text


def test_declining_everything_is_no_pass(tmp_path):
    path = tmp_path / "none.toml"
    arguments = (subject("declines"), *E4M3, *profiles("ocp"))
    audit = Audit(tmp_path, *arguments, "--write-profile", path, status=3)
    assert "Nothing was checked." in audit.text
    assert audit.row("f8E4M3FN", "overflow", "reason")[0] == "nothing at all"
    assert not path.exists()


def test_bad_input_is_refused(tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text('extends = "ocp"\n')
    assert "will not overwrite" in refusal("audit", "ml_dtypes", "--write-profile", mine)
    assert mine.read_text() == 'extends = "ocp"\n'
    assert "exactly one" in refusal("audit", "--write-profile", tmp_path / "new.toml")
    assert "narrow" in refusal("audit", "--dst", "f32")
    assert "did you mean ml_dtypes" in refusal("audit", "ml_dtype")


def test_what_ml_dtypes_does(tmp_path):
    audit = Audit(tmp_path, "ml_dtypes", "--dst", "e2m1")
    assert [audit.row("f4E2M1FN", row) for row in ("NaN in", "-NaN in")] == [["-0"], ["+0"]]
    assert audit.columns["ml_dtypes"]["fingerprint"]["summary"] == "ml_dtypes"


@pytest.mark.slow
def test_what_libraries_do(tmp_path):
    for module in ("torch", "jax", "onnxruntime"):
        if not find_spec(module):  # Importing them here too would double the test's time.
            pytest.skip(f"{module} is not installed")
    # Workers keep the frameworks, and their threads, out of this process.
    audit = Audit(tmp_path, "ml_dtypes", "torch", "jax", "onnxruntime", status=1, process=True)
    saturating, plain = "onnxruntime onnx-24", "onnxruntime onnx-24-nosat"
    formats = [each["format"] for each in audit.document["tables"]]
    common = {"f8E5M2", "f8E4M3FN", "f8E5M2FNUZ", "f8E4M3FNUZ", "f8E8M0FNU"}
    assert formats == [each.name for each in NARROW]
    not_in_jax = {"f6E2M3FN", "f6E3M2FN", "f8E5M3FNU"}
    e8m0_rows = ("rounding down", "rounding up", "tie, odd below", "tie, even below")
    # Its formats; E4M3FN overflow; NaN and -NaN into FP4; zero and -2 into E8M0.
    table = {
        "ml_dtypes": (set(formats), "NaN", ["-0", "+0"], ["NaN", "NaN"]),
        "jax": (set(formats) - not_in_jax, "NaN", ["-0", "-0"], ["NaN", "NaN"]),
        "torch": (common, "448", ["", ""], ["2^-127", "2"]),
        saturating: (common, "448", ["", ""], ["2^-127", "2^-127"]),
        plain: (common, "NaN", ["", ""], ["NaN", "NaN"]),
    }
    for title, want in table.items():
        assert want == (
            {each for each in formats if audit.cell(title, each, "overflow")},
            audit.cell(title, "f8E4M3FN", "overflow"),
            [audit.cell(title, "f4E2M1FN", row) for row in ("NaN in", "-NaN in")],
            [audit.cell(title, "f8E8M0FNU", row) for row in ("zero", "negative")],
        ), title
        assert [audit.cell(title, "f8E8M0FNU", row) for row in e8m0_rows] == ["1", "2", "2", "4"]
        column = audit.columns[title]
        assert column["fingerprint"]["nearest"] == column["profiles"][0]
    assert audit.cell("torch", "f8E5M2", "overflow") == "+Inf"
    assert audit.cell("torch", "f8E4M3FNUZ", "overflow") == "NaN"
    assert audit.cell(plain, "f8E8M0FNU", "rounding, upward") == "2"
    assert audit.cell(plain, "f8E8M0FNU", "rounding, toward_zero") == "1"
    assert audit.columns["ml_dtypes"]["fingerprint"]["summary"] == "ml_dtypes"
    assert audit.columns[plain]["fingerprint"]["summary"] == (
        "onnx-24-nosat, except |x| in [61440, 65536) gives NaN (truncf f32 -> f8E5M2); "
        "|x| in [61440, Inf) gives NaN (truncf f16 -> f8E5M2); "
        "|x| in [480, 496) gives 448 (truncf f32 -> f8E4M3FN)"
    )
