"""`fpconform reproduce` on report files: of today, of the first release, and of a vendor."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from fpconform.reproduce import own
from support import ROOT, fpconform, refusal, run
from support.in_process import isolated

LOSES_MINUS_ZERO = "np.where(x == 0x8000, 0, bits)"
VENDOR = """
import ml_dtypes
import numpy as np

def backend(case, x):
    return x.view(np.float16).astype(ml_dtypes.float8_e4m3fn).view(np.uint8) & 0x7F

def reproducer(case, wrong):
    assert (case.dst, case.saturates, wrong.route) == ("f8E4M3FN", False, "main")
    {}
"""


@pytest.fixture(autouse=True)
def _among_the_released_files(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/released/files/0.1.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # The tests edit modules within a second.


def complaint(program):
    """What the program says of the wrong answer, or None if it is content."""
    with isolated():
        try:
            exec(program, {})
        except AssertionError as error:
            return str(error)
    return None


def mend_the_backend():
    backend = Path("backend.py")
    assert LOSES_MINUS_ZERO in backend.read_text()
    backend.write_text(backend.read_text().replace(LOSES_MINUS_ZERO, "bits"))


def test_every_failure_of_an_underflowing_quotient_is_shown():
    selection = "--suite edges --op scaling_truncf --src f64 --dst e8m0 --profile onnx-24-nosat"
    fpconform("check", "ml_dtypes", *selection.split(), "--json=new.json", status=1)
    case = json.loads(Path("new.json").read_text())["cases"][0]
    operands = [(int(each["first"], 16), each["operands"]["scale"]) for each in case["failures"]]
    assert (1, "0xfe") in operands
    for number, failure in enumerate(case["failures"], 1):
        program = fpconform("reproduce", "new.json", "--failure", number).stdout
        assert f"got {failure['got']}, expected" in complaint(program)


def test_an_ignored_seed_gets_no_program_that_would_pass():
    Path("unseeded.py").write_text(
        "import fpconform\n"
        "def backend(case, x, seed):\n"
        "    return fpconform.expected(case.op, case.src, case.dst, x, rounding='toward_zero').bits"
    )
    options = ("--op=truncf", "--src=f16", "--dst=e2m1", "--rounding=stochastic", "--json=new.json")
    fpconform("check", "unseeded.py:backend", *options, status=1)
    assert "never differs between seeds" in refusal("reproduce", "new.json")


@pytest.mark.parametrize("name", ["report", "own_format", "shard1", "shard2", "partial_sweep"])
def test_a_released_report(name):
    program = fpconform("reproduce", f"{name}.json").stdout
    assert complaint(program).startswith("got 0x0")
    mend_the_backend()
    assert complaint(program) is None


@pytest.mark.parametrize(
    ("of_case", "of_failure", "member"),
    [
        ({}, {"match": "within"}, "other"),
        ({}, {"symptom": 1 << 70}, "symptom"),
        ({"input_bits": -1}, {}, "input_bits"),
    ],
)
def test_a_damaged_entry_is_refused(of_case, of_failure, member):
    report = json.loads(Path("report.json").read_text())
    case = next(case for case in report["cases"] if case["failures"])
    case.update(of_case)
    case["failures"][0].update(of_failure)
    Path("damaged.json").write_text(json.dumps(report))
    assert member in refusal("reproduce", "damaged.json")


@pytest.mark.parametrize(
    ("selection", "saturates"),
    [("--dst=acme_e3m3.toml", False), ("--dst=e4m3fn --profile=acme.toml", True)],
)
def test_a_report_carries_the_users_format_and_profile(selection, saturates, tmp_path):
    options = ("--suite=edges", "--op=truncf", "--src=f16", *selection.split())
    fpconform("check", "backend.py:backend", *options, "--json=new.json", status=1)
    (tmp_path / "elsewhere").mkdir()
    program = fpconform("reproduce", tmp_path / "new.json", cwd="elsewhere").stdout
    assert "only names" not in program
    assert f"saturates = {saturates}" in program
    assert complaint(program).startswith("got 0x00")
    mend_the_backend()
    assert complaint(program) is None


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["wrapper.py:backend", "wrapper:backend"])
def test_a_backends_neighbours_come_first(backend, tmp_path):
    shutil.copy("backend.py", "kernel.py")
    Path("wrapper.py").write_text("from kernel import backend\n")
    Path("installed").mkdir()
    Path("installed/kernel.py").write_text("raise ImportError('another kernel')\n")
    options = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2", "--json=new.json")
    environment = {"PYTHONPATH": tmp_path / "installed"}
    fpconform("check", backend, *options, status=1, env=environment)
    Path("programs").mkdir()
    Path("programs/show.py").write_text(fpconform("reproduce", "new.json").stdout)
    done = run(sys.executable, "programs/show.py", status=1, env=environment)
    assert "AssertionError: got 0x00" in done.stderr


@pytest.mark.slow
def test_a_backend_may_be_named_after_the_library_that_it_wraps():
    Path("backends").mkdir()
    Path("backends/ml_dtypes.py").write_text(VENDOR.format("pass"))
    options = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e4m3fn", "--json=new.json")
    fpconform("check", "backends/ml_dtypes.py:backend", *options, status=1)
    done = run(sys.executable, "-c", fpconform("reproduce", "new.json").stdout, status=1)
    assert "AssertionError: got 0x00" in done.stderr


@pytest.fixture
def vendors_report(tmp_path, monkeypatch):
    """Install a package with a backend and a reproducer that ends in the given statement."""

    def install(statement):
        Path("vendor.py").write_text(VENDOR.format(statement))
        folder = Path("vendor-1.0.dist-info")
        folder.mkdir()
        (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: vendor\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(
            "[fpconform.backends]\nvendor = vendor:backend\n"
            "[fpconform.reproducers]\nvendor = vendor:reproducer\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        own._registered.cache_clear()
        options = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e4m3fn")
        fpconform("check", "vendor", *options, "--json=new.json", status=1)
        return "new.json"

    yield install
    own._registered.cache_clear()


def test_a_vendors_own_reproducer(vendors_report):
    statement = r'return "python", f"def convert(x):\n    return [{wrong.got}] * len(x)"'
    program = fpconform("reproduce", vendors_report(statement)).stdout
    assert "def convert(x):\n    return [0] * len(x)" in program
    assert "vendor:backend" not in program
    assert complaint(program).startswith("got 0x00, expected 0x80")
    assert complaint(program.replace("return [0]", "return [0x80]")) is None


@pytest.mark.parametrize("statement", ["return None", "raise NotImplementedError"])
def test_a_vendor_may_leave_a_failure_to_the_generic_program(vendors_report, statement):
    program = fpconform("reproduce", vendors_report(statement)).stdout
    assert "needs the package vendor" in program
    assert complaint(program).startswith("got 0x00, expected 0x80")


@pytest.mark.parametrize(
    ("statement", "message"),
    [("return 'rust', ''", "not a language"), ("1 / 0", "raised ZeroDivisionError")],
)
def test_a_broken_reproducer_is_named(vendors_report, statement, message):
    line = refusal("reproduce", vendors_report(statement))
    assert "vendor:reproducer" in line
    assert message in line
