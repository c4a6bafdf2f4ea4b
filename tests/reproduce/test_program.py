"""Reproducers are run: they fail on the faulty backend, and succeed on a right one."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fpconform.backends.finding import routes
from fpconform.catalog.registry import build_table, find_case
from fpconform.check.failure import Code
from fpconform.check.json_report.migration import UNRECORDED_RUN
from fpconform.check.results import Report
from fpconform.harness.errors import InputError
from fpconform.reproduce.program import reproducer
from fpconform.vectors.coverage import Coverage
from fpconform_runners.cuda import toolchain
from runners.available import require
from support import LLVM_BIN, ROOT, fpconform, llvm_library, llvm_tool, refusal, run, slow, tool
from support.judging import run_table
from zoo import FAULTS

IN_FP4 = ("e2m1", "e2m1", "mlir")
FP4 = ("truncf", "f32", "f4E2M1FN", "mlir")
# Under `ocp-sat`, what overflows to NaN is wrong; under `ocp`, what saturates is.
E4M3 = ("truncf", "f32", "f8E4M3FN")


@cache
def table(*names, coverage=Coverage.SMOKE):
    return build_table(find_case(*names), coverage)


def checked(backend, case_table, route="main"):
    function = routes(backend)[route]
    result = run_table(function, case_table, route)
    assert result.failures
    return Report(backend, [result], run=UNRECORDED_RUN), result


def misanswered(case_table):
    """A table that a right backend fails."""
    return replace(case_table, answer=replace(case_table.answer, bits=case_table.answer.bits ^ 1))


def python_fails(text):
    """Run in this process, since importing a framework takes seconds."""
    assert not re.search(r"import.*fpconform|fpconform.*import|fpconform_runners", text)
    try:
        with np.errstate(all="ignore"):
            exec(text, {})
    except AssertionError as error:
        return str(error)
    return None


def accepting(failure):
    """The failure, if the backend's answer were the right one."""
    return replace(failure, expected=failure.got, got=failure.expected, match="exact")


def shell(text, folder, command, name, **environment):
    (folder / name).write_text(text)
    return run("bash", "-o", "pipefail", "-c", command, cwd=folder, status=None, env=environment)


