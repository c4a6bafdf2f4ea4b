"""cuda-host runs for real. cuda is only compiled, since the tests have no GPU."""

import ctypes.util
import re
from types import SimpleNamespace

import numpy as np
import pytest

from fpconform_runners import cuda_instructions, cuda_toolchain
from fpconform_runners.cuda_instructions import Instruction, convert, find_instruction
from support import check, refusal, run

SM_90 = {
    "cvt.rn.satfinite.e4m3x2.f32",
    "cvt.rn.satfinite.e5m2x2.f32",
    "cvt.rn.satfinite.e4m3x2.f16x2",
    "cvt.rn.satfinite.e5m2x2.f16x2",
    "cvt.rn.f16x2.e4m3x2",
    "cvt.rn.f16x2.e5m2x2",
}
SM_100A = {
    *SM_90,
    *(f"cvt.rn.satfinite.{each}x2.f32" for each in ("e2m1", "e2m3", "e3m2")),
    *(f"cvt.rn.f16x2.{each}x2" for each in ("e2m1", "e2m3", "e3m2")),
    *(
        f"cvt.{mode}.ue8m0x2.{source}"
        for mode in ("rz", "rp", "rz.satfinite", "rp.satfinite")
        for source in ("f32", "bf16x2")
    ),
    "cvt.rn.bf16x2.ue8m0x2",
}
ONE_CASE = ("--op", "truncf", "--src", "f32", "--dst", "f8E4M3FN")


@pytest.fixture(scope="module")
def cache_home(tmp_path_factory):
    try:
        cuda_toolchain.host_compiler()
        cuda_toolchain.device_compiler(90)
    except ImportError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


def test_host_passes_the_default_suite(cache_home):
    _, cases = check("cuda-host", "--baseline", "builtin")
    assert [each["status"] for each in cases if each["status"] != "unsupported"] == ["pass"] * 88


def test_host_directed_roundings(cache_home):
    options = ("--op", "truncf", "--rounding", "upward", "--rounding", "toward_zero")
    _, cases = check("cuda-host", *options, status=1)
    assert sum(each["status"] == "pass" for each in cases) == 35
    (failed,) = [each for each in cases if each["status"] == "fail"]
    assert failed["id"] == "truncf-f64-f8E8M0FNU-cuda-toward_zero"
    assert failed["failures"][0]["first"] == "0x47f0000000000000"  # 2^128
    check("cuda-host", *options, "--dst", "f8E8M0FNU", "--baseline", "builtin")


def test_host_keeps_its_library_and_replaces_a_damaged_one(cache_home, tmp_path):
    check("cuda-host", *ONE_CASE)
    built = {each: each.stat().st_mtime_ns for each in cache_home.glob("fpconform/*")}
    check("cuda-host", *ONE_CASE)
    assert built == {each: each.stat().st_mtime_ns for each in cache_home.glob("fpconform/*")}

    (tmp_path / "fpconform").mkdir()
    for each in built:
        (tmp_path / "fpconform" / each.name).write_text("damaged")
    check("cuda-host", *ONE_CASE, env={"XDG_CACHE_HOME": tmp_path})
    assert any(each.stat().st_size > 1000 for each in tmp_path.glob("fpconform/*"))


def test_host_needs_no_cache_folder(cache_home, tmp_path):
    (tmp_path / "file").touch()
    check("cuda-host", *ONE_CASE, env={"XDG_CACHE_HOME": tmp_path / "file"})


def test_says_how_to_get_the_headers(tmp_path):
    assert "pip install '.[cuda]'" in refusal("check", "cuda-host", env={"CUDA_HOME": tmp_path})


def test_says_that_there_is_no_gpu():
    line = refusal("check", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})
    driver = ctypes.util.find_library("cuda")
    assert ("no usable NVIDIA GPU" if driver else "no NVIDIA driver") in line


@pytest.mark.parametrize(("capability", "names"), [(90, SM_90), (100, SM_100A)])
def test_device_code_compiles_to_the_instructions(cache_home, tmp_path, capability, names):
    source, library = tmp_path / "kernels.cu", tmp_path / "kernels.so"
    source.write_text(cuda_instructions.source(capability))
    compiler = cuda_toolchain.device_compiler(capability)
    run(*compiler, "-shared", "-keep", "-o", library, source, cwd=tmp_path)

    (ptx,) = [each.read_text() for each in tmp_path.glob("*.ptx")]
    assert f".target {'sm_90' if capability == 90 else 'sm_100a'}\n" in ptx
    kernels = dict(re.findall(r"\.entry (\w+)_kernel\((.*?)\bret;", ptx, re.DOTALL))
    found = {symbol: re.findall(r"cvt\.r\S+", body) for symbol, body in kernels.items()}
    assert found == {name.replace(".", "_"): [name] for name in names}
    assert all(hasattr(ctypes.CDLL(library), symbol) for symbol in found)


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
        ("truncf", "f64", "f8E4M3FN", "cuda-sat", "nearest_even", 90, "no cvt from f64"),
        ("scaling_extf", "f8E5M2", "f16", "cuda", "nearest_even", 90, "no cast for scaling_extf"),
    ],
)
def test_chooses_an_instruction_or_declines(op, src, dst, profile, rounding, capability, outcome):
    case = SimpleNamespace(op=op, src=src, dst=dst, profile=profile, rounding=rounding)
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

    monkeypatch.setattr(cuda_instructions, "execute", execute)
    assert convert(Instruction(src, dst), 100, np.array([1, 2, 3], np.uint8)).tolist() == [4, 5, 6]
