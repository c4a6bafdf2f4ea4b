"""cuda-host runs for real. cuda is only compiled, since the tests have no GPU."""

import ast
import ctypes.util
import sys

import numpy as np
import pytest

from fpconform import check_backend
from fpconform.catalog.registry import find_case
from fpconform_runners.cuda import instructions, toolchain
from fpconform_runners.cuda.instructions import convert, find_instruction
from runners.available import answered
from support import check, refusal, run, tool
from support.cuda import cuda_13_5

ONE_CASE = ("--op", "truncf", "--src", "f32", "--dst", "f8E4M3FN")


MOCK_DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetAttribute(int *out, int which, int gpu) { *out = which == 75 ? 8 : 9; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Mock", size); return 0; }
int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
"""

PRODUCTS = r"""
#include <cuda_fp4.h>
#define SCALED(format, family, kind) \
  extern "C" void format(int rows, unsigned *x, unsigned *scale, __nv_bfloat162 *out) { \
    for (int i = 0; i < rows; i++) \
      out[i] = __hmul2(__nv_bfloat162(__nv_cvt_##family##x2_to_bf162raw(x[i], kind)), \
                       __nv_bfloat162(__nv_cvt_e8m0x2_to_bf162raw(scale[i]))); \
  }
SCALED(f4E2M1FN, fp4, __NV_E2M1)
SCALED(f6E2M3FN, fp6, __NV_E2M3)
SCALED(f6E3M2FN, fp6, __NV_E3M2)
SCALED(f8E4M3FN, fp8, __NV_E4M3)
SCALED(f8E5M2, fp8, __NV_E5M2)
"""


@pytest.fixture(scope="module")
def cache_home(tmp_path_factory):
    try:
        toolchain.host_compiler()
        toolchain.device_compiler(90)
    except ImportError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


@pytest.mark.slow
def test_host_passes_the_default_suite(cache_home):
    _, cases = check("cuda-host", "--baseline", "builtin")
    assert {each["status"] for each in answered(cases)} == {"pass"}
    declined = [each for each in cases if each["op"] == "ptx.cvt" and each["status"] != "pass"]
    assert {each["dst"] for each in declined} <= {"bf16"}


@pytest.mark.slow
def test_host_has_every_ptx_cvt_in_cuda_13_5(cache_home):
    environment = {"CUDA_HOME": cuda_13_5()}
    _, cases = check("cuda-host", "--op=ptx.cvt", env=environment, process=True)
    assert [each["status"] for each in cases] == ["pass"] * 45


@pytest.mark.slow
def test_a_scaled_widening_is_the_product_of_the_headers_widenings(tmp_path):
    """The headers have no scaled conversion. bf16 holds both factors, so this rounds once."""
    command = (tool("c++"), "-O1", "-shared", "-fPIC", f"-I{cuda_13_5() / 'include'}", "-xc++", "-")
    run(*command, "-o", tmp_path / "products.so", input=PRODUCTS)
    library = ctypes.CDLL(str(tmp_path / "products.so"))

    def backend(case, x, scale):
        out = np.zeros_like(x)
        arrays = [np.ascontiguousarray(x), np.ascontiguousarray(scale), out]
        getattr(library, case.src)(len(x), *(ctypes.c_void_p(each.ctypes.data) for each in arrays))
        return out

    report = check_backend(backend, op="ptx.cvt.scaled")
    assert [each["status"] for each in report.cases] == ["pass"] * 5


@pytest.mark.slow
def test_host_directed_roundings(cache_home):
    options = ("--op", "truncf", "--rounding", "upward", "--rounding", "toward_zero")
    _, cases = check("cuda-host", *options, status=1)
    passed = {each["rounding"] for each in cases if each["status"] == "pass"}
    assert passed == {"upward", "toward_zero"}
    (failed,) = [each for each in cases if each["status"] == "fail"]
    assert failed["id"] == "truncf-f64-f8E8M0FNU-cuda-toward_zero"
    assert failed["failures"][0]["first"] == "0x47f0000000000000"  # 2^128
    check("cuda-host", *options, "--baseline", "builtin")


@pytest.mark.slow
def test_host_keeps_its_library_and_replaces_a_damaged_one(cache_home, tmp_path):
    check("cuda-host", *ONE_CASE, process=True)
    built = {each: each.stat().st_mtime_ns for each in cache_home.glob("fpconform/*")}
    assert built
    check("cuda-host", *ONE_CASE, process=True)
    assert built == {each: each.stat().st_mtime_ns for each in cache_home.glob("fpconform/*")}

    (tmp_path / "fpconform").mkdir()
    for each in built:
        (tmp_path / "fpconform" / each.name).write_text("damaged")
    check("cuda-host", *ONE_CASE, process=True, env={"XDG_CACHE_HOME": tmp_path})
    assert any(each.stat().st_size > 1000 for each in tmp_path.glob("fpconform/*"))


@pytest.mark.slow
def test_host_needs_no_cache_folder(cache_home, tmp_path):
    (tmp_path / "file").touch()
    check("cuda-host", *ONE_CASE, process=True, env={"XDG_CACHE_HOME": tmp_path / "file"})


@pytest.mark.slow
def test_says_how_to_get_the_headers(tmp_path):
    tool("c++")
    line = refusal("check", "cuda-host", process=True, env={"CUDA_HOME": tmp_path})
    assert "pip install '.[cuda]'" in line


def install(root, nvcc, files="."):
    """The files by which a toolkit is recognised."""
    for name in ("cuda_fp4.h", "crt/host_defines.h"):
        (root / files / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / files / "include" / name).touch()
    if nvcc:
        (root / "bin").mkdir()
        (root / "bin/nvcc").touch(0o755)
    return root


@pytest.fixture
def search_afresh(monkeypatch):
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.setattr(toolchain, "toolkit", toolchain.toolkit.__wrapped__)


@pytest.mark.parametrize("files", [".", "targets/x86_64-linux"])
def test_wheels_of_headers_do_not_hide_nvcc(search_afresh, monkeypatch, tmp_path, files):
    headers = install(tmp_path / "first/nvidia/cu13", nvcc=False)
    whole = install(tmp_path / "second/nvidia/cu13", nvcc=True, files=files)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "path", [tmp_path / "first", tmp_path / "second"])
    nvcc, *_, libraries = toolchain.device_compiler(90)
    assert (nvcc, libraries) == (str(whole / "bin/nvcc"), f"-L{whole / files / 'lib'}")
    assert toolchain.toolkit() == headers


def test_no_other_nvcc_stands_in_for_that_of_cuda_home(search_afresh, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(install(tmp_path / "whole", nvcc=True) / "bin"))
    monkeypatch.setenv("CUDA_HOME", str(install(tmp_path / "headers", nvcc=False)))
    with pytest.raises(ImportError, match=r"cannot find nvcc, only CUDA's headers in .*headers:"):
        toolchain.device_compiler(90)


@pytest.mark.slow
def test_says_that_there_is_no_gpu():
    line = refusal("check", "cuda", process=True, env={"CUDA_VISIBLE_DEVICES": ""})
    driver = ctypes.util.find_library("cuda")
    assert ("no usable NVIDIA GPU" if driver else "no NVIDIA driver") in line


@pytest.mark.slow
def test_the_device_backend_names_its_gpu(cache_home, tmp_path):
    library = tmp_path / "libcuda.so.1"
    run(tool("cc"), "-shared", "-fPIC", "-xc", "-", "-o", library, input=MOCK_DRIVER)
    script = "from fpconform_runners.cuda_device import backend; print(backend.tools)"
    tools = ast.literal_eval(
        run(sys.executable, "-c", script, env={"LD_LIBRARY_PATH": tmp_path}).stdout
    )
    assert tools.pop("nvcc").startswith(toolchain.headers_version())
    assert tools == {"GPU": "Mock (sm_89)", "CUDA driver": "12.8"}


@pytest.mark.slow
def test_device_code_builds_and_reports_a_failed_call(cache_home):
    script = (
        "from fpconform_runners.cuda.instructions import execute, instructions\n"
        "execute(instructions()[0], 100, [0])"
    )
    done = run(sys.executable, "-c", script, status=1, env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.stderr.splitlines()[-1].startswith("RuntimeError: cudaMalloc: ")


@pytest.mark.parametrize(
    ("op", "src", "dst", "profile", "rounding", "capability", "outcome"),
    [
        ("truncf", "f32", "f8E4M3FN", "cuda-sat", "nearest_even", 89, "rn.satfinite.e4m3x2.f32"),
        ("truncf", "f32", "f4E2M1FN", "cuda", "nearest_even", 100, "rn.satfinite.e2m1x2.f32"),
        ("truncf", "bf16", "f8E8M0FNU", "cuda", "upward", 120, "rp.ue8m0x2.bf16x2"),
        ("extf", "f8E5M2", "f16", "cuda-sat", "nearest_even", 90, "rn.f16x2.e5m2x2"),
        ("truncf", "f32", "f8E4M3FN", "cuda", "nearest_even", 90, "always saturates"),
        ("truncf", "f32", "f8E4M3FN", "cuda-sat", "nearest_even", 86, "needs sm_89"),
        ("truncf", "f32", "f6E2M3FN", "cuda-sat", "nearest_even", 90, "needs sm_100"),
        ("truncf", "bf16", "f8E4M3FN", "cuda-sat", "nearest_even", 90, "needs sm_100"),
        ("extf", "f8E5M2", "bf16", "cuda-sat", "nearest_even", 100, "rn.bf16x2.e5m2x2"),
        ("ptx.cvt.scaled", "f8E5M2", "bf16", "cuda", "nearest_even", 90, "needs sm_100"),
        ("truncf", "f64", "f8E4M3FN", "cuda-sat", "nearest_even", 90, "no cvt from f64"),
        ("scaling_extf", "f8E5M2", "f16", "cuda", "nearest_even", 90, "no cast for scaling_extf"),
    ],
)
def test_chooses_an_instruction_or_declines(op, src, dst, profile, rounding, capability, outcome):
    case = find_case(op, src, dst, profile, rounding).for_backend
    if " " in outcome:
        with pytest.raises(NotImplementedError, match=outcome):
            find_instruction(case, capability)
    else:
        assert find_instruction(case, capability).name == f"cvt.{outcome}"


@pytest.mark.parametrize(
    ("src", "dst", "sent", "returned"),
    [
        ("f32", "f4E2M1FN", [[2, 1], [1, 3]], [0x54, 0x76]),
        ("f16", "f8E5M2", [[0x0002_0001], [0x0001_0003]], [0x0504, 0x0706]),
        ("f4E2M1FN", "f16", [[0x21], [0x13]], [0x0005_0004, 0x0007_0006]),
        ("f6E2M3FN", "f16", [[0x0201], [0x0103]], [0x0005_0004, 0x0007_0006]),
    ],
)
def test_rows_are_paired_as_ptx_orders_them(monkeypatch, src, dst, sent, returned):
    def execute(instruction, capability, words):
        assert words.tolist() == sent
        return np.array(returned, np.uint32)

    monkeypatch.setattr(instructions, "execute", execute)
    case = find_case("ptx.cvt", src, dst, "cuda-sat").for_backend
    codes = convert(find_instruction(case, 100), 100, np.array([1, 2, 3], np.uint8))
    assert codes.tolist() == [4, 5, 6]
