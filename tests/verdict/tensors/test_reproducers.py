"""A tensor's reproducer fails while the fault is there, and passes any right quantiser."""

import json
import shlex
import sys

import pytest

from support import fpconform, run, slow
from verdict.tensors import faulty
from verdict.tensors.checking import PYTHON, SUITE, having

COMMAND = f"exec:{shlex.join([sys.executable, faulty.__file__])}"


def reproducer(folder, backend, op, fault):
    """A function that runs the first failure's program under a fault, and returns its stderr."""
    report, program = folder / "report.json", folder / "reproduce.py"
    fpconform("check", backend, SUITE, f"--op={op}", "--json", report, env=having(fault), status=1)
    program.write_text(fpconform("reproduce", report).stdout)

    def start(fault, status):
        return run(sys.executable, program, env=having(fault), status=status).stderr

    return start, json.loads(report.read_text())["cases"][0]["failures"][0]


@pytest.mark.parametrize(
    ("backend", "op", "fault"),
    [
        (PYTHON, "tensor.quantize.mx.floor", "code"),
        slow(PYTHON, "tensor.quantize.fp8.128x128", "scale"),
        slow(COMMAND, "tensor.quantize.nvfp4", "code"),
        slow(COMMAND, "tensor.quantize.fp8.128x128", "scale"),
    ],
    ids=lambda value: "exec" if value == COMMAND else "file" if value == PYTHON else value,
)
def test_it_fails_until_the_fault_is_mended(tmp_path, backend, op, fault):
    start, failure = reproducer(tmp_path, backend, op, fault)
    assert f"AssertionError: got {failure['got']}, " in start(fault, 1)
    start("", 0)


@pytest.mark.slow
def test_a_code_is_held_to_the_scale_that_the_backend_now_chooses(tmp_path):
    fault = "mismatch"
    start, failure = reproducer(tmp_path, PYTHON, "tensor.quantize.nvfp4", fault)
    assert f"got {failure['got']}, expected {failure['expected']}" in start(fault, 1)
    start("", 0)
    start("upper", 0)
    assert "the scale: got 0xff" in start("unwritten", 1)
