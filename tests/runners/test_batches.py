"""Cases are compiled together, and each failure is still its own case's."""

import shlex

import pytest

from fpconform import kernels
from fpconform.catalog.registry import find_case
from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.mlir.splitting import run_split
from runners.available import require
from support import LLVM_BIN, check, llvm_tool, slow

SOURCES = ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E5M2", "f8E4M3", "f8E4M3FN", "f8E4M3FNUZ")
WIDEN = ("--op=extf", "--dst=f32", "--route=main", *(f"--src={each}" for each in SOURCES))


def llvm_with(folder, tool, action):
    """An installation whose `tool` logs each compilation, and first acts on a copy of its input."""
    (folder / "lib").symlink_to(LLVM_BIN.parent / "lib")
    (folder / "bin").mkdir()
    for name in {"mlir-opt", "mlir-translate", "llc"} - {tool}:
        (folder / "bin" / name).symlink_to(llvm_tool(name))
    script = folder / "bin" / tool
    script.write_text(
        f"""#!/bin/sh
        [ "$1" = --version ] && exec {llvm_tool(tool)} "$1"
        cd {shlex.quote(str(folder))}
        cat > input
        [ ! -s input ] || grep -q arith.convertf input || echo run >> log
        {action}
        exec {llvm_tool(tool)} "$@" < input
        """
    )
    script.chmod(0o755)
    return {"FPCONFORM_LLVM_BIN": folder / "bin"}


@pytest.mark.parametrize("tool", ["mlir-opt", slow("mlir-translate"), slow("llc")])
def test_each_tool_runs_once_for_all_cases(tmp_path, tool):
    require("mlir-apfloat")
    _, cases = check("mlir-apfloat", *WIDEN, "-j1", env=llvm_with(tmp_path, tool, ""), process=True)
    assert [each["status"] for each in cases] == ["pass"] * len(SOURCES)
    assert (tmp_path / "log").read_text() == "run\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "action", "reason"),
    [
        ("mlir-opt", "grep -q f6E3M2FN input && kill -SEGV $$", "mlir-opt crashed"),
        ("mlir-opt", "grep -q f6E3M2FN input && sleep 60", "hung"),
        ("mlir-opt", "sed -i 's/: f6E3M2FN to f32/: f6E3M2FN to i32/' input", "mlir-opt failed"),
        ("llc", "grep -q 'i32 {semantics},' input && kill -SEGV $$", "llc crashed"),
    ],
)
def test_a_tools_failure_is_blamed_on_its_own_case(tmp_path, tool, action, reason):
    require("mlir-apfloat")
    # APFloat's number for the format, as the lowering passes it.
    module = kernels.kernel(find_case("extf", "f6E3M2FN", "f32").for_backend)
    lowered = run_split([module], llvm_tool("mlir-opt"), "-convert-arith-to-apfloat")[module]
    semantics = lowered.partition("_mlir_apfloat_convert(%c")[2].partition("_")[0]
    env = llvm_with(tmp_path, tool, action.format(semantics=semantics))
    timeout = ["--timeout=6"] if reason == "hung" else []
    _, cases = check("mlir-apfloat", *WIDEN, "-j1", *timeout, status=3, env=env, process=True)
    (broken,) = (each for each in cases if each["status"] != "pass")
    assert (broken["src"], broken["status"]) == ("f6E3M2FN", "error")
    assert reason in broken["reason"]


def test_a_split_run_goes_on_after_a_crash_and_an_error():
    """LLVM 22's pass crashes on a scale that is broadcast in this way."""
    require("mlir-amdgpu")
    case = find_case("scaling_extf", "f4E2M1FN", "f32").for_backend
    fine, also_fine = (kernels.kernel(case, kernels.Shape((size,))) for size in (2, 4))
    crashing = kernels.kernel(case, kernels.SHAPES["shape-cast"])
    invalid = fine.replace("to vector<2xf32>", "to vector<3xf32>")
    command = [llvm_tool("mlir-opt"), *kernels.pipeline("gfx950").conversion]
    answers = run_split([fine, crashing, invalid, also_fine], *command)
    assert list(answers) == [fine, invalid, also_fine]
    assert isinstance(answers[invalid], CompilerError)
    assert answers[also_fine] == run_split([also_fine], *command)[also_fine] != answers[fine]


BACKEND = """
import os

prepared = []

def backend(case, x, **operands):
    with open(os.environ["LOG"], "a") as log:
        print(case.src, case.src in prepared, file=log)
    if case.src == os.environ["CRASH"]:
        os.abort()
    raise NotImplementedError

def prepare(calls):
    if os.environ["CRASH"] == "prepare":
        os.abort()
    prepared.extend(case.src for function, case in calls if function is backend)

backend.fpconform_prepare = prepare
"""


@pytest.mark.parametrize(
    ("crash", "workers", "prepared"), [slow("", 2, 7), ("f6E3M2FN", 1, 3), slow("prepare", 1, 0)]
)
def test_a_batch_stays_on_its_worker_until_that_is_lost(tmp_path, crash, workers, prepared):
    (tmp_path / "own.py").write_text(BACKEND)
    env = {"LOG": tmp_path / "log", "CRASH": crash}
    _, cases = check(
        f"{tmp_path}/own.py:backend", *WIDEN, f"-j{workers}", status=3, env=env, process=True
    )
    assert len(cases) == len(SOURCES)
    errors = [each["src"] for each in cases if each["status"] == "error"]
    assert errors == [each for each in SOURCES if each == crash]
    assert (tmp_path / "log").read_text().count("True") == prepared


@pytest.mark.slow
def test_iree_answers_and_declines_the_cases_of_one_batch():
    require("iree")
    targets = ("--dst=f16", "--dst=f64", "--src=e8m0", "--src=e5m2", "--baseline=builtin")
    _, cases = check("iree", "--op=extf", *targets, "-j1")
    declined = [each["src"] for each in cases if each["status"] == "unsupported"]
    assert (declined, len(cases)) == (["f8E5M2"] * 2, 4)
