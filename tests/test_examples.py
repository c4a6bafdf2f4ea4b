import shutil
import sys

import pytest

from fpconform_runners.cuda import toolchain
from support import ROOT, check, fpconform, run, tool

EXAMPLES = ROOT / "examples"
PYTHON = f"{EXAMPLES}/python/backend.py:backend"
NARROWING = "truncf-f16-f8E5M2-ocp-nearest_even"
SELECT = ("--src", "f16", "--op", "truncf")


def passed(backend, *arguments, **options):
    _, cases = check(backend, *arguments, **options)
    assert {case["status"] for case in cases} == {"pass", "unsupported"}
    return [(case["id"], case["route"], case["checked"]) for case in cases if case["checked"]]


def test_python_function():
    assert passed(PYTHON, *SELECT) == [(NARROWING, "main", 65536)]


def test_profile():
    found = passed(PYTHON, *SELECT, "--profile", EXAMPLES / "profile/acme-npu.toml")
    assert found == [("truncf-f16-f8E5M2-acme-npu-nearest_even", "main", 65536)]


@pytest.mark.slow
def test_packed_pytorch_kernels():
    pytest.importorskip("torch")
    _, cases = check(f"{EXAMPLES}/pytorch/backend.py:backend", "-j1")
    assert {(case["op"], case["src"], case["route"], case["status"]) for case in cases} == {
        (op, src, route, "pass")
        for op, sources in (("tensor.quantize.mx.floor", "f16 bf16 f32"), ("mx.dot", "f4E2M1FN"))
        for src in sources.split()
        for route in ("main", "transposed", "sliced")
    }


@pytest.mark.slow
def test_scaled_mm_with_the_cpu_in_place_of_a_gpu(tmp_path):
    pytest.importorskip("torch", "2.8")
    source = (EXAMPLES / "gpu/scaled_mm.py").read_text().replace('"cuda"', '"cpu"')
    (tmp_path / "on_cpu.py").write_text(source)
    _, cases = check(f"{tmp_path}/on_cpu.py:backend", "--suite", "smoke", "-j1")
    assert {(case["op"], case["status"]) for case in cases} == {
        (op, "pass") for op in ("dot", "fp8.dot.tensor", "fp8.dot.row")
    }


@pytest.mark.slow
def test_wgmma_compiles_and_without_a_gpu_is_an_error(tmp_path):
    try:
        nvcc, _, *flags = toolchain.device_compiler(90)
    except ImportError as error:
        pytest.skip(str(error))
    fpconform("generate", "--suite", "smoke", "--op", "extf", "--emit", "c", "-o", tmp_path)
    flags += ["-gencode=arch=compute_90a,code=sm_90a", "-shared", "-I", tmp_path / "c"]
    run(nvcc, *flags, "-o", tmp_path / "wgmma.so", EXAMPLES / "gpu/wgmma.cu")
    select = ("--op", "dot.accumulate", "--src", "e5m2", "--src2", "e5m2", "--dst", "f32")
    hidden = {"env": {"CUDA_VISIBLE_DEVICES": ""}, "process": True}
    _, (case,) = check(tmp_path / "wgmma.so", *select, "--profile", "hopper", status=3, **hidden)
    assert case["status"] == "error"


@pytest.mark.slow
def test_shell_script():
    found = passed("exec:examples/exec/backend.sh", *SELECT, cwd=ROOT)
    assert found == [(NARROWING, "main", 65536)]


def test_shared_library(tmp_path):
    fpconform("generate", "--suite", "smoke", "--op", "extf", "--emit", "c", "-o", tmp_path)
    flags = ("-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I", tmp_path / "c")
    run(tool("cc"), *flags, "-o", tmp_path / "backend.so", EXAMPLES / "c/backend.c")
    assert passed(tmp_path / "backend.so", *SELECT) == [(NARROWING, "main", 65536)]


@pytest.mark.slow
def test_entry_point(tmp_path):
    source = shutil.copytree(EXAMPLES / "package", tmp_path / "package")  # pip builds in place.
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source)
    found = passed("acme", "--op", "extf", "--dst", "f16", env={"PYTHONPATH": site}, process=True)
    case = "extf-f8E5M2-f16-ocp-sat-nearest_even"
    assert found == [(case, "main", 256), (case, "table", 256)]


def test_results():
    assert "16 checked, 0 wrong" in fpconform("verify", *(EXAMPLES / "results").iterdir()).stdout