def run_lines(text, folder):
    lines = "".join(re.findall(r"// RUN:(.*\n)", text)).replace("%s", "test.mlir")
    llvm_tool("FileCheck")
    command = re.sub(r"%(mlir_\w+)", lambda found: str(llvm_library(found[1])), lines)
    path = os.pathsep.join([str(LLVM_BIN), os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    return shell(text, folder, command, "test.mlir", PATH=path)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize(
    "name",
    [name for name, each in FAULTS.items() if each.kind in ("Packing", "Index", "Position")],
)
def test_packed_wave_and_position_faults(name, tmp_path, monkeypatch):
    path = tmp_path / "zoo's backend.py"
    path.write_text(
        "import os\nfrom zoo import FAULTS\n"
        f"backend = FAULTS[{name!r}].backend('RIGHT' not in os.environ)\n"
    )
    found = re.fullmatch(r"(.+?)-(\w+)-(\w+)-(.+)-(\w{3,})(?:-i(\d+))?", FAULTS[name].case_id)
    report, result = checked(
        f"{path}:backend", table(*found.groups()[:5], None, int(found[6] or 0))
    )
    failures = result.failures[:: -(-len(result.failures) // 4)]
    texts = [reproducer(report, result, each) for each in failures]
    assert all(map(python_fails, texts))
    monkeypatch.setenv("RIGHT", "1")
    assert not any(map(python_fails, texts))


def test_a_function_gets_every_attribute_of_its_case(tmp_path):
    path = tmp_path / "backend.py"
    path.write_text(
        "def backend(case, x):\n"
        "    assert (case.src2, case.saturates, bool(case.settings)) == ('', False, True)\n"
        "    return x.astype('uint16')\n"
    )
    report, result = checked(f"{path}:backend", table("extf", "f8E5M2", "f16"))
    assert not python_fails(reproducer(report, result, accepting(result.failures[0])))


def test_a_fault_that_needs_the_neighbouring_row(tmp_path):
    path = tmp_path / "backend.py"
    path.write_text(
        "import numpy as np\nimport fpconform\n"
        "def backend(case, x, scale):\n"
        "    if len(x) == 63: scale = np.roll(scale, 1)\n"
        "    return fpconform.expected(case.op, case.src, case.dst, x, scale=scale).bits\n"
    )
    report, result = checked(f"{path}:backend", table("scaling_extf", "f4E2M1FN", "f32"))
    assert all(python_fails(reproducer(report, result, each)) for each in result.failures[:8])
    with pytest.raises(InputError, match="'acme', which the report only names"):
        reproducer(report, replace(result, profile="acme"), result.failures[0])
    with pytest.raises(InputError, match="other inputs"):
        reproducer(report, replace(result, checked=1), result.failures[0])


@pytest.mark.parametrize(
    ("backend", "route", "names"),
    [
        ("ml_dtypes", "main", (*E4M3, "ocp-sat")),
        slow("torch", "main", (*E4M3, "ocp")),
        slow("torch", "main", ("truncf", "f32", "f8E8M0FNU", "torch")),
        slow("gfloat", "main", ("truncf", "f32", "f8E8M0FNU", "gfloat")),
        slow("jax", "main", (*E4M3, "ocp-sat")),
        slow("jax", "constant", (*E4M3, "ocp-sat")),
        slow("onnx", "main", ("truncf", "f32", "f8E4M3FNUZ", "onnx-19")),
        slow("onnxruntime", "main", ("truncf", "f32", "f8E5M2", "onnx-24-nosat")),
    ],
)
def test_libraries_are_called_directly(backend, route, names):
    require(backend)
    report, result = checked(backend, table(*names, coverage=Coverage.EDGES), route)
    failure = result.failures[0]
    text = reproducer(report, result, failure)
    assert f"got {failure.got}, expected" in python_fails(text)
    assert f"got {failure.got} ({failure.got.value})" in text
    assert not python_fails(reproducer(report, result, accepting(failure)))


@pytest.mark.parametrize(
    ("backend", "route", "names"),
    [
        ("mlir-expand", "main", FP4),
        ("mlir-expand", "vector", FP4),
        slow("mlir-apfloat", "main", (*E4M3, "ocp-sat")),
        slow("mlir-apfloat", "main", ("scaling_truncf", "f16", "f4E2M1FN", "ocp")),
        ("mlir-fold", "main", FP4),
        slow("iree", "main", (*E4M3, "ocp-sat")),
        ("mlir-apfloat", "main", ("remf", *IN_FP4)),
        slow("mlir-apfloat", "2d", ("remf", *IN_FP4)),
        ("mlir-fold", "main", ("addf", *IN_FP4)),
        slow("iree", "main", ("mulf", *IN_FP4)),
        slow("iree", "main", ("exp2", *IN_FP4)),
    ],
)
def test_mlir_run_lines(backend, route, names, tmp_path):
    require(backend)
    if backend in ("mlir-expand", "mlir-apfloat"):
        llvm_tool("mlir-runner")
    case_table = misanswered(table(*names)) if backend == "mlir-fold" else table(*names)
    report, result = checked(backend, case_table, route)
    failure = result.failures[0]
    done = run_lines(reproducer(report, result, failure), tmp_path)
    assert re.search(r"error: CHECK[-A-Z]*: ", done.stderr), done.stderr
    assert "is empty" not in done.stderr
    done = run_lines(reproducer(report, result, accepting(failure)), tmp_path)
    assert done.returncode == 0, done.stderr
    if backend != "mlir-fold":  # Its test only forbids the wrong answer.
        either = replace(failure, other=failure.got, match="either")
        assert run_lines(reproducer(report, result, either), tmp_path).returncode == 0


@pytest.mark.slow
def test_emulated_arithmetic_keeps_its_pipeline(tmp_path):
    require("mlir-emulate")
    options = ["--op=divf", "--src=e2m1", "--route=vector", "--json=report.json"]
    fpconform("check", "mlir-emulate", *options, status=1)
    done = run_lines(fpconform("reproduce", "report.json").stdout, tmp_path)
    assert re.search(r"error: CHECK[-A-Z]*: ", done.stderr), done.stderr
    assert "got 0x0" in done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "ml_dtypes scaling_truncf f16 f4E2M1FN",
        "gfloat mx.scale.floor f32 f8E4M3FN",
        "gfloat truncf f32 binary8p3se",
        slow("torchao mx.scale.rceil f32 f6E2M3FN"),
        slow("torchao mx.dequantize f4E2M1FN f32"),
        slow("torchao nvfp4.encode f32 f4E2M1FN"),
        slow("torchao nvfp4.scale f32 f4E2M1FN"),
        slow("torchao nvfp4.dequantize f4E2M1FN bf16"),
    ],
)
def test_scales_and_blocks_give_the_backends_own_answer(call):
    backend, *names = call.split()
    require(backend)
    report, result = checked(backend, misanswered(table(*names)))
    failure = result.failures[len(result.failures) // 2]
    assert f"got {failure.got}, expected" in python_fails(reproducer(report, result, failure))
    assert not python_fails(reproducer(report, result, accepting(failure)))


C_BACKEND = """
#include <stddef.h>
#include <stdint.h>
typedef struct {
  size_t size; const char *names[7]; int index, saturates; const char *src2, **settings;
} names;
typedef struct { size_t size, count, x_per_row, out_per_row; const uint8_t *x; } inputs;
int fpconform_backend(const names *c, const inputs *in, uint16_t *out) {
  for (size_t i = 0; i < in->count; i++) out[i] = (uint16_t)((in->x[i] & (BUG ? 0x7f : 0xff)) << 8);
  return c->size != sizeof *c || *c->src2 || !*c->settings;
}
"""
COMPILE = "cc -Wall -Wextra -Werror reproduce.c -ldl && ./a.out"


@pytest.mark.parametrize("bug", ["1", "i % 8 == 5", "in->count == 3"])
def test_a_shared_library(bug, tmp_path):
    (tmp_path / "backend.c").write_text(C_BACKEND)
    library = tmp_path / 'a "b" ??/ \\ */ é.so'.replace("/", "_")

    def build(bug):
        run(tool("cc"), "-shared", "-fPIC", f"-DBUG=({bug})", "backend.c", "-o", library)

    build(bug)
    report, result = checked(str(library), table("extf", "f8E5M2", "f16"))
    failure = result.failures[0]
    text = reproducer(report, result, failure)
    assert f"got {failure.got}, expected" in shell(text, tmp_path, COMPILE, "reproduce.c").stdout
    assert python_fails(reproducer(report, result, failure, "python"))
    library.unlink()  # This process has it mapped.
    build("0")
    run("./a.out")


@pytest.mark.slow
def test_cuda_headers(tmp_path):
    require("cuda-host")
    home = toolchain.toolkit()
    report, result = checked("ml_dtypes", table(*E4M3, "ocp-sat"))
    report, result = replace(report, backend="cuda-host"), replace(result, profile="cuda")
    for profile, status in (("cuda", 1), ("cuda-sat", 0)):
        text = reproducer(report, replace(result, profile=profile), result.failures[0])
        command = re.search("To run: (.*)", text)[1]
        done = shell(text, tmp_path, command, "reproduce.c", CUDA_HOME=home)
        assert (done.returncode, done.stderr) == (status, "")


def test_the_command_and_an_exec_backend(tmp_path):
    logging = "echo 'VCD info: dumpfile opened'; echo '  # Reset.'; echo '// Running.'\n"
    right = logging + (ROOT / "examples/exec/backend.sh").read_text()
    script = tmp_path / "it's $(touch ran).sh"
    script.write_text(right.replace("sign | code", "code"))
    backend = f'exec:sh "{script}"'
    select = ("--suite", "edges", "--op", "truncf", "--src", "f16", "--dst", "e5m2")
    done = fpconform("check", backend, *select, "--json", "report.json", status=1)
    assert "fpconform reproduce" in done.stdout
    text = fpconform("reproduce", "report.json", "--failure", "2").stdout
    in_python = fpconform("reproduce", "report.json", "--as", "python").stdout
    done = shell(text, tmp_path, "sh test.sh", "test.sh")
    assert (done.returncode, done.stdout[:6]) == (1, "got 0x")
    assert python_fails(in_python)
    script.write_text(right)
    run("sh", "test.sh")
    assert not python_fails(in_python)
    assert not (tmp_path / "ran").exists()
    assert "use --as python" in refusal("reproduce", "report.json", "--as", "mlir")
    assert "lists failures 1 to" in refusal("reproduce", "report.json", "--failure", "999")
    assert "unknown route" in refusal("reproduce", "report.json", "--route", "vector")


def test_a_reports_text_stays_text(tmp_path):
    report, result = checked("ml_dtypes", table(*E4M3, "ocp-sat"))
    text = "\"'\nopen('ran', 'w') # \\\n// RUN: touch ran"
    failure = result.failures[0]
    codes = {name: getattr(failure, name) for name in ("first", "last", "got", "expected")}
    codes = {name: Code(code.bits, code.width, text) for name, code in codes.items()}
    failure = replace(failure, causes=(text,), **codes)
    result = replace(result, profile=text)
    assert python_fails(reproducer(report, result, failure))
    mlir = reproducer(replace(report, backend="mlir-apfloat"), result, failure)
    assert not re.search("RUN:.*ran|^open", mlir, re.MULTILINE)

    (tmp_path / "named.py").write_text(
        "open('ran', 'w')\nbackend = lambda case, x: [0x7e] * len(x)"
    )
    programs = [
        reproducer(replace(report, backend=name), result, failure)
        for name in ("named.py:backend", "named:backend", "exec:touch ran")
    ]
    assert not (tmp_path / "ran").exists()
    assert not python_fails(programs[0])
    subprocess.run([sys.executable, "-c", programs[1]], check=True)


def test_what_cannot_be_reproduced():
    report, result = checked("ml_dtypes", table(*E4M3, "ocp-sat"))
    failure = result.failures[0]
    with pytest.raises(InputError, match="no backend here"):
        reproducer(replace(report, backend="results.csv"), result, failure)
    with pytest.raises(InputError, match="x is not 1 of 32 bits"):
        reproducer(report, result, replace(failure, operands={"x": (Code(1 << 32, 36),)}))
    with pytest.raises(InputError, match="element 9"):
        reproducer(report, result, replace(failure, element=9))
