"""The Triton backend: on the real interpreter, and through the compilers for GPUs."""

import runpy
import sys
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from fpconform import check_backend
from fpconform.catalog.registry import find_case
from fpconform_runners.libraries.triton import require_lowering
from runners.available import answered, intervals, require
from support import check, fpconform, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def kernels():
    require("triton")
    from fpconform_runners.libraries.standalone import triton

    return triton


@pytest.fixture
def interpreted(kernels):
    if kernels.ON_GPU:
        pytest.skip("these are the interpreter's faults: set TRITON_INTERPRET=1")


@cache
def report(*selection):
    """The cases that ran, by the start of their ids. They must pass with the baseline."""
    _, cases = check("triton", *selection, "--baseline=builtin", "-j1")
    return {each["id"].replace("-ocp-sat-nearest_even", ""): each for each in answered(cases)}


def answer(case, x):
    """What a failing input got, and what it should have."""
    (found,) = [each[2:] for each in intervals(case) if int(each[0], 16) <= x <= int(each[1], 16)]
    return found


def causes(case):
    return {each["cause"] for each in case["failures"]}


def test_narrowing_rounds_ties_up_and_loses_a_carry(interpreted):
    case = report("--op=truncf", "--src=f32", "--dst=e4m3fn")["truncf-f32-f8E4M3FN"]
    assert answer(case, 0x3F880000) == ("0x39", "0x38")  # 1.0625 gives 1.125, not 1.
    assert answer(case, 0x3FFC28F6) == ("0x38", "0x40")  # 1.97 gives 1, not 2.


def test_widening_loses_nan(interpreted):
    case = report("--op=extf", "--src=e4m3fn", "--dst=f32")["extf-f8E4M3FN-f32"]
    assert answer(case, 0x7F)[0] == "0x43f00000"  # 480


def test_products_misread_subnormals_and_nan(interpreted):
    cases = report("--op=*dot", "--suite=smoke")
    subnormals = "subnormals misread: f8E5M2 0x01 is read as +0"
    nan = "NaN lost: f8E4M3FN 0x7f is read as +480"
    assert causes(cases["dot-f8E5M2-f32-y_f8E4M3FN"]) == {subnormals, nan}
    assert causes(cases["mx.dot-f8E5M2-f32-y_f4E2M1FN"]) == {subnormals}
    assert "each side has its scales read as E8M0" in causes(
        cases["nvfp4.dot-f4E2M1FN-f32-y_f4E2M1FN"]
    )
    assert cases["mx.dot-f4E2M1FN-f32-y_f8E4M3FN"]["status"] == "pass"


def test_products_lose_the_nan_of_fnuz(interpreted):
    (case,) = report("--op=dot", "--src=e4m3fnuz", "--src2=e4m3fnuz", "--suite=edges").values()
    assert causes(case) == {"NaN lost: f8E4M3FNUZ 0x80 is read as +0"}


def test_a_reproducer_needs_only_triton(interpreted, tmp_path):
    """It is run as a file, since Triton reads a kernel's source."""
    found, program = tmp_path / "report.json", tmp_path / "program.py"
    selection = ("--op=extf", "--src=e4m3fn", "--dst=f32", "-j1")
    fpconform("check", "triton", *selection, "--json", found, status=1)
    program.write_text(fpconform("reproduce", found).stdout)
    assert "import fpconform" not in program.read_text()
    assert "got 0x43f00000, expected" in run(sys.executable, program, status=1).stderr


def test_a_product_of_many_tiles_is_that_of_one(kernels, monkeypatch):
    """A GPU's tiles are smaller than most calls, and the interpreter's are not."""
    random = np.random.default_rng(0)
    x, y = (random.integers(0x38, 0x48, (rows, 96), np.uint8) for rows in (33, 40))
    scales = [random.integers(126, 129, (rows, 3), np.uint8) for rows in (33, 40)]

    def products():
        return [
            kernels.dot(x, y, "float8e4nv", "float8e4nv"),
            kernels.dot_scaled(x, y & 0xF, *scales, "e4m3", "e2m1", "uint8"),
        ]

    whole = products()
    monkeypatch.setattr(kernels, "tiles_for", lambda m, n, k: (16, 32, 64))
    assert np.array_equal(products(), whole)


