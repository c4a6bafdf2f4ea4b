"""The examples in --help, run as they are printed."""

import re
import shlex
import shutil

import pytest

from fpconform.cli.main import COMMANDS
from support import LLVM_BIN, ROOT, fpconform, llvm_tool, tool

CASE = ("ml_dtypes", "--op=truncf", "--src=f16", "--dst=e5m2")


def examples_in_help(*command):
    text = fpconform(*command, "--help").stdout.partition("\nExamples:\n")[2]
    return [shlex.split(line) for line in re.findall(r"^    fpconform (.*)", text, re.MULTILINE)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the files that the examples take for the user's own."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(ROOT / "examples/results", folder / "results")
    shutil.copy(ROOT / "examples/c/convert.c", folder)
    fpconform("check", *CASE, "--profile=ocp-sat", "--json=failed.json", cwd=folder, status=1)
    for shard in (1, 2):
        fpconform("check", *CASE, f"--shard={shard}/2", f"--json={shard}.json", cwd=folder)
    for name in ("before", "after"):
        fpconform("check", *CASE, f"--json={name}.json", cwd=folder)
    return folder


def test_the_main_help_has_the_first_example_of_each_command():
    assert examples_in_help() == [examples_in_help(name)[0] for name in COMMANDS]


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_examples_run(name, folder):
    for arguments in examples_in_help(name):
        assert arguments[0] == name
        if "convert.c:to_e5m2" in arguments:
            tool("cc")
        if "mlir" in arguments:
            llvm_tool("mlir-opt")
        assert fpconform(*arguments, cwd=folder, env={"FPCONFORM_LLVM_BIN": LLVM_BIN}).stdout
