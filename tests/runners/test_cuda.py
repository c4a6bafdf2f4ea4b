"""cuda-host runs for real. cuda is only compiled, since the tests have no GPU."""

import ctypes.util
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from fpconform_runners.cuda_instructions import convert, find_instruction

from fpconform_runners import cuda_instructions, cuda_toolchain
from support import check, refusal, run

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
    assert [each["status"] for each in cases if each["status"] != "unsupported"] == ["pass"] * 116
    pairs = [each["status"] for each in cases if each["op"] == "ptx.cvt"]
    assert pairs == ["pass"] * 28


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


def test_device_code_builds_and_reports_a_failed_call(cache_home):
    script = (
        "from fpconform_runners.cuda_instructions import execute, instructions\n"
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
    case = SimpleNamespace(
        op="ptx.cvt", src=src, dst=dst, profile="cuda-sat", rounding="nearest_even"
    )
    assert convert(find_instruction(case, 100), 100, np.array([1, 2, 3], np.uint8)).tolist() == [
        4,
        5,
        6,
    ]
