"""An adapted backend in a user's file works in the pytest suite and in reproducers."""

import sys

import pytest

import fpconform as api
from support import fpconform, refusal, run, run_pytest
from verdict.tensors.checking import having
from zoo.tensors import MXFP4, TENSOR_FAULTS

SELECT = (*(f"--{name}={value}" for name, value in MXFP4.items()), "--suite=edges")
MINE = """
import os

import fpconform
from zoo.tensors import MXFP4, ignores_a_transpose

def quantize(x):
    fault = os.environ["FAULT"] if x.flags.f_contiguous else ""
    codes, scales = ignores_a_transpose(fault == "strides", x)
    return codes if fault == "no scales" else (codes, scales)

backend = fpconform.adapt(quantize, **MXFP4, library="numpy")
"""


@pytest.fixture
def backend(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return f"{tmp_path / 'mine.py'}:backend"


def test_pytest_runs_each_route(tmp_path, backend):
    fpconform("generate", *SELECT, "--emit=pytest", "-o", tmp_path / "out")
    options = (tmp_path / "out/pytest", "--backend", backend)
    assert "3 passed" in run_pytest(*options, env=having(""))
    output = run_pytest(*options, env=having("strides"), status=1)
    assert "1 failed, 2 passed" in output
    assert "[transposed-tensor.quantize.mx.floor" in output


@pytest.mark.parametrize("fault", ["strides", "no scales"])
def test_pytest_holds_the_baseline_of_check(tmp_path, backend, fault):
    baseline = tmp_path / "known.toml"
    options = ("--suite=edges", "--write-baseline", baseline)
    fpconform("check", backend, *options, env=having(fault), status=None)
    fpconform("generate", *SELECT, "--emit=pytest", "--baseline", baseline, "-o", tmp_path / "out")
    output = run_pytest(tmp_path / "out/pytest", "--backend", backend, env=having(fault))
    assert "2 passed, 1 xfailed" in output


@pytest.mark.slow
def test_a_reproducer_takes_the_strided_route(tmp_path, backend):
    report, program = tmp_path / "report.json", tmp_path / "reproduce.py"
    fpconform("check", backend, "--suite=edges", "--json", report, env=having("strides"), status=1)
    program.write_text(fpconform("reproduce", report).stdout)
    assert "got 0x" in run(sys.executable, program, env=having("strides"), status=1).stderr
    run(sys.executable, program, env=having(""))


def test_one_that_no_module_holds_has_no_reproducer(tmp_path):
    kernel = TENSOR_FAULTS["never_advances"].kernel(bug=True)
    adapted = api.adapt(kernel, **MXFP4, library="numpy", routes="main")
    api.check_backend(adapted, suite="edges", json=tmp_path / "report.json")
    assert "FILE.py:NAME" in refusal("reproduce", tmp_path / "report.json")
