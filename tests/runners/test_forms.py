"""What holds for every built-in backend, and for the generated pytest suite's copy of one."""

import json
import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest

from fpconform import check_backend
from fpconform.backends.finding import registered_backends
from fpconform.catalog.registry import find_case
from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import CompilerError, run_compiler
from runners.available import require
from support import check, fpconform, run_pytest, slow, tool

# Each has right and wrong answers, and most have a case that the backend declines.
SELECTIONS = {
    "ml_dtypes": "--op truncf --src f32 --dst e4m3fn --dst e2m1 --profile ocp-sat",
    "torch": "--op truncf --src f32 --src f64 --dst e4m3fn --dst e2m1 --profile torch",
    "torchao": "--op mx.dequantize --src e2m1 --profile torchao",
    "triton": "--op mx.dot --src e2m1 --src2 e2m1 --src2 e5m2 --profile ocp-sat",
    "mlx": "--op tensor.dequantize.mx --src e2m1",
    "gfloat": "--op truncf --src f32 --dst e8m0 --dst e2m1 --dst e4m3fnuz --profile gfloat",
    "jax": "--op truncf --src f32 --dst e2m1 --dst e2m3 --profile jax",
    "onnx": "--op truncf --src f32 --dst e4m3fnuz --dst e4m3fn --dst e2m1 --profile onnx-19",
    "onnxruntime": "--op truncf --src f32 --dst e5m2 --dst e5m2fnuz --profile onnx-24-nosat",
    "cuda-host": "--op truncf --src f32 --src f64 --dst e8m0 --profile cuda --rounding toward_zero",
    "iree": "--op extf --src e4m3fn --src e2m1 --src e2m3 --dst f32 --profile mlir",
    "mlir-expand": "--op extf --src e8m0 --src e2m1 --dst f32 --dst f64 --profile mlir",
    "mlir-apfloat": "--op extf --src e8m0 --src e5m2 --dst f32 --dst f64 --profile mlir",
    "mlir-emulate": "--op extf --src e8m0 --src e2m1 --dst f32 --profile mlir",
    "mlir-fold": "--op extf --src e8m0 --src e2m1 --src e5m2 --dst f32 --profile mlir",
    "mlir-amdgpu": "--op scaling_extf --src e2m1 --dst f32 --profile gfx950",
}
# Each process would take them over ten seconds to import, and mlx is made in the same way.
SLOW_TO_IMPORT = ("modelopt", "compressed-tensors")
EACH_BACKEND = ["ml_dtypes", *map(slow, [*list(SELECTIONS)[1:], *SLOW_TO_IMPORT])]
IN_PYTEST = {
    "pass": "passed",
    "fail": "failure",
    "error": "failure",
    "known": "pytest.xfail",
    "unsupported": "pytest.skip",
}


def outcomes(junit):
    """pytest's outcome and message for each test, by its parameters."""
    found = {}
    for test in ElementTree.parse(junit).iter("testcase"):
        name = re.fullmatch(r".*?\[(.*)\]", test.get("name"))[1]
        found[name] = ("passed", "")
        for child in test.findall("failure") + test.findall("skipped"):
            found[name] = (child.get("type", child.tag), child.get("message"))
    return found


def test_every_backend_that_needs_no_device_or_option_has_a_selection():
    built_in = {
        name
        for name, entry in registered_backends().items()
        if entry.module.startswith("fpconform_runners.")
    }
    assert built_in - SELECTIONS.keys() == {"arm", "cuda", "llvm", "mlir", "riscv", *SLOW_TO_IMPORT}


@pytest.mark.slow
@pytest.mark.parametrize("name", SELECTIONS)
def test_check_and_pytest_give_one_verdict(name, tmp_path):
    backend = require(name)
    baseline, junit = tmp_path / "baseline.toml", tmp_path / "junit.xml"
    selection = ["--suite", "edges", *SELECTIONS[name].split()]
    spelling = registered_backends()[name].value

    def compare(cases, *options, status):
        fpconform("generate", *selection, *options, "--emit=pytest", "-o", tmp_path / "out")
        arguments = ("--backend", spelling, "--junitxml", junit)
        run_pytest(tmp_path / "out/pytest", *arguments, status=status)
        prefix = "{route}-" if getattr(backend, "routes", None) else ""
        found = {test: outcome for test, (outcome, _) in outcomes(junit).items()}
        # `check` does not list a route that cannot apply to a case, and pytest skips it.
        assert found == dict.fromkeys(found, IN_PYTEST["unsupported"]) | {
            prefix.format(**each) + each["id"]: IN_PYTEST[each["status"]] for each in cases
        }

    _, cases = check(name, *selection, "--write-baseline", baseline, status=None)
    assert {each["status"] for each in cases} >= {"pass", "fail"}
    compare(cases, status=1)
    # The baseline holds each count, digest and error, so the answers are the same too.
    _, cases = check(name, *selection, "--baseline", baseline)
    compare(cases, "--baseline", baseline, status=0)