@pytest.mark.parametrize("target", [("cuda", 100, 32), ("hip", "gfx950", 64)], ids=str)
def test_the_kernels_compile_for_a_gpu(kernels, target, tmp_path, monkeypatch):
    import triton

    def assembly(kernel, types, constants):
        function = triton.JITFunction(kernel)
        names = function.arg_names
        signature = dict(zip(names, types + ["constexpr"] * len(constants), strict=True))
        values = dict(zip(names[len(types) :], constants, strict=True))
        source = triton.compiler.ASTSource(function, signature, values)
        compiled = triton.compile(source, triton.backends.compiler.GPUTarget(*target))
        return compiled.asm["ptx" if target[0] == "cuda" else "amdgcn"]

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    tile, rest = kernels.GPU_TILE, ["*fp32", "i32", "i32"]
    cast = assembly(kernels.cast_kernel, ["*fp32", "*fp8e4nv", "i32"], ["rtne", tile])
    dot = assembly(kernels.dot_kernel, ["*fp8e4nv", "*fp8e5", *rest], [tile] * 3)
    constants = [tile, tile, tile, "e4m3", "e2m1", 32]
    scaled = assembly(kernels.dot_scaled_kernel, ["*u8"] * 4 + rest, constants)
    if target[0] == "cuda":
        assert "cvt.rn.satfinite.e4m3x2.f32" in cast
        assert "tcgen05.mma" in dot
        assert "block_scale" in scaled
    else:
        assert "v_cvt_scalef32_pk_fp8_f32" in cast
        assert "v_mfma" in dot
        assert "v_mfma_scale" in scaled


def test_a_gpu_declines_the_rounding_that_its_compiler_lacks():
    def case(target):
        return find_case("truncf", "f32", target, "ocp-sat", "toward_zero").for_backend

    require_lowering(case("e5m2"))
    with pytest.raises(NotImplementedError, match="only from f32 into f8E5M2"):
        require_lowering(case("e4m3fn"))


@pytest.mark.parametrize("op", [None, ("truncf", "*dot")])
def test_on_rdna3_products_are_bounded_and_casts_stay_as_they_are(kernels, monkeypatch, op):
    module = sys.modules["fpconform_runners.triton_backend"]

    def declining(case, x, **operands):
        raise NotImplementedError

    def ids(**properties):
        device = SimpleNamespace(**properties)
        monkeypatch.setattr(kernels.torch.cuda, "get_device_properties", lambda: device)
        backend = runpy.run_path(module.__file__)["backend"]
        cases = check_backend(replace(backend, function=declining), suite="smoke", op=op).cases
        products = {case["id"] for case in cases if "dot" in case["op"]}
        return products, {case["id"] for case in cases} - products

    monkeypatch.setattr(kernels, "ON_GPU", True)
    monkeypatch.setattr(kernels.torch.cuda, "get_device_name", lambda: "a stand-in")
    products, casts = ids()
    assert ids(gcnArchName="gfx1201") == (products, casts)
    bounded, same_casts = ids(gcnArchName="gfx1151")
    assert same_casts == casts != set()
    assert "dot-f8E5M2-f32-bounded-nearest_even-y_f8E4M3FN" in bounded
    assert all("-bounded-" in name for name in bounded)
    assert products <= {name.replace("bounded", "ocp-sat") for name in bounded}


def test_a_format_that_an_older_interpreter_lacks_is_declined(kernels, interpreted, monkeypatch):
    from triton.runtime.interpreter import InterpreterBuilder

    def lacking(builder):
        raise ValueError("fail to convert fp8e4b8 to ir type")  # As Triton 3.4 and 3.6 do.

    monkeypatch.setattr(InterpreterBuilder, "get_fp8e4b8_ty", lacking)
    with pytest.raises(NotImplementedError, match="interpreter lacks the format"):
        kernels.cast(np.zeros(4, np.uint8), "float8e4b8", "float32", None)


def test_an_interpreter_without_dot_scaled_declines_it(kernels, interpreted, monkeypatch):
    monkeypatch.delattr(kernels.InterpreterBuilder, "create_dot_scaled")
    _, cases = check("triton", "--op=mx.dot", "--suite=smoke", "-j1", status=3)
    assert {each["status"] for each in cases} == {"unsupported"}