@pytest.mark.parametrize("name", EACH_BACKEND)
def test_each_backend_declares_its_tools(name):
    tools = require(name).tools
    under_test = {"mlir": "LLVM", "cuda": "CUDA", "iree": "iree-base-compiler"}
    under_test["modelopt"] = "nvidia-modelopt"
    assert next(iter(tools)) == under_test.get(name.partition("-")[0], name)
    assert all(re.match(r"\d+\.\d+", version) for version in tools.values())


@pytest.mark.parametrize("name", EACH_BACKEND)
def test_each_route_declines_an_unknown_operation_of_two_operands(name):
    backend, codes = require(name), np.zeros(1, np.uint8)
    profile = "gfx950" if name == "mlir-amdgpu" else "ocp"
    cast = Case.of(find_case("extf", "f8E5M2", "f32", profile).for_backend)
    case = replace(cast, op="unheard_of", src2="f8E5M2")
    is_adapted = getattr(backend, "fpconform_cases", ()) and name != "mlir-emulate"
    reason = "adapted to other cases" if is_adapted else "unheard_of"
    for route in (backend, *getattr(backend, "routes", {}).values()):
        with pytest.raises(NotImplementedError, match=reason):
            route(case, codes, y=codes)


@pytest.mark.parametrize("name", ["ml_dtypes", "gfloat", slow("mlir-expand")])
def test_a_report_names_a_backend_that_was_given_as_an_object(name, tmp_path):
    path = tmp_path / "report.json"
    check_backend(require(name), suite="edges", op="extf", src="e5m2", dst="f32", json=path)
    written = json.loads(path.read_text())
    assert written["backend"] == registered_backends()[name].value
    module = registered_backends()[name].module
    assert f"{module.rpartition('.')[2]}.py" in written["run"]["files"]


def test_the_pytest_suite_declines_the_formats_that_an_old_ml_dtypes_lacks(tmp_path, monkeypatch):
    selection = ("--suite=edges", "--op=extf", "--src=e5m2", "--src=f8E5M3FNU", "--dst=f32")
    fpconform("generate", *selection, "--emit=pytest", "-o", tmp_path / "out")
    monkeypatch.delattr(ml_dtypes, "float8_e5m3fnu")
    run_pytest(tmp_path / "out/pytest", "--junitxml", tmp_path / "junit.xml")
    assert outcomes(tmp_path / "junit.xml") == {
        "extf-f8E5M2-f32-ocp-nearest_even": ("passed", ""),
        "extf-f8E5M3FNU-f32-ocp-nearest_even": (
            "pytest.skip",
            "unsupported: ml_dtypes lacks the format",
        ),
    }


@pytest.mark.parametrize(
    ("printed", "message"),
    [
        ("<stdin>:4:8: error: 'arith.extf' op is bad\n  %0 = ...", "'arith.extf' op is bad"),
        ("llc: error: <stdin>:12:3: error: use of undefined value", "use of undefined value"),
        ('error: cannot lower loc("<stdin>":3:4)', "cannot lower"),
        ("ld: error: /tmp/fpconform-x1_y/kernel.o is empty", "kernel.o is empty"),
    ],
)
def test_a_compilers_error_names_no_place_and_no_version(printed, message, tmp_path):
    (tmp_path / "mlir-opt-22").symlink_to(tool("sh"))
    with pytest.raises(CompilerError) as raised:
        run_compiler([str(tmp_path / "mlir-opt-22"), "-c", "cat >&2; exit 1"], printed)
    assert str(raised.value) == f"mlir-opt failed: {message}"


@pytest.mark.parametrize(
    ("backend", "module"),
    [
        *((name, name) for name in ("torch", "jax", "onnx", "onnxruntime", "gfloat", "iree")),
        ("modelopt", "modelopt"),
        ("compressed-tensors", "torch"),
        ("mlx", "mlx.core"),
        ("torchao", "torch"),
        ("triton", "torch"),
    ],
)
def test_says_how_to_get_a_missing_library(backend, module, monkeypatch):
    entry = registered_backends()[backend]
    monkeypatch.delitem(sys.modules, entry.module, raising=False)
    for name in (module, "onnx"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=re.escape(f"pip install '.[{backend}]'")):
        entry.load()
